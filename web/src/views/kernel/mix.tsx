import { type Flops, type Opcode, tableOf } from "../../data/details";
import { type Figure, perLaunch, rerun } from "../../data/report";
import { amount, capital } from "../../format";
import { ratio, sum } from "../../numbers";
import { Missing } from "../../ui/missing";
import { Card } from "../../ui/parts";
import { figures, meters, Table } from "../../ui/table";
import { Term } from "../../ui/tips";
import { roofName } from "../roofs";
import type { TabProps } from "./page";

export function MixTab({ kernel, details }: TabProps) {
  const mix = tableOf(details, "hotspots.mix");
  if (!mix) {
    return (
      <Missing title="No instruction mix" command={rerun("", kernel)}>
        It comes from the kernel's counts. This command gives them:
      </Missing>
    );
  }
  const mean = (total: Figure) => perLaunch(kernel, total);
  const total = sum(mix, (row) => row.lane_instructions);
  const opcodes = mix.toSorted((a, b) => (b.lane_instructions ?? 0) - (a.lane_instructions ?? 0));
  const classes = [...new Set(mix.map((row) => row.class))]
    .map((name) => ({
      name,
      lanes: sum(mix, (row) => (row.class === name ? row.lane_instructions : 0)),
    }))
    .sort((a, b) => b.lanes - a.lanes);
  const flops = tableOf(details, "hotspots.flops") ?? [];
  const allFlops = sum(flops, (row) => row.flops);
  return (
    <div class="columns">
      <div class="rows">
        <Card title={<Term id="mix">By class</Term>} aside="For a launch" class="wide-meters">
          <Table<(typeof classes)[number]>
            label="Instructions by class"
            rows={classes}
            columns={[
              { title: "Class", kind: "name", value: (row) => capital(row.name) },
              figures("Instructions", "lane_instructions", (row) => mean(row.lanes), amount),
              meters("Share", "share", (row) => ratio(row.lanes, total)),
            ]}
          />
        </Card>
        {flops.length > 0 && (
          <Card title="By precision" class="wide-meters">
            <Table<Flops>
              label="FLOPs by precision"
              rows={flops}
              columns={[
                { title: "Precision", kind: "name", value: (row) => roofName(row.precision) },
                figures("FLOPs", "flops", (row) => mean(row.flops), amount),
                meters("Share", "share", (row) => ratio(row.flops, allFlops)),
              ]}
            />
          </Card>
        )}
      </div>
      <Card title="By opcode" aside="For a launch">
        <Table<Opcode>
          label="Instructions by opcode"
          first={14}
          rows={opcodes}
          columns={[
            { title: "Opcode", kind: "name", value: (row) => row.opcode },
            { title: "Class", term: "mix", kind: "text", value: (row) => row.class },
            figures("By warps", "warp_instructions", (row) => mean(row.warp_instructions), amount),
            figures("By lanes", "lane_instructions", (row) => mean(row.lane_instructions), amount),
            meters("Share", "share", (row) => ratio(row.lane_instructions, total)),
          ]}
        />
      </Card>
    </div>
  );
}
