// The fields of the JSON report (docs/results.md) that the page shows.
import { sum } from "../numbers";
import { partJson } from "./parts";

export type Figure = number | null;
export type Basis = "measured" | "modelled" | "instrumented" | null;
export type Bound = "device" | "transfer" | "launch" | "host";

export interface Remark {
  text: string;
  remedy: string | null;
}

export interface Timing {
  samples: number;
  total_ns: number;
  min_ns: number;
  median_ns: number;
  p95_ns: number;
  max_ns: number;
}

export interface Share {
  launches: number;
  time_ns: Figure;
  time_basis: Basis;
}

export interface PythonLine extends Share {
  file: string | null;
  line: Figure;
  function: string | null;
  text: string | null;
}

export interface Origin extends PythonLine {
  operators: string[];
  operator: string | null;
  backward: boolean;
}

export interface HotLine {
  file: string;
  line: number;
  executions: Figure;
  lane_instructions: Figure;
  warp_instructions: Figure;
}

export interface Kernel extends Share {
  name: string;
  short_name: string;
  mangled_name: string;
  api: string;
  code_hash: string | null;
  hash: string | null;
  timing: Timing | null;
  instrumented_timing: Timing | null;
  instrumented_launches: number;
  skip_reason: string | null;
  skip_remedy: string | null;
  notes: Remark[];
  origins: Origin[];
  twins: { isa: string; level: string; warp_size: Figure }[];
  counts: {
    level: string;
    lane_instructions: Figure;
    lane_efficiency: Figure;
    global_load_bytes: Figure;
    global_store_bytes: Figure;
    flops: Figure;
  } | null;
  lines: HotLine[];
  driver_statistics: DriverStatistic[];
}

export interface DriverStatistic {
  executable: string;
  name: string;
  description: string;
  value: string | number | boolean;
}

export interface Frames {
  swapchain: number;
  count: number;
  per_second: Figure;
  timing: (Timing & { p99_ns: number }) | null;
  instrumented_timing: Timing | null;
}

export interface Finding {
  rule: string;
  kernel: string | null;
  estimated_speedup: Figure;
  estimated_steady_speedup: Figure;
  estimated_kernel_speedup: Figure;
  title: string;
  evidence: string;
  file: string | null;
  line: Figure;
  source: string | null;
  modelled_for: string | null;
  next_command: string | null;
  fix: string | null;
  doc: string;
}

export interface Verdict {
  bound: Bound | null;
  doubtful: boolean;
  steady_ns: number;
  shares: Record<Bound, number> | null;
}

export interface Times {
  program_ns: number;
  busy_ns: number;
  idle_ns: number;
  overlap_ns: number;
  waiting_ns: number;
  phases: Record<"start_up_ns" | "compile_ns" | "shut_down_ns" | "warpglass_ns", number>;
}

interface Traffic {
  count: number;
  bytes: number;
  time_ns: number;
}

export interface Run {
  file: string;
  version: string;
  command: string;
  host: string;
  started: string;
  passes: number;
  wall_ns: Figure;
  recorded_ns: Figure;
  windows: { start_ns: number; end_ns: number }[] | null;
  exit_status: Figure;
  signal: Figure;
}

export interface Roof {
  name: string;
  title: string;
  kind: "compute" | "issue" | "memory" | "transfer";
  per_second: number;
}

export interface RoofUse {
  roof: string;
  kind: Roof["kind"];
  amount: number;
  modelled: boolean;
  per_second: number;
  intensity: Figure;
  share: Figure;
}

export interface KernelPlace {
  kernel: number;
  device: number;
  time_ns: number;
  time_basis: Basis;
  flops_per_second: Figure;
  nearest: string | null;
  uses: RoofUse[];
  gaps: Remark[];
}

export interface DeviceRoofs {
  device: number;
  name: string;
  remark: Remark | null;
  roofs: Roof[];
}

export type HostState = "computing" | "sleeping" | "waiting" | "io" | "blocked";

export interface Frame {
  name: string;
  short_name: string;
  module: string | null;
  file: string | null;
  line: Figure;
}

export interface Stack {
  frames: number[];
  state: HostState;
  feeder: boolean;
  inferred: boolean;
  time_ns: number;
  idle_ns: number;
  start_up_ns: number;
}

export interface Cause {
  state: HostState;
  frame: Figure;
  callee: Figure;
  idle_ns: number;
}

export interface Host {
  limits: Remark[];
  rate_hz: number;
  samples: number;
  cpu: { cores: Figure; steady_cores: Figure };
  frames: Frame[];
  stacks: Stack[];
  causes: Cause[];
  functions: { frame: number; state: HostState; idle_ns: number; self_idle_ns: number }[];
}

export interface DeviceUse extends Times {
  device: number;
  verdict: Verdict;
}

export interface Rank {
  rank: number;
  run: number;
  host: string;
  wall_ns: Figure;
  launches: number;
  kernel_ns: number;
  busy_ns: number;
}

export interface Copy {
  kind: string;
  count: number;
  bytes: number;
  time_ns: Figure;
  gb_per_s: Figure;
}

export interface Call {
  name: string;
  count: number;
  errors: number;
  time_ns: number;
  max_ns: number;
}

export interface Report {
  verdict: Verdict;
  advice: Finding[];
  suspicions: Finding[];
  advice_kernels: number[]; // Those whose code the rules checked.
  offload: Times & {
    waits: number;
    devices: DeviceUse[];
    kernels: { to_device: Traffic; to_host: Traffic; mean_queue_delay_ns: Figure }[];
  };
  roofline: { devices: DeviceRoofs[]; kernels: KernelPlace[] };
  host: Host | null;
  run: Run;
  runs: Run[];
  job: {
    ranks: Rank[];
    kernel_time: { max_rank: number; imbalance: Figure };
  } | null;
  notices: Remark[];
  caveats: { text: string }[];
  devices: { name: string; api: string; commands: number; busy_ns: number }[];
  overhead_ns: number;
  coverage: { kernels: number; counted_kernels: number; time_share: Figure } | null;
  python_lines: PythonLine[];
  frames: Frames[];
  copies: Copy[];
  calls: Call[];
  kernels: Kernel[];
}

export const report = partJson<Report>("report");

export const kernelTime = sum(report.kernels, (kernel) => kernel.time_ns);

// Names that would look the same get a number.
function toldApart(names: string[]): string[] {
  const uses = new Map<string, number>();
  const numbers = names.map((name) => {
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name);
  });
  return names.map((name, i) => (uses.get(name) === 1 ? name : `${name} #${numbers[i]}`));
}

export const kernelLabels = toldApart(report.kernels.map((kernel) => kernel.short_name));
export const deviceLabels = toldApart(report.devices.map((device) => device.name));

export function perLaunch(kernel: Kernel, total: Figure | undefined): Figure {
  return total == null || kernel.instrumented_launches === 0
    ? null
    : total / kernel.instrumented_launches;
}

export function timingOf(of: Pick<Kernel, "timing" | "instrumented_timing">): Timing | null {
  return of.timing ?? of.instrumented_timing;
}

export function placeOf(kernel: number): KernelPlace | undefined {
  return report.roofline.kernels.find((place) => place.kernel === kernel);
}

// The command that repeats the run with these options.
export function rerun(options: string, kernel?: Kernel): string {
  const hash = kernel?.hash ? `I:hash:${kernel.hash}` : "";
  const name = kernel && /^\w+$/.test(kernel.mangled_name) ? kernel.mangled_name : hash;
  const filter = name.length > 40 && hash ? hash : name;
  const words = [
    "warpglass run",
    options,
    filter && `--filter ${filter}`,
    "--",
    report.run.command,
  ];
  return words.filter(Boolean).join(" ");
}
