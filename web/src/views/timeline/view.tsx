import { useEffect, useMemo, useState } from "preact/hooks";
import { isServed } from "../../data/server";
import { instant, time } from "../../format";
import { Missing } from "../../ui/missing";
import { FILLS } from "../../ui/palette";
import { Card, Legend, matches, onKeys, Search, Title } from "../../ui/parts";
import { Term } from "../../ui/tips";
import { TimelineCanvas } from "./canvas";
import { InSight, Selected } from "./details";
import {
  type Model,
  nearestBar,
  nextWith,
  partnerOf,
  type Span,
  type Spot,
  timelineModel,
} from "./model";
import { Sensors } from "./sensors";
import { panned, within, zoomed } from "./spans";
import { sameSpotIn, useDetail } from "./zoom_detail";

const LEGEND: [string, string][] = [
  ["Kernel", FILLS.kernel],
  ["Counted launch, or Warpglass", FILLS.counted],
  ["Copy", FILLS.copy],
  ["Range", FILLS.range],
  ["Enqueue", FILLS.enqueue],
  ["Wait", FILLS.wait],
  ["Allocate", FILLS.allocate],
  ["Compile", FILLS.compile],
  ["Other", FILLS.other],
];

// Follows `value` once it has come to rest.
function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 120);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function neighbour(model: Model, from: Spot | null, span: Span, down: number, right: number) {
  const row = model.rows[from ? model.rows.indexOf(from.row) + down : 0];
  if (!row) return from;
  const bar =
    from && down === 0
      ? row.bars[row.bars.indexOf(from.bar) + right]
      : nearestBar(row, from?.bar.start ?? span.from);
  return bar ? { row, bar } : from;
}

function Timeline({ overview }: { overview: Model }) {
  const { whole, work } = overview;
  const [span, setSpan] = useState(whole);
  const settled = useSettled(span);
  const { model, status } = useDetail(overview, span, settled);
  const [chosen, setSelected] = useState<Spot | null>(null);
  const selected = useMemo(() => chosen && sameSpotIn(model, chosen), [model, chosen]);
  const [search, setSearch] = useState("");
  const partner = useMemo(() => selected && partnerOf(model, selected), [model, selected]);
  const found = useMemo(() => {
    const labels = model.labels.filter(({ title, name }) => matches(`${title} ${name}`, search));
    return search.trim() ? new Set(labels) : null;
  }, [model, search]);
  const inSight = useMemo(() => <InSight model={model} span={settled} />, [model, settled]);

  const change = (how: (now: Span) => Span) => setSpan((now) => within(whole, how(now)));
  const reveal = (spot: Spot | null) => {
    setSelected(spot);
    if (!spot || (spot.bar.end > span.from && spot.bar.start < span.to)) return;
    change((now) => panned(now, (spot.bar.start - now.from) / (now.to - now.from) - 0.5));
  };
  const step = (down: number, right: number) => () =>
    reveal(neighbour(model, selected, span, down, right));
  const zoom = (times: number) => () => {
    const start = selected?.bar.start ?? -1;
    change((now) => zoomed(now, times, start >= now.from && start <= now.to ? start : undefined));
  };
  const fit = () => {
    if (selected) change(() => zoomed({ from: selected.bar.start, to: selected.bar.end + 1 }, 0.5));
  };
  const keys = onKeys({
    ArrowLeft: step(0, -1),
    ArrowRight: step(0, 1),
    ArrowUp: step(-1, 0),
    ArrowDown: step(1, 0),
    "+": zoom(2),
    "=": zoom(2),
    w: zoom(2),
    "-": zoom(0.5),
    s: zoom(0.5),
    a: () => change((now) => panned(now, -0.2)),
    d: () => change((now) => panned(now, 0.2)),
    f: fit,
    Enter: fit,
    0: () => setSpan(whole),
    Escape: () => setSelected(null),
  });
  const length = span.to - span.from;
  const controls = (
    <>
      {status && <span role="status">{status}</span>}
      <Search
        label="Find events"
        text={search}
        onText={setSearch}
        onEnter={() => found && reveal(nextWith(model, found, selected?.bar.start ?? -1))}
      />
      <button type="button" aria-label="Zoom out" onClick={zoom(0.5)}>
        −
      </button>
      <button type="button" aria-label="Zoom in" onClick={zoom(2)}>
        +
      </button>
      {work && (
        <button type="button" onClick={() => change(() => zoomed(work, 0.96))}>
          Device work
        </button>
      )}
      <button type="button" onClick={() => setSpan(whole)}>
        Whole run
      </button>
    </>
  );
  return (
    <>
      <Card title={`${time(length)} from ${instant(span.from, length / 100)}`} aside={controls}>
        <TimelineCanvas
          model={model}
          span={span}
          found={found}
          selected={selected}
          partner={partner}
          onSpan={change}
          onSelect={setSelected}
          onKeyDown={keys}
        />
        <Sensors span={span} />
        <div class="caption">
          <Legend items={LEGEND} />
        </div>
      </Card>
      <div class="columns uneven">
        <Selected spot={selected} partner={partner} />
        {inSight}
      </div>
    </>
  );
}

export function TimelineView() {
  const model = timelineModel();
  return (
    <>
      <Title title="Timeline">
        The wheel zooms, dragging pans, and dragging along the ruler zooms to that stretch. By
        keyboard: arrows choose, <kbd>+</kbd> <kbd>-</kbd> zoom, <kbd>A</kbd> <kbd>D</kbd> pan,{" "}
        <kbd>F</kbd> fits and <kbd>0</kbd> shows all.{" "}
        {model.grain > 0 && (
          <>
            Events within {time(model.grain)} are <Term id="merged">merged</Term>
            {isServed ? " until you zoom in" : ""}.
          </>
        )}
      </Title>
      {model.rows.length > 0 ? (
        <Timeline overview={model} />
      ) : (
        <Missing title="Nothing was recorded" command="warpglass doctor">
          The run has no call or command. This checks the set-up:
        </Missing>
      )}
    </>
  );
}
