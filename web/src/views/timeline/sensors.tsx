// Power, clocks and activity, on the timeline's own scale.
import { partJson } from "../../data/parts";
import { amount, byteRate, exact, NONE, share } from "../../format";
import { clamp, firstWhere, most } from "../../numbers";
import { useWidth } from "../../ui/chart";
import { hideTip, showTipAt, Term, TipLines } from "../../ui/tips";
import { GUTTER } from "./draw";
import type { Span } from "./model";

type Step = [start: number, end: number, value: number];

interface Track {
  device: string;
  metric: string;
  steps: Step[];
}

const HEIGHT = 44;
const clock = (value: number) => `${exact(value)} MHz`;
const LOOKS: Record<string, [title: string, term: string, format: (value: number) => string]> = {
  power_w: ["Power", "energy", (value) => `${amount(value)} W`],
  clock_mhz: ["Clock", "throttled", clock],
  memory_clock_mhz: ["Memory clock", "throttled", clock],
  cores_active_percent: ["Cores active", "cores_active", (value) => share(value / 100)],
  dram_bytes_per_s: ["DRAM traffic", "dram_traffic", byteRate],
};

function highest(steps: Step[]): number {
  return most(steps, (step) => step[2]);
}

function stepsIn(steps: Step[], { from, to }: Span): Step[] {
  return steps.slice(
    firstWhere(steps.length, (i) => (steps[i]?.[1] ?? 0) > from),
    firstWhere(steps.length, (i) => (steps[i]?.[0] ?? 0) >= to),
  );
}

function Strip({ track, span, width }: { track: Track; span: Span; width: number }) {
  const [title, term, format] = LOOKS[track.metric] ?? [track.metric, "energy", amount];
  const top = highest(track.steps) || 1;
  const steps = stepsIn(track.steps, span);
  const perNs = width / (span.to - span.from);
  const x = (time: number) => clamp((time - span.from) * perNs, 0, width).toFixed(1);
  const y = (value: number) => (HEIGHT - 1 - (value / top) * (HEIGHT - 4)).toFixed(1);
  const outline = steps.map(([start, end, value], i) => {
    const opening = steps[i - 1]?.[1] === start ? "" : `M${x(start)} ${HEIGHT}`;
    const closing = steps[i + 1]?.[0] === end ? "" : `V${HEIGHT}`;
    return `${opening}V${y(value)}H${x(end)}${closing}`;
  });
  const peak = steps.length > 0 ? format(highest(steps)) : NONE;
  const onPointerMove = (event: PointerEvent) => {
    const at = span.from + event.offsetX / perNs;
    const [step] = stepsIn(steps, { from: at, to: at + 1 });
    if (step) showTipAt(<TipLines lines={[`${title} ${format(step[2])}`, track.device]} />, event);
    else hideTip();
  };
  return (
    <div class="strip">
      <div style={{ width: `${GUTTER}px` }}>
        <Term id={term}>{title}</Term>
        <small>≤ {peak}</small>
      </div>
      <svg
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`${title} of ${track.device}, at most ${peak}`}
        onPointerMove={onPointerMove}
        onPointerLeave={hideTip}
      >
        <path d={outline.join("")} />
      </svg>
    </div>
  );
}

export function Sensors({ span }: { span: Span }) {
  const tracks = partJson<Track[]>("sensors");
  const [box, width] = useWidth();
  return (
    <div ref={box} class="sensors">
      {width > GUTTER &&
        tracks.map((track, i) => (
          <div key={`${track.device} ${track.metric}`}>
            {tracks[i - 1]?.device !== track.device && <p>{track.device}</p>}
            <Strip track={track} span={span} width={width - GUTTER} />
          </div>
        ))}
    </div>
  );
}
