// The first page: the verdict, the advice, and where the time went.
import {
  type Copy,
  type DeviceUse,
  deviceLabels,
  type Rank,
  type Remark,
  type Run,
  report,
} from "../data/report";
import { byteRate, bytes, capital, commandName, count, exact, share, time } from "../format";
import { most, ratio, sum } from "../numbers";
import { link } from "../route";
import { Card, Remarks } from "../ui/parts";
import { figures, meters, Table } from "../ui/table";
import { Term } from "../ui/tips";
import { Advice } from "./advice";
import { FramesCard } from "./frames";
import { Causes } from "./host";
import { KernelTable } from "./kernels";
import { BOUNDS, VerdictCard } from "./verdict";

function ending(run: Run): string {
  if (run.wall_ns === null) return "its end was not recorded";
  const after = time(run.wall_ns);
  if (run.exit_status === null) return `still running after ${after}`;
  if (run.signal !== null) return `ended by signal ${run.signal} after ${after}`;
  return run.exit_status === 0
    ? `ran for ${after}`
    : `exited with status ${run.exit_status} after ${after}`;
}

function Heading() {
  const { run, runs } = report;
  const devices = new Set(report.devices.filter((each) => each.commands > 0).map((d) => d.name));
  const facts = [
    runs.length > 1 && `the first of ${runs.length} results`,
    run.windows && `recorded ${time(run.recorded_ns)} in ${count(run.windows.length, "window")}`,
    ...devices,
    run.host,
    run.started.replace("T", " ").replace(/:\d\d(\.\d+)?Z$/, " UTC"),
  ];
  return (
    <div class="title">
      <h1 class="mono" title={run.command}>
        {run.command.replace(/^\/\S{40,}\//, "…/")}
      </h1>
      <p class="soft">
        <span class={run.exit_status === 0 ? "" : "warning"}>{capital(ending(run))}</span> ·{" "}
        {facts.filter(Boolean).join(" · ")}
      </p>
    </div>
  );
}

function Copies() {
  return (
    <Card title="Copies">
      <Table<Copy>
        label="Copies"
        rows={report.copies}
        columns={[
          { title: "Kind", kind: "name", value: (copy) => commandName(copy.kind) },
          figures("Count", "count", (copy) => copy.count, exact),
          figures("Size", "copy_size", (copy) => copy.bytes, bytes),
          figures("Time", "bound_transfer", (copy) => copy.time_ns, time),
          figures("Speed", "copy_speed", (copy) => copy.gb_per_s && copy.gb_per_s * 1e9, byteRate),
        ]}
      />
    </Card>
  );
}

function Devices() {
  return (
    <Card title="Devices" aside="In the steady state">
      <Table<DeviceUse>
        label="Devices"
        first={8}
        rows={report.offload.devices}
        columns={[
          { title: "Device", kind: "name", value: (each) => deviceLabels[each.device] },
          figures("Busy", "busy", (each) => each.busy_ns, time),
          figures("Idle", "idle", (each) => each.idle_ns, time),
          figures("Overlap", "overlap", (each) => each.overlap_ns, time),
          {
            title: "Bound by",
            term: "verdict",
            kind: "text",
            value: ({ verdict }) => verdict.bound && BOUNDS[verdict.bound].noun,
          },
        ]}
      />
    </Card>
  );
}

function Ranks() {
  const { job } = report;
  if (!job) return null;
  const longest = most(job.ranks, (rank) => rank.kernel_ns);
  const imbalance = (
    <>
      <Term id="imbalance">Imbalance</Term> {share(job.kernel_time.imbalance)}: rank{" "}
      {job.kernel_time.max_rank} is the slowest
    </>
  );
  return (
    <Card title="Ranks" aside={imbalance}>
      <Table<Rank>
        label="Ranks"
        first={16}
        rows={job.ranks}
        columns={[
          { title: "Rank", kind: "text", value: (rank) => rank.rank },
          { title: "Host", kind: "name", value: (rank) => rank.host },
          figures("Run time", "wall_time", (rank) => rank.wall_ns, time),
          figures("Launches", "launches", (rank) => rank.launches, exact),
          figures("Busy", "busy", (rank) => rank.busy_ns, time),
          figures("Kernel time", "kernel_time", (rank) => rank.kernel_ns, time),
          meters("Of the slowest", "imbalance", (rank) => ratio(rank.kernel_ns, longest)),
        ]}
      />
    </Card>
  );
}

// Kernels that lack counts for one reason make one remark.
function skips(): Remark[] {
  const groups = new Map<string, { names: string[]; remedy: string | null }>();
  for (const { skip_reason, skip_remedy, short_name } of report.kernels) {
    if (!skip_reason) continue;
    const group = groups.get(skip_reason) ?? { names: [], remedy: skip_remedy };
    groups.set(skip_reason, group);
    group.names.push(short_name);
  }
  return [...groups].map(([reason, { names, remedy }]) => {
    const more = names.length > 1 ? ` and ${names.length - 1} more` : "";
    return { text: `No counts for ${names[0]}${more}: ${reason}`, remedy };
  });
}

export function SummaryView() {
  const remarks = [...report.notices, ...skips()];
  const launches = sum(report.kernels, (kernel) => kernel.launches);
  const all = `${count(report.kernels.length, "kernel")}, ${count(launches, "launch", "launches")}`;
  return (
    <>
      <Heading />
      <VerdictCard />
      {report.verdict.bound && <Advice />}
      {report.verdict.bound === "host" && report.host && <Causes host={report.host} isBrief />}
      {report.kernels.length > 0 && (
        <Card title="Longest kernels" aside={<a href={link("kernels")}>{all}</a>}>
          <KernelTable indices={[...report.kernels.keys()].slice(0, 6)} isBrief />
        </Card>
      )}
      <FramesCard />
      <Ranks />
      <div class="columns">
        {report.copies.length > 0 && <Copies />}
        {report.offload.devices.length > 0 && <Devices />}
      </div>
      {remarks.length > 0 && (
        <Card title="Notes">
          <Remarks remarks={remarks} />
        </Card>
      )}
      <p class="footnote">
        {report.caveats.map((caveat) => `${caveat.text} `)}Recorded by Warpglass{" "}
        {report.run.version}.
      </p>
    </>
  );
}
