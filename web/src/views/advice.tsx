import { type Finding, report } from "../data/report";
import { capital, factor, place } from "../format";
import { link } from "../route";
import { KernelLink } from "../ui/kernel_link";
import { Command } from "../ui/missing";
import { Card, Tag } from "../ui/parts";
import { Prose, Term } from "../ui/tips";

// Kernels may share a name; then it is the one that has the line.
function kernelOf(finding: Finding): number {
  const named = [...report.kernels.entries()].filter(([, { name }]) => name === finding.kernel);
  const hasLine = named.find(([, { lines }]) =>
    lines.some(({ file, line }) => file === finding.file && line === finding.line),
  );
  return (hasLine ?? named[0])?.[0] ?? -1;
}

export function findingsOf(kernel: number): Finding[] {
  return [...report.advice, ...report.suspicions].filter((each) => kernelOf(each) === kernel);
}

// As in the text report, a kernel's own gain leads. One for another GPU says nothing of this run.
function Gain({ finding }: { finding: Finding }) {
  const { estimated_speedup: whole, estimated_steady_speedup: steady } = finding;
  const { estimated_kernel_speedup: kernel, modelled_for: otherGpu } = finding;
  if (whole === null) return <p class="gain soft">Gain not known yet</p>;
  const isSlight = whole < 1.005;
  const [lead, words] =
    kernel !== null
      ? [kernel, "faster kernel"]
      : isSlight
        ? [steady, "faster steady state"]
        : [whole, "faster run"];
  return (
    <p class="gain">
      <strong>{factor(lead)}</strong>
      {otherGpu ? (
        <Term id="gpu_speedup">faster on a GPU</Term>
      ) : (
        <>
          <Term id="speedup">{words}</Term>
          {factor(steady) !== factor(lead) && <small>steady state {factor(steady)}</small>}
          {lead !== whole && <small>whole run {isSlight ? "under 1%" : factor(whole)}</small>}
        </>
      )}
    </p>
  );
}

function Place({ finding }: { finding: Finding }) {
  const { file, line, source } = finding;
  const kernel = kernelOf(finding);
  if (kernel < 0 && !file) return null;
  const isInKernel = report.kernels[kernel]?.origins.every((origin) => origin.file !== file);
  return (
    <div class="where">
      {kernel >= 0 && <KernelLink index={kernel} />}
      {file && line && isInKernel ? (
        <a href={link("kernels", kernel, "source", line, file)}>{place(file, line)}</a>
      ) : (
        file && <span title={file}>{place(file, line)}</span>
      )}
      {source && <code>{source}</code>}
    </div>
  );
}

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ol class="findings">
      {findings.map((finding, i) => (
        <li key={i}>
          <Gain finding={finding} />
          <div>
            <h3>
              {capital(finding.title)}{" "}
              {finding.modelled_for && (
                <Tag term="gpu_speedup">modelled for {finding.modelled_for}</Tag>
              )}
            </h3>
            <p>
              <Prose text={finding.evidence} />
            </p>
            <Place finding={finding} />
            {finding.fix && (
              <p>
                <b>Fix: </b>
                <Prose text={finding.fix} />
              </p>
            )}
            {finding.next_command && <Command text={finding.next_command} />}
            <p class="caption">
              More in <code>{finding.doc}</code>
            </p>
          </div>
        </li>
      ))}
    </ol>
  );
}

export function Advice() {
  const { advice, suspicions, advice_kernels } = report;
  return (
    <>
      <Card
        title="Advice"
        aside={advice.length > 0 && "Estimated gains if fixed, the run's largest first"}
      >
        {advice.length > 0 ? (
          <Findings findings={advice} />
        ) : (
          <p class="soft">
            {advice_kernels.length > 0
              ? "No rule found a fault worth fixing in launches, copies, waits or kernel code."
              : "No rule found a fault worth fixing in launches, copies or waits. Kernel code was not checked."}
          </p>
        )}
      </Card>
      {suspicions.length > 0 && (
        <Card title="Worth a closer look" aside="These need another tool">
          <Findings findings={suspicions} />
        </Card>
      )}
    </>
  );
}
