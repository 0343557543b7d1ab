import { kernelLabels, report } from "../data/report";
import { link } from "../route";

export function KernelLink({ index, tab }: { index: number; tab?: string }) {
  const [name, label] = [report.kernels[index]?.name, kernelLabels[index]];
  return (
    <a
      class="mono"
      href={tab ? link("kernels", index, tab) : link("kernels", index)}
      data-tip={name === label ? undefined : name?.slice(0, 600)}
    >
      {label}
    </a>
  );
}
