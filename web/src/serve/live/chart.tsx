// Lines that scroll with time. A figure that is unavailable leaves a gap.
import { scaleLinear } from "d3-scale";
import { useState } from "preact/hooks";
import { trimmed } from "../../format";
import { most } from "../../numbers";
import { Chart, evenTicks, type Scale } from "../../ui/chart";
import { Card, Swatch } from "../../ui/parts";
import { inUnit } from "./samples";

export interface Series {
  label: string;
  meaning: string;
  values: (number | null)[]; // By sample.
}

const COLOURS = ["--device", "--launch", "--transfer", "--host", "--hot", "--soft"];

function colourOf(index: number): string {
  return `var(${COLOURS[index % COLOURS.length]})`;
}

function pathOf(values: Series["values"], times: number[], x: Scale, y: Scale): string {
  const steps = values.map((value, i) => {
    if (value === null) return "";
    const point = `${x(times[i] ?? 0).toFixed(1)} ${y(value).toFixed(1)}`;
    return values[i - 1] == null ? `M${point}h0` : `L${point}`;
  });
  return steps.join("");
}

function ago(seconds: number): string {
  if (seconds === 0) return "now";
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

export function LiveChart(props: {
  title: string;
  unit: string;
  series: Series[];
  times: number[]; // In seconds, up to 0 for the latest.
  seconds: number;
  ceiling?: number | null;
}) {
  const { title, unit, series, times } = props;
  const [pointed, setPointed] = useState<number | null>(null);
  const highest = most(series, ({ values }) => most(values, (value) => value));
  const top = unit === "%" ? 100 : Math.max(props.ceiling ?? 0, highest, unit[0] === "B" ? 1e3 : 1);
  const across = scaleLinear([-props.seconds, 0], []);
  const up = scaleLinear([0, top], []).nice(4);
  const later = pointed === null ? -1 : times.findIndex((time) => time >= pointed);
  const shown = later < 0 ? times.length - 1 : later;
  const point = (event: PointerEvent) => {
    const { left } = (event.currentTarget as Element).getBoundingClientRect();
    setPointed(across.invert(event.clientX - left));
  };
  return (
    <Card title={title} aside={later >= 0 && ago(Math.round(times[shown] ?? 0))}>
      <div onPointerMove={point} onPointerLeave={() => setPointed(null)}>
        <Chart
          label={`${title} over time`}
          height={150}
          left={68}
          x={{ scale: across, ticks: evenTicks(across, 80), format: ago }}
          y={{ scale: up, ticks: () => up.ticks(4), format: (tick) => trimmed(inUnit(unit, tick)) }}
        >
          {(x, y) => (
            <>
              {series.map(({ label, values }, i) => (
                <path
                  key={label}
                  class="curve trace"
                  style={{ stroke: colourOf(i) }}
                  d={pathOf(values, times, x, y)}
                />
              ))}
              {later >= 0 && (
                <path class="pointed" d={`M${x(times[shown] ?? 0)} ${y(0)}V${y.range()[1]}`} />
              )}
            </>
          )}
        </Chart>
      </div>
      <ul class="legend caption">
        {series.map(({ label, meaning, values }, i) => (
          <li key={label}>
            <Swatch colour={colourOf(i)} />
            <button type="button" class="term" data-tip={meaning}>
              {label}
            </button>
            <b>{inUnit(unit, values[shown] ?? null)}</b>
          </li>
        ))}
      </ul>
    </Card>
  );
}
