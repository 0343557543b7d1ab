// The times between a program's presents.
import { type Frames, report } from "../data/report";
import { amount, exact, time } from "../format";
import { Card } from "../ui/parts";
import { figures, Table } from "../ui/table";

export function FramesCard() {
  if (report.frames.length === 0) return null;
  return (
    <Card title="Frames" aside="A row for each swapchain">
      <Table<Frames>
        label="Frames"
        first={8}
        rows={report.frames}
        columns={[
          figures("Frames", "count", (each) => each.count, exact),
          figures("A second", "frame_rate", (each) => each.per_second, amount),
          figures("Median", "frame_time", (each) => each.timing?.median_ns ?? null, time),
          figures("p95", "frame_time", (each) => each.timing?.p95_ns ?? null, time),
          figures("p99", "frame_time", (each) => each.timing?.p99_ns ?? null, time),
          figures("Counted", "frame_time", (each) => each.instrumented_timing?.median_ns ?? null, time),
        ]}
      />
    </Card>
  );
}
