import { scaleLog } from "d3-scale";
import { type KernelPlace, kernelLabels, type Roof, report } from "../data/report";
import { amount, byteRate, flopRate, share, trimmed } from "../format";
import { most } from "../numbers";
import { link } from "../route";
import { type Axis, Chart, type Scale } from "../ui/chart";
import { Legend } from "../ui/parts";
import { Term } from "../ui/tips";
import { LEVELS, roofName } from "./roofs";

interface Point {
  place: KernelPlace;
  level: string;
  intensity: number;
  rate: number;
  tip: string;
}

export function pointsOf(places: KernelPlace[], only?: string): Point[] {
  return places.flatMap((place) =>
    place.uses.flatMap(({ roof, intensity, per_second, share: part, modelled }) => {
      const rate = place.flops_per_second;
      if (!intensity || !rate || !LEVELS[roof] || (only && roof !== only)) return [];
      const peak = part === null ? "" : `, ${share(part)} of its roof`;
      const tip = [
        kernelLabels[place.kernel],
        `${flopRate(rate)}, at ${amount(intensity)} FLOPs a byte`,
        `${roofName(roof)}: ${byteRate(per_second)}${peak}${modelled ? " (modelled)" : ""}`,
      ];
      return [{ place, level: roof, intensity, rate, tip: tip.join("\n") }];
    }),
  );
}

// Around a kernel's dot, so that all show where its levels move the same bytes.
const RINGS: Record<string, number> = { l2: 2.5, dram: 6 };

function rateTick(rate: number): string {
  return flopRate(rate).replace("FLOP/s", "");
}

// Whole powers of ten, with some room around the values.
function logAxis(values: number[], title: string, format: Axis["format"]): Axis {
  const low = Math.floor(Math.log10(Math.min(...values) / 2));
  const high = Math.ceil(Math.log10(Math.max(...values) * 2));
  const powers = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
  return {
    scale: scaleLog().domain([10 ** low, 10 ** high]),
    title,
    ticks: (room) => powers.filter((_, i) => i % Math.ceil((powers.length * 36) / room) === 0),
    format: (value) => trimmed(format(value)),
  };
}

function RoofLines(props: { x: Scale; y: Scale; flat: Roof[]; sloped: Roof[] }) {
  const { x, y, flat, sloped } = props;
  const [[left = 1, right = 1], [floor = 1, ceiling = 1]] = [x.domain(), y.domain()];
  const fastest = most(flat, (roof) => roof.per_second) || ceiling;
  const widest = most(sloped, (roof) => roof.per_second);
  let labelY = Number.NEGATIVE_INFINITY;
  return (
    <g class="roofs">
      {sloped.map(({ name, per_second }, i) => {
        const from = Math.max(left, floor / per_second);
        const to = Math.min(right, fastest / per_second);
        // Dashes let the roof before show through.
        const isClose = per_second * 1.1 > (sloped[i - 1]?.per_second ?? Number.POSITIVE_INFINITY);
        return (
          <line
            key={name}
            x1={x(from)}
            y1={y(from * per_second)}
            x2={x(to)}
            y2={y(to * per_second)}
            stroke-dasharray={isClose ? "6 8" : undefined}
            style={{ stroke: LEVELS[name]?.colour }}
          />
        );
      })}
      {flat.map(({ name, per_second }) => {
        const level = y(per_second);
        labelY = Math.max(level, labelY + 13);
        return (
          <g key={name}>
            <line x1={x(widest ? per_second / widest : left)} x2={x(right)} y1={level} y2={level} />
            <text x={x(right) + 8} y={labelY} dy="0.32em">
              {roofName(name)} {rateTick(per_second)}
            </text>
          </g>
        );
      })}
    </g>
  );
}

export function RooflineChart({ points, roofs }: { points: Point[]; roofs: Roof[] }) {
  const used = new Set(points.flatMap(({ place }) => place.uses.map(({ roof }) => roof)));
  const byRate = roofs.toSorted((a, b) => b.per_second - a.per_second);
  const flat = byRate.filter((r) => r.kind === "compute" && (used.has(r.name) || r.name === "f32"));
  const sloped = byRate.filter(({ name }) => LEVELS[name] && (used.has(name) || name !== "shared"));
  const ridges = flat.flatMap((top) => sloped.map((side) => top.per_second / side.per_second));
  const rates = [...points.map(({ rate }) => rate), ...flat.map((roof) => roof.per_second)];
  const timeOf = ({ place }: Point) => report.kernels[place.kernel]?.time_ns ?? 0;
  const longest = most(points, timeOf) || 1;
  const roofOf = (id: string) => sloped.find(({ name }) => name === id);
  const levels = Object.entries(LEVELS).filter(([id]) => used.has(id) || roofOf(id));
  const legendOf = (id: string) => (
    <>
      <Term id={id} /> {roofOf(id) && <b>{byteRate(roofOf(id)?.per_second)}</b>}
    </>
  );
  const intensities = [...points.map(({ intensity }) => intensity), ...ridges];
  return (
    <>
      <Chart
        label="Roofline"
        height={440}
        left={56}
        right={flat.some(({ name }) => name.startsWith("tensor")) ? 124 : 84}
        x={logAxis(intensities, "Arithmetic intensity, in FLOPs a byte", amount)}
        y={logAxis(rates, "FLOP/s", rateTick)}
      >
        {(x, y) => (
          <>
            <RoofLines x={x} y={y} flat={flat} sloped={sloped} />
            {points.map((point, i) => (
              <a
                key={i}
                class={RINGS[point.level] ? "point ring" : "point"}
                href={link("kernels", point.place.kernel, "roofline")}
                aria-label={point.tip}
                data-tip={point.tip}
                tabindex={i < 12 ? 0 : -1}
              >
                <circle
                  cx={x(point.intensity)}
                  cy={y(point.rate)}
                  r={(RINGS[point.level] ?? 0) + 3.5 + 5.5 * Math.sqrt(timeOf(point) / longest)}
                  style={{ color: LEVELS[point.level]?.colour }}
                />
              </a>
            ))}
          </>
        )}
      </Chart>
      <div class="caption">
        <Legend items={levels.map(([id, { colour }]) => [legendOf(id), colour])} />
        <p>
          A kernel has a dot for its <Term id="intensity">intensity</Term> at each level of memory,
          under the <Term id="roof">roof</Term> of that colour. Larger dots took more time, and
          rings are <Term id="modelled">modelled</Term>.
        </p>
      </div>
    </>
  );
}
