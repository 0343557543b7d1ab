// A served page swaps the merged bars around what is in sight for the events themselves.
import { useEffect, useState } from "preact/hooks";
import { ask, isServed, servedId } from "../../data/server";
import { time } from "../../format";
import { arrange, type Model, type Span, type Spot, type Track, unpack } from "./model";

// A stretch is asked for once it is at most this part of the one that is shown.
const WORTH_ASKING = 1 / 4;

interface Detail {
  stretch: Span;
  model: Model;
}

const versionOf = (parts: Document) => parts.getElementById("served")?.textContent;
const lengthOf = ({ from, to }: Span) => to - from;
const holds = (outer: Span, inner: Span) => outer.from <= inner.from && inner.to <= outer.to;
const keyOf = ({ kind, run, pid, id, place, depth }: Track) =>
  [kind, run, pid, id, depth, place].join();

// With room to pan on either side.
function around(span: Span): Span {
  const room = lengthOf(span) / 2;
  return { from: Math.max(Math.floor(span.from - room), 0), to: Math.ceil(span.to + room) };
}

// Bars outside the stretch stay, so that no row goes and a search still finds them.
function spliced(overview: Model, stretch: Span, parts: string): Model {
  const coarse = overview.timeline;
  const answer = new DOMParser().parseFromString(parts, "text/html");
  if (versionOf(answer) !== versionOf(document)) {
    throw new Error("the result has been saved again; reload this page");
  }
  const fine = unpack(answer);
  const finer = new Map(fine.tracks.map((track, i) => [keyOf(track), fine.bars[i] ?? []]));
  const bars = coarse.tracks.map((track, i) =>
    (coarse.bars[i] ?? [])
      .filter(({ start, end }) => end < stretch.from || start > stretch.to)
      .concat(finer.get(keyOf(track)) ?? [])
      .sort((a, b) => a.start - b.start),
  );
  const labels = coarse.labels.concat(fine.labels);
  return arrange({ tracks: coarse.tracks, bars, labels, grain: fine.grain });
}

export function useDetail(overview: Model, span: Span, settled: Span) {
  const [detail, setDetail] = useState<Detail | null>(null);
  const [failure, setFailure] = useState<{ span: Span; text: string } | null>(null);
  const known =
    detail && holds(detail.stretch, settled)
      ? detail
      : { stretch: overview.whole, model: overview };
  const isWanted =
    isServed &&
    known.model.grain > 0 &&
    lengthOf(around(settled)) <= WORTH_ASKING * lengthOf(known.stretch);
  useEffect(() => {
    if (!isWanted) return undefined;
    const stretch = around(settled);
    const query = { id: servedId, from: String(stretch.from), to: String(stretch.to) };
    const asking = new AbortController();
    ask("api/timeline", query, asking.signal)
      .then((parts) => setDetail({ stretch, model: spliced(overview, stretch, parts) }))
      .catch((error: Error) => {
        if (!asking.signal.aborted) setFailure({ span: settled, text: error.message });
      });
    return () => asking.abort();
  }, [overview, settled, isWanted]);

  const model = detail && holds(detail.stretch, span) ? detail.model : overview;
  const status = () => {
    if (!isServed || overview.grain === 0) return null;
    if (failure?.span === settled) return `No more detail: ${failure.text}`;
    if (isWanted) return "Reading the events…";
    return model.grain > 0 ? `Merged within ${time(model.grain)}` : "Every event is shown";
  };
  return { model, status: status() };
}

// Null where the other model has merged the bar, or taken it apart.
export function sameSpotIn(model: Model, spot: Spot): Spot | null {
  if (model.rows.includes(spot.row)) return spot;
  const { start, end, events } = spot.bar;
  for (const row of model.rows.filter(({ track }) => track === spot.row.track)) {
    const bar = row.bars.find((it) => it.start === start && it.end === end && it.events === events);
    if (bar) return { row, bar };
  }
  return null;
}
