// What src/report/html/detail_parts.cpp packs for each kernel.
import { hasPart, partJson } from "./parts";
import type { Figure, Timing } from "./report";

export interface Curve {
  setting: "group_size" | "registers" | "shared_bytes";
  current: number;
  steps: [upTo: number, occupancy: number][];
}

export interface Occupancy {
  theoretical_occupancy: number;
  peak_occupancy: number;
  average_occupancy: number;
  groups_that_fit: number;
  warps_per_group: number;
  warp_slots: number;
  registers: Figure;
  shared_bytes: number;
  waves: { count: number } | null;
  waves_text?: string;
  curves: Curve[];
  limited_by: string;
  changes: string[];
  limit_rows: string[][];
}

export interface Shape {
  lanes: number[];
  group: number[] | null;
  launches: number;
  timing: Timing | null;
  instrumented_timing: Timing | null;
  occupancy: Occupancy | null;
}

export type Cell =
  number | string | null | { file: string | null; line: Figure } | { from: Figure; to: Figure };

export interface ViewColumn {
  heading: string;
  format: string;
  basis: "measured" | "modelled" | "unavailable";
  term?: string;
}

export interface ToolView {
  title: string;
  layout: "table" | "histogram" | "chart";
  basis: "measured" | "modelled";
  caption: string | null;
  fault: string | null;
  columns: ViewColumn[];
  rows: Record<string, Cell>[];
  all_rows: number;
  is_sentence: boolean;
  is_detail: boolean;
}

export interface Heat {
  table: string;
  column: string;
  term?: string;
  lines: [file: string, line: number, value: number][];
}

export interface Tool {
  name: string;
  notes: string[];
  coverage: {
    launches: number;
    sampled: boolean;
    groups: Figure;
    recorded_groups: Figure;
    cut_records: number;
    cut_lifetimes: number;
    warp_size: number;
    warps_are_modelled: boolean;
  } | null;
  tables: Record<string, unknown>;
  heats: Heat[];
  views: ToolView[];
}

export interface Cores {
  launch: number;
  fault?: string;
  cycles?: number;
  cores?: { core: Figure; warps: number[] }[];
}

export interface Details {
  shapes: Shape[];
  all_shapes: number;
  tools: Tool[];
  cores: Cores | null;
  sources: [path: string, part: number][];
}

export interface Opcode {
  class: string;
  opcode: string;
  warp_instructions: Figure;
  lane_instructions: Figure;
}

export interface Access {
  space: string;
  kind: string;
  bytes: Figure;
}

export interface Flops {
  precision: string;
  flops: Figure;
}

interface Tables {
  "hotspots.mix": Opcode[];
  "hotspots.memory": Access[];
  "hotspots.flops": Flops[];
  "cachelineprof.traffic": Record<string, Figure>;
}

export interface Instruction {
  address: number;
  startsBlock: boolean;
  depth: number; // In loops.
  file: string | undefined;
  line: Figure;
  lanes: number;
  enabled: Figure;
  warps: Figure;
  text: string;
}

interface Code {
  files: string[];
  depths: number[];
  rows: [number, number, Figure, Figure, Figure, Figure, Figure, string][];
}

export function detailsOf(kernel: number): Details | null {
  return hasPart(`kernel-${kernel}`) ? partJson<Details>(`kernel-${kernel}`) : null;
}

export function tableOf<Name extends keyof Tables>(
  details: Details,
  name: Name,
): Tables[Name] | undefined {
  const [tool, table = ""] = name.split(".");
  const found = details.tools.find((each) => each.name === tool)?.tables[table];
  return (found ?? undefined) as Tables[Name] | undefined;
}

export function instructionsOf(kernel: number): Instruction[] {
  const code = hasPart(`code-${kernel}`) ? partJson<Code | null>(`code-${kernel}`) : null;
  if (!code) return [];
  return code.rows.map(([address, block, file, line, lanes, enabled, warps, text], i) => ({
    address,
    startsBlock: code.rows[i - 1]?.[1] !== block,
    depth: code.depths[block] ?? 0,
    file: file === null ? undefined : code.files[file],
    line,
    lanes: lanes ?? 0,
    enabled,
    warps,
    text,
  }));
}
