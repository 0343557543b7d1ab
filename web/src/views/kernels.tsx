import { useState } from "preact/hooks";
import {
  type Figure,
  type Kernel,
  kernelLabels,
  kernelTime,
  perLaunch,
  report,
  timingOf,
} from "../data/report";
import { amount, bytes, count, exact, share, time } from "../format";
import { ratio } from "../numbers";
import { KernelLink } from "../ui/kernel_link";
import { Card, MarkedTime, matches, Search, Title } from "../ui/parts";
import { type Column, figures, meters, Table } from "../ui/table";
import { Term } from "../ui/tips";

interface Row {
  index: number;
  kernel: Kernel;
}

const NAME: Column<Row> = {
  title: "Kernel",
  term: "kernel",
  kind: "name",
  value: ({ index }) => kernelLabels[index],
  show: ({ index, kernel }) => (
    <>
      <KernelLink index={index} />
      <small>{kernel.origins[0]?.operator}</small>
    </>
  ),
};

const TOTAL: Column<Row> = {
  title: "Time",
  term: "kernel_time",
  value: ({ kernel }) => kernel.time_ns,
  show: ({ kernel }) => <MarkedTime of={kernel} />,
};

const TIMES: Column<Row>[] = [
  NAME,
  figures("Launches", "launches", ({ kernel }) => kernel.launches, exact),
  figures("Median", "median", ({ kernel }) => timingOf(kernel)?.median_ns, time),
  figures("p95", "p95", ({ kernel }) => timingOf(kernel)?.p95_ns, time),
  TOTAL,
  meters("Share", "share", ({ kernel }) => ratio(kernel.time_ns, kernelTime)),
];

function globalBytes({ counts }: Kernel): Figure {
  if (counts?.global_load_bytes == null || counts.global_store_bytes === null) return null;
  return counts.global_load_bytes + counts.global_store_bytes;
}

function mean(of: (kernel: Kernel) => Figure | undefined): (row: Row) => Figure {
  return ({ kernel }) => perLaunch(kernel, of(kernel));
}

const COUNTS: Column<Row>[] = [
  figures(
    "Instructions",
    "lane_instructions",
    mean((k) => k.counts?.lane_instructions),
    amount,
  ),
  figures(
    "FLOPs",
    "flops",
    mean((kernel) => kernel.counts?.flops),
    amount,
  ),
  figures("Global bytes", "global_bytes", mean(globalBytes), bytes),
  figures("Lanes in use", "lane_efficiency", (row) => row.kernel.counts?.lane_efficiency, share),
];

function around({ index }: Row) {
  return report.offload.kernels[index];
}

function copyTime(row: Row): Figure {
  const figures = around(row);
  return figures ? figures.to_device.time_ns + figures.to_host.time_ns : null;
}

const AROUND: Column<Row>[] = [
  NAME,
  TOTAL,
  figures("Copying", "kernel_copies", copyTime, time),
  figures("Copied in", "kernel_copies", (row) => around(row)?.to_device.bytes, bytes),
  figures("Copied out", "kernel_copies", (row) => around(row)?.to_host.bytes, bytes),
  figures("Queue delay", "queue_delay", (row) => around(row)?.mean_queue_delay_ns, time),
];

function rowsOf(indices: number[]): Row[] {
  return indices.flatMap((index) => {
    const kernel = report.kernels[index];
    return kernel ? [{ index, kernel }] : [];
  });
}

export function KernelTable({ indices, isBrief }: { indices: number[]; isBrief?: boolean }) {
  const columns = isBrief ? TIMES : [...TIMES, ...COUNTS];
  return <Table label="Kernels" rows={rowsOf(indices)} columns={columns} first={25} />;
}

export function KernelsView() {
  const [search, setSearch] = useState("");
  const indices = [...report.kernels.entries()]
    .filter(([, { name, origins }]) =>
      [name, ...origins.flatMap((origin) => origin.operators)].some((t) => matches(t, search)),
    )
    .map(([index]) => index);
  const { coverage } = report;
  return (
    <>
      <Title title="Kernels">
        {count(report.kernels.length, "kernel")} ran for {time(kernelTime)}.{" "}
        {coverage && (
          <>
            {exact(coverage.counted_kernels)} of {exact(coverage.kernels)} were counted, with{" "}
            {share(coverage.time_share)} of the time. Counts are means of the{" "}
            <Term id="counted">counted launches</Term>.
          </>
        )}
      </Title>
      <Card
        title="Time and work"
        aside={<Search label="Find a kernel or operator" text={search} onText={setSearch} />}
      >
        <KernelTable indices={indices} />
      </Card>
      <Card title="Around kernels">
        <Table label="Around kernels" rows={rowsOf(indices)} columns={AROUND} first={10} />
      </Card>
    </>
  );
}
