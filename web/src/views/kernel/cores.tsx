// The warps on each core through one launch, as a heat map.
import { scaleLinear } from "d3-scale";
import type { Cores } from "../../data/details";
import { rerun } from "../../data/report";
import { amount, count, share, trimmed } from "../../format";
import { clamp, most } from "../../numbers";
import { Chart, evenTicks, type Scale } from "../../ui/chart";
import { Missing } from "../../ui/missing";
import { Card } from "../../ui/parts";
import { hideTip, showTipAt, Term, TipLines } from "../../ui/tips";
import type { TabProps } from "./page";
import { Headlines } from "./tools";

type Rows = NonNullable<Cores["cores"]>;

const SHADES = 16;

// One path for each shade keeps the picture small, however many cores there are.
function shadePaths(rows: Rows, peak: number, x: Scale, y: Scale): string[] {
  const paths = new Array<string>(SHADES + 1).fill("");
  const [left = 0, right = 0] = x.range();
  rows.forEach(({ warps }, row) => {
    // Whole pixels leave no seams.
    const edge = (step: number) => Math.round(left + ((right - left) * step) / warps.length);
    const [top, bottom] = [Math.round(y(row)), Math.round(y(row + 1))];
    warps.forEach((running, step) => {
      const cell = `M${edge(step)} ${top}H${edge(step + 1)}V${bottom}H${edge(step)}z`;
      paths[Math.ceil((running / peak) * SHADES)] += cell;
    });
  });
  return paths;
}

function HeatMap({ rows, cycles, unit }: { rows: Rows; cycles: number; unit: string }) {
  const peak = most(rows, (row) => most(row.warps, (warps) => warps)) || 1;
  const across = scaleLinear([0, cycles], []);
  const down = scaleLinear([rows.length, 0], []);
  const nameOf = (row: number) => rows[Math.floor(row)]?.core ?? "all";
  const every = Math.ceil(rows.length / 12);
  const describe = (event: MouseEvent) => {
    const row = clamp(Math.floor(down.invert(event.offsetY)), 0, rows.length - 1);
    const part = clamp(across.invert(event.offsetX) / cycles, 0, 0.9999);
    const warps = rows[row]?.warps ?? [];
    const inFlight = amount(warps[Math.floor(part * warps.length)]);
    const lines = [`Core ${nameOf(row)}`, `${inFlight} running, at ${share(part)} of the launch`];
    showTipAt(<TipLines lines={lines} />, event);
  };
  return (
    <>
      <Chart
        label={`Running ${unit}s on ${count(rows.length, "core")} over time`}
        height={70 + clamp(rows.length * 24, 60, Math.max(4 * rows.length, 400))}
        x={{
          scale: across,
          title: `Cycles since each core's first ${unit}`,
          ticks: evenTicks(across, 110),
          format: (tick) => trimmed(amount(tick)),
        }}
        y={{
          scale: down,
          title: "Core",
          ticks: () => [...rows.keys()].filter((row) => row % every === 0).map((row) => row + 0.5),
          format: (row) => String(nameOf(row)),
        }}
      >
        {(x, y) => (
          <g class="shades" onPointerMove={describe} onPointerLeave={hideTip}>
            <rect x={x(0)} y={y(0)} width={x(cycles) - x(0)} height={y(rows.length) - y(0)} />
            {shadePaths(rows, peak, x, y).map((path, shade) => (
              <path key={shade} d={path} fill-opacity={shade / SHADES} />
            ))}
          </g>
        )}
      </Chart>
      <p class="spread caption">
        <span class="ramp">
          <Term id="running_warps">Running {unit}s</Term> 0 <i /> {amount(peak)}
        </span>
        {rows[0]?.core === null
          ? "This device cannot tell its cores apart, so they share a row."
          : "A warp shows from its first instruction. The occupancy above also counts its modelled wait before that."}
      </p>
    </>
  );
}

export function CoresTab({ kernel, details }: TabProps) {
  const { cores } = details;
  const tool = details.tools.find(({ name }) => name === "perftrace");
  if (!cores?.cores?.length || !cores.cycles) {
    return (
      <Missing title="No view of the cores" command={rerun("-t perftrace", kernel)}>
        {cores?.fault && `The trace beside the result cannot be read: ${cores.fault}. `}
        {tool?.notes.map((note) => `${note} `)}
        This command records when each warp ran, and on which core:
      </Missing>
    );
  }
  const unit = tool?.coverage?.warp_size === 1 ? "lane" : "warp";
  const cut = tool?.coverage?.cut_lifetimes ?? 0;
  return (
    <Card title="Cores over time" aside={`Launch ${cores.launch}`}>
      {tool && <Headlines views={tool.views} />}
      <HeatMap rows={cores.cores} cycles={cores.cycles} unit={unit} />
      {cut > 0 && (
        <p class="warning">
          {count(cut, unit)} found no room in the buffer, so the launch's end is missing. Raise{" "}
          <code>--buffer-size</code>.
        </p>
      )}
    </Card>
  );
}
