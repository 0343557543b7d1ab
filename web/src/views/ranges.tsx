// Kernel time in the program's own terms: its ranges, Python lines and operators.
import { useMemo, useState } from "preact/hooks";
import { partJson } from "../data/parts";
import { type Figure, kernelLabels, kernelTime, type PythonLine, report } from "../data/report";
import { exact, NONE, place, time } from "../format";
import { ratio } from "../numbers";
import { Flame, FlameGraph } from "../ui/flame";
import { Missing } from "../ui/missing";
import { FILLS, kernelFill, rangeFill } from "../ui/palette";
import { Card, Choice, MarkedTime, Search, Title } from "../ui/parts";
import { type Column, figures, meters, Table } from "../ui/table";
import { Term } from "../ui/tips";

interface Range {
  name: string;
  parent: Figure;
  depth: number;
  count: number;
  host_ns: number;
  launches: number;
  time_ns: Figure;
  kernels: [kernel: number, ns: number][]; // With those of its children.
}

function addKernel(node: Flame, kernel: number, ns: number): void {
  const name = kernelLabels[kernel] ?? "";
  if (ns > 0) node.child(name, kernelFill(name)).add(ns);
}

function flameOfRanges(ranges: Range[]): Flame {
  const root = new Flame("Kernels in ranges", FILLS.other);
  const nodes: { node: Flame; own: Map<number, number> }[] = [];
  for (const { name, parent, kernels } of ranges) {
    const above = parent === null ? undefined : nodes[parent];
    for (const [kernel, ns] of kernels) above?.own.set(kernel, (above.own.get(kernel) ?? 0) - ns);
    nodes.push({ node: (above?.node ?? root).child(name, rangeFill(name)), own: new Map(kernels) });
  }
  for (const { node, own } of nodes) for (const [kernel, ns] of own) addKernel(node, kernel, ns);
  return root;
}

function flameOfOrigins(): Flame {
  const root = new Flame("Kernels with an origin", FILLS.other);
  for (const [index, kernel] of report.kernels.entries()) {
    for (const { file, line, text, backward, operators, time_ns } of kernel.origins) {
      let node = root.child(file ? place(file, line) : "(no line)", FILLS.enqueue, text ?? "");
      if (backward) node = node.child("backward", FILLS.wait);
      for (const operator of operators) node = node.child(operator, FILLS.compile);
      addKernel(node, index, time_ns ?? 0);
    }
  }
  return root;
}

export function pythonColumns<Row extends PythonLine>(whole: Figure): Column<Row>[] {
  return [
    {
      title: "Line",
      term: "origin",
      kind: "text",
      value: ({ file, line }) => file && place(file, line),
    },
    {
      title: "Source",
      kind: "name",
      value: (row) => row.text ?? row.function,
      show: (row) => <span class="mono">{row.text ?? row.function ?? NONE}</span>,
    },
    figures("Launches", "launches", (row) => row.launches, exact),
    {
      title: "Kernel time",
      term: "kernel_time",
      value: (row) => row.time_ns,
      show: (row) => <MarkedTime of={row} />,
    },
    meters("Share", "share", (row) => ratio(row.time_ns, whole)),
  ];
}

function Flames({ ranges }: { ranges: Range[] }) {
  const flames = useMemo(() => {
    const all = { Range: flameOfRanges(ranges), "Python line and operator": flameOfOrigins() };
    return Object.entries(all)
      .filter(([, root]) => root.ns > 0)
      .sort(([, a], [, b]) => b.ns - a.ns);
  }, [ranges]);
  const [chosen, setChosen] = useState(0);
  const [search, setSearch] = useState("");
  const root = flames[chosen]?.[1];
  if (!root) return null;
  const controls = (
    <>
      <Choice label="By" options={flames.map(([by]) => by)} chosen={chosen} onChoose={setChosen} />
      <Search label="Find a name" text={search} onText={setSearch} />
    </>
  );
  return (
    <Card title={<Term id="flame_graph">Flame graph of kernel time</Term>} aside={controls}>
      <FlameGraph key={chosen} root={root} search={search} />
    </Card>
  );
}

export function RangesView() {
  const { ranges, all } = partJson<{ all: number; ranges: Range[] }>("ranges");
  const lines = report.python_lines;
  const cut = all > ranges.length && `The first ${exact(ranges.length)} of ${exact(all)}`;
  return (
    <>
      <Title title="Ranges and Python lines" />
      {ranges.length + lines.length === 0 && (
        <Missing title="The program named no ranges">
          Put <code>nvtxRangePush("step")</code> and <code>nvtxRangePop()</code> around the parts of
          a CUDA program, to see their kernel time here. PyTorch's launches get their Python lines
          by themselves.
        </Missing>
      )}
      <Flames ranges={ranges} />
      {ranges.length > 0 && (
        <Card title="Ranges" aside={cut}>
          <Table<Range>
            label="Ranges"
            first={20}
            rows={ranges}
            columns={[
              {
                title: "Range",
                term: "range",
                kind: "name",
                value: (range) => range.name,
                show: ({ name, depth }) => <span style={{ marginLeft: `${depth}em` }}>{name}</span>,
              },
              figures("Count", "count", (range) => range.count, exact),
              figures("Host time", "range_time", (range) => range.host_ns, time),
              figures("Launches", "launches", (range) => range.launches, exact),
              figures("Kernel time", "kernel_time", (range) => range.time_ns, time),
              meters("Share", "share", (range) => ratio(range.time_ns, kernelTime)),
            ]}
          />
        </Card>
      )}
      {lines.length > 0 && (
        <Card title="Python lines">
          <Table label="Python lines" first={20} rows={lines} columns={pythonColumns(kernelTime)} />
        </Card>
      )}
    </>
  );
}
