// What the driver says of the code that it compiled.
import type { DriverStatistic, Kernel } from "../../data/report";
import { Card } from "../../ui/parts";
import { Table } from "../../ui/table";

export function DriverCard({ kernel }: { kernel: Kernel }) {
  if (kernel.driver_statistics.length === 0) return null;
  return (
    <Card title="From the driver">
      <Table<DriverStatistic>
        label="The driver's statistics"
        rows={kernel.driver_statistics}
        columns={[
          { title: "Code", kind: "text", value: (each) => each.executable },
          { title: "Figure", kind: "text", value: (each) => each.name },
          { title: "Value", term: "driver_statistics", kind: "text", value: (each) => String(each.value) },
          { title: "Meaning", kind: "name", value: (each) => each.description },
        ]}
      />
    </Card>
  );
}
