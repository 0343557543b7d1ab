// One kernel: its figures, its advice, and a tab for each way of looking at it.
import type { ComponentChildren } from "preact";
import { type Details, detailsOf } from "../../data/details";
import {
  type Kernel,
  kernelLabels,
  kernelTime,
  perLaunch,
  report,
  timingOf,
} from "../../data/report";
import { amount, bytes, count, exact, share, time } from "../../format";
import { ratio } from "../../numbers";
import { link } from "../../route";
import { Missing } from "../../ui/missing";
import { Card, MarkedTime, Remarks, Stat, Stats, Tabs, Tag } from "../../ui/parts";
import { Findings, findingsOf } from "../advice";
import { KernelRoofline } from "../roofline";
import { CoresTab } from "./cores";
import { DriverCard } from "./driver";
import { LaunchesTab } from "./launches";
import { MemoryTab } from "./memory";
import { MixTab } from "./mix";
import { OccupancyTab } from "./occupancy";
import { SourceTab } from "./source";
import { ToolsTab } from "./tools";

export interface TabProps {
  index: number;
  kernel: Kernel;
  details: Details;
  route: string[];
}

const TABS: [id: string, title: string, (props: TabProps) => ComponentChildren][] = [
  ["source", "Source", SourceTab],
  ["mix", "Instruction mix", MixTab],
  ["memory", "Memory", MemoryTab],
  ["roofline", "Roofline", KernelRoofline],
  ["occupancy", "Occupancy", OccupancyTab],
  ["cores", "Cores", CoresTab],
  ["tools", "Tools", ToolsTab],
  ["launches", "Launches", LaunchesTab],
];

function Figures({ kernel }: { kernel: Kernel }) {
  const { counts } = kernel;
  const timing = timingOf(kernel);
  const mean = (total: number | null) => perLaunch(kernel, total);
  return (
    <Stats>
      <Stat term="kernel_time" note={`${share(ratio(kernel.time_ns, kernelTime))} of all kernels`}>
        <MarkedTime of={kernel} />
      </Stat>
      <Stat term="launches" note={`${exact(kernel.instrumented_launches)} counted`}>
        {exact(kernel.launches)}
      </Stat>
      <Stat term="median" note={`p95 ${time(timing?.p95_ns)}`}>
        {time(timing?.median_ns)}
      </Stat>
      {counts && (
        <>
          <Stat term="lane_instructions" note="a launch">
            {amount(mean(counts.lane_instructions))}
          </Stat>
          <Stat term="flops" note="a launch">
            {amount(mean(counts.flops))}
          </Stat>
          <Stat
            term="global_bytes"
            label="Global loads"
            note={`stores ${bytes(mean(counts.global_store_bytes))}`}
          >
            {bytes(mean(counts.global_load_bytes))}
          </Stat>
          {counts.lane_efficiency !== null && (
            <Stat term="lane_efficiency">{share(counts.lane_efficiency)}</Stat>
          )}
        </>
      )}
    </Stats>
  );
}

function firstTab(kernel: Kernel, details: Details): string {
  if (details.tools.some((tool) => tool.views.length > 0)) return "tools";
  return kernel.counts ? "source" : "launches";
}

export function KernelView({ route: [number, tab, ...route] }: { route: string[] }) {
  const index = Number(number);
  const kernel = report.kernels[index];
  if (!kernel) return <Missing title="No such kernel">The link is for another report.</Missing>;
  const details = detailsOf(index);
  const chosen = tab ?? (details ? firstTab(kernel, details) : "");
  const Tab = TABS.find(([id]) => id === chosen)?.[2] ?? SourceTab;
  const findings = findingsOf(index);
  const skip = kernel.skip_reason && `No counts: ${kernel.skip_reason}`;
  const [twin] = kernel.twins;
  return (
    <>
      <div class="title">
        <p class="eyebrow">
          <a href={link("kernels")}>Kernels</a> / {index + 1} of {exact(report.kernels.length)}
        </p>
        <h1 class="mono">
          {kernelLabels[index]}{" "}
          {twin && <Tag term="level">{twin.level === "native" ? twin.isa : twin.level} code</Tag>}
        </h1>
      </div>
      <section class="card">
        <Figures kernel={kernel} />
        <Remarks
          remarks={[...(skip ? [{ text: skip, remedy: kernel.skip_remedy }] : []), ...kernel.notes]}
        />
      </section>
      <Tabs
        label="Views of the kernel"
        current={chosen}
        tabs={TABS.map(([id, title]) => ({ id, title, href: link("kernels", index, id) }))}
      />
      {details ? (
        <Tab key={route.join()} index={index} kernel={kernel} details={details} route={route} />
      ) : (
        <Missing title="The page had no room for this kernel's details">
          <code>warpglass report --kernel {kernel.hash ?? "NAME"}</code> prints them.
        </Missing>
      )}
      <DriverCard kernel={kernel} />
      {findings.length > 0 && (
        <Card title="Advice" aside={count(findings.length, "finding")}>
          <Findings findings={findings} />
        </Card>
      )}
    </>
  );
}
