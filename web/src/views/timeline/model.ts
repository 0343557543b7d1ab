// Unpacks what src/report/html/timeline_parts.cpp writes, and arranges it in rows.
import { parseJson, partBytes } from "../../data/parts";
import { report } from "../../data/report";
import { commandName } from "../../format";
import { firstWhere, most } from "../../numbers";
import { FILLS, kernelFill, rangeFill } from "../../ui/palette";

export interface Track {
  kind: "queue" | "ranges" | "calls" | "overheads";
  run: number;
  pid: number;
  id: number;
  place: string;
  depth: number;
  bars: number;
}

interface PackedLabel {
  kind: string;
  name: string;
  short_name?: string;
  code_hash?: string;
  lanes?: number[];
  group?: number[] | null;
  bytes?: number;
  instrumented?: boolean;
  operator?: string;
  line?: string;
}

export interface Label extends PackedLabel {
  title: string;
  fill: string;
}

// One event, or several that were merged.
export interface Bar {
  start: number;
  end: number;
  busy: number;
  events: number;
  label: Label;
  call: number; // Joins a command to its call; 0 for none.
}

export interface Row {
  track: Track;
  title: string;
  heading: string | null; // Of the section that it starts.
  top: number;
  bars: Bar[]; // By start.
  reach: number[]; // By bar: the latest end so far.
}

export interface Model {
  timeline: Timeline;
  rows: Row[];
  labels: Label[];
  height: number;
  grain: number;
  whole: Span;
  work: Span | null; // From the first command to the last.
}

export interface Span {
  from: number;
  to: number;
}

export interface Spot {
  row: Row;
  bar: Bar;
}

export const ROW_HEIGHT = 26;
export const HEADING_HEIGHT = 30;
const MOST_ROWS_IN_TRACK = 12;

const FILLS_BY_KIND: Record<string, string> = {
  enqueue: FILLS.enqueue,
  wait: FILLS.wait,
  allocate: FILLS.allocate,
  compile: FILLS.compile,
  overhead: FILLS.counted,
  other: FILLS.other,
};

function withLooks(label: PackedLabel): Label {
  const { kind, name } = label;
  if (kind === "launch") {
    const title = label.short_name ?? name;
    return { ...label, title, fill: label.instrumented ? FILLS.counted : kernelFill(title) };
  }
  if (["push_pop", "start_end", "mark", "label"].includes(kind)) {
    return { ...label, title: name, fill: rangeFill(name) };
  }
  const fill = FILLS_BY_KIND[kind];
  return { ...label, title: fill ? name : commandName(kind), fill: fill ?? FILLS.copy };
}

function varints(bytes: Uint8Array): () => number {
  let at = 0;
  return () => {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = bytes[at++] ?? 0;
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  };
}

function readBars(track: Track, labels: Label[], next: () => number): Bar[] {
  const bars: Bar[] = [];
  let [start, lastCall] = [0, 0];
  while (bars.length < track.bars) {
    start += next();
    const length = next();
    const label = labels[next()];
    const events = next();
    const last = next();
    if (!label) throw new Error("a bar has no label");
    const hasCall = events === 1 && last > 0;
    if (hasCall) lastCall += last % 2 === 1 ? (last - 1) / 2 : -last / 2;
    const busy = events > 1 ? last : length;
    bars.push({ start, end: start + length, busy, events, label, call: hasCall ? lastCall : 0 });
  }
  return bars;
}

function headingOf({ kind, run, pid, id, place }: Track, tracks: Track[]): string {
  const own = kind === "queue" ? place || "Device" : id === 0 ? "Process" : `Thread ${id}`;
  const rank = report.job?.ranks.find((each) => each.run === run)?.rank;
  const file = report.runs.length > 1 && report.runs[run]?.file;
  const process = tracks.some((other) => other.pid !== pid) && `process ${pid}`;
  return [own, process, rank === undefined ? file : `rank ${rank}`].filter(Boolean).join(" · ");
}

function titleOf({ kind, id, place, depth }: Track): string {
  if (kind === "queue") return id === 0 ? "Commands" : `Queue ${id}`;
  if (kind === "ranges") return depth > 0 ? "" : place || "Ranges";
  return kind === "calls" ? "API calls" : "Warpglass";
}

// Bars that overlap go to further rows.
function rowsOf(track: Track, bars: Bar[]): Row[] {
  const rows: Row[] = [];
  for (const bar of bars) {
    const isFree = ({ reach }: Row) => (reach[reach.length - 1] ?? 0) <= bar.start;
    let row = bar.events > 1 ? rows[0] : (rows.find(isFree) ?? rows[MOST_ROWS_IN_TRACK - 1]);
    if (!row) {
      const title = rows.length === 0 ? titleOf(track) : "";
      row = { track, title, heading: null, top: 0, bars: [], reach: [] };
      rows.push(row);
    }
    row.bars.push(bar);
    row.reach.push(Math.max(bar.end, row.reach[row.reach.length - 1] ?? 0));
  }
  return rows;
}

function spanOf(rows: Row[]): Span {
  const to = most(rows, ({ reach }) => reach.at(-1));
  return { from: to - most(rows, ({ bars }) => to - (bars[0]?.start ?? to)), to };
}

export interface Timeline {
  tracks: Track[];
  bars: Bar[][]; // By track.
  labels: Label[];
  grain: number;
}

export function unpack(within: Document): Timeline {
  const packed = parseJson<{ grain_ns: number; tracks: Track[]; labels: PackedLabel[] }>(
    new TextDecoder().decode(partBytes("tracks", within)),
  );
  const labels = packed.labels.map(withLooks);
  const next = varints(partBytes("bars", within));
  const bars = packed.tracks.map((track) => readBars(track, labels, next));
  return { tracks: packed.tracks, bars, labels, grain: packed.grain_ns };
}

export function arrange(timeline: Timeline): Model {
  const { tracks, bars, labels, grain } = timeline;
  const rows = tracks.flatMap((track, i) => rowsOf(track, bars[i] ?? []));
  let [height, heading] = [0, ""];
  for (const row of rows) {
    const own = headingOf(row.track, tracks);
    if (own !== heading) [row.heading, heading, height] = [own, own, height + HEADING_HEIGHT];
    row.top = height;
    height += ROW_HEIGHT;
  }
  const queues = rows.filter(({ track }) => track.kind === "queue");
  const recorded = report.runs.length === 1 && report.run.windows ? spanOf(rows) : null;
  const end = Math.max(spanOf(rows).to, report.run.wall_ns ?? 0, 1000);
  const whole = recorded && recorded.to > recorded.from ? recorded : { from: 0, to: end };
  const work = queues.length > 0 ? spanOf(queues) : null;
  return { timeline, rows, labels, height, grain, whole, work };
}

let model: Model | undefined;

export function timelineModel(): Model {
  model ??= arrange(unpack(document));
  return model;
}

// The bars that may touch the span are those from the first index up to the second.
export function indicesIn({ bars, reach }: Row, { from, to }: Span): [number, number] {
  return [
    firstWhere(bars.length, (i) => (reach[i] ?? 0) >= from),
    firstWhere(bars.length, (i) => (bars[i]?.start ?? 0) > to),
  ];
}

export function nearestBar(row: Row, at: number): Bar | undefined {
  const [first, end] = indicesIn(row, { from: at, to: at });
  const distance = ({ start, end }: Bar) => Math.max(start - at, at - end, 0);
  const near = [row.bars[first - 1], row.bars[end - 1], row.bars[first], row.bars[end]];
  return near.flatMap((bar) => bar ?? []).sort((a, b) => distance(a) - distance(b))[0];
}

// A command's call, or a call's first command.
export function partnerOf({ rows }: Model, { row: { track }, bar: { call } }: Spot): Spot | null {
  if (call === 0) return null;
  const kind = track.kind === "queue" ? "calls" : "queue";
  for (const row of rows) {
    if (row.track.kind !== kind || row.track.run !== track.run) continue;
    const bar = row.bars.find((each) => each.call === call);
    if (bar) return { row, bar };
  }
  return null;
}

// The first with one of the labels that starts after `time`, or else the first of all.
export function nextWith(model: Model, labels: Set<Label>, time: number): Spot | null {
  let found: Spot | null = null;
  for (const row of model.rows) {
    const bar = row.bars.find((each) => each.start > time && labels.has(each.label));
    if (bar && (!found || bar.start < found.bar.start)) found = { row, bar };
  }
  return found ?? (time >= 0 ? nextWith(model, labels, -1) : null);
}
