import type { Shape } from "../../data/details";
import { timingOf } from "../../data/report";
import { exact, extent, time } from "../../format";
import { volume } from "../../numbers";
import { Card } from "../../ui/parts";
import { figures, Table } from "../../ui/table";
import { pythonColumns } from "../ranges";
import type { TabProps } from "./page";

export function LaunchesTab({ kernel, details }: TabProps) {
  const { shapes, all_shapes } = details;
  const names = [
    ["Whole name", kernel.name],
    ["Mangled", kernel.mangled_name !== kernel.name && kernel.mangled_name],
    ["Hash", kernel.hash],
  ].filter(([, text]) => text);
  return (
    <>
      <Card
        title="Shapes"
        aside={all_shapes > shapes.length && `The ${shapes.length} longest of ${exact(all_shapes)}`}
      >
        <Table<Shape>
          label="Shapes"
          rows={shapes}
          columns={[
            {
              title: "Lanes",
              term: "shape",
              kind: "text",
              value: (shape) => volume(shape.lanes),
              show: (shape) => extent(shape.lanes),
            },
            {
              title: "Group",
              term: "group",
              kind: "name",
              value: (shape) => volume(shape.group ?? [0]),
              show: (shape) => (shape.group ? extent(shape.group) : "the driver's choice"),
            },
            figures("Launches", "launches", (shape) => shape.launches, exact),
            figures("Shortest", "extremes", (shape) => timingOf(shape)?.min_ns, time),
            figures("Median", "median", (shape) => timingOf(shape)?.median_ns, time),
            figures("p95", "p95", (shape) => timingOf(shape)?.p95_ns, time),
            figures("Longest", "extremes", (shape) => timingOf(shape)?.max_ns, time),
            figures("When counted", "counted", (s) => s.instrumented_timing?.median_ns, time),
          ]}
        />
      </Card>
      {kernel.origins.length > 0 && (
        <Card title="Launched by">
          <Table
            label="Origins"
            first={12}
            rows={kernel.origins}
            columns={[
              {
                title: "Operator",
                term: "origin",
                kind: "text",
                value: ({ operator, backward }) =>
                  operator && operator + (backward ? " (backward)" : ""),
              },
              ...pythonColumns(kernel.time_ns),
            ]}
          />
        </Card>
      )}
      <Card title="Names">
        <dl class="entries">
          {names.map(([label, text]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd class="mono">{text}</dd>
            </div>
          ))}
        </dl>
      </Card>
    </>
  );
}
