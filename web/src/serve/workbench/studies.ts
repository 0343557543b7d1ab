// The analyzer's answers, one request for each target so that none waits for another.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Query } from "../../data/server";
import { type Answer, askSoon } from "../answers";

export interface Study {
  name: string;
  mangled_name: string;
  registers: number;
  scalar_registers: number | null;
  spill_bytes: number | null;
  shared_bytes: number;
  warp_size: number;
  group: number[];
  theoretical_occupancy: number;
  instructions: number | null;
  alu_fetch_ratio: number | null;
  cycles_per_warp?: number;
  assumes_trips?: boolean;
  bottleneck: string | null;
  reason?: string;
  warnings: string[];
  lines?: { file: string; line: number; run: number }[];
  blocks?: { id: number; runs: number }[];
  isa: string | null;
  display: [section: string, label: string, meaning: string, text: string][];
}

export interface Analysis {
  messages: string;
  analysis: { kernels: Study[] };
}

export interface Target extends Answer<Analysis> {
  name: string;
  earlier?: Analysis; // The answer before `value`.
}

const TYPING_PAUSE = 350;

// The server names the source so.
export function isOwnFile(path: string): boolean {
  return /(^|\/)kernel\.(cl|cu|ptx|glsl|hlsl)$/.test(path);
}

export function useTargets(names: string[], options: Query, source: string): Target[] {
  const [targets, setTargets] = useState(new Map<string, Target>());
  const update = (name: string) => (change: (now: Answer<Analysis>) => Answer<Analysis>) =>
    setTargets((all) => {
      const before = all.get(name) ?? { name };
      const next = change(before);
      const earlier = next.value === before.value ? before.earlier : before.value;
      return new Map(all).set(name, { ...next, name, earlier });
    });
  // By target: what takes its question back. A change of targets leaves the others alone.
  const asked = useMemo(() => new Map<string, () => void>(), [JSON.stringify(options), source]);
  useEffect(
    () => () => {
      for (const takeBack of asked.values()) takeBack();
    },
    [asked],
  );
  useEffect(() => {
    for (const [target, takeBack] of asked) {
      if (!names.includes(target) && asked.delete(target)) takeBack();
    }
    for (const target of names.filter((name) => !asked.has(name))) {
      const query = { ...options, target };
      asked.set(target, askSoon(update(target), TYPING_PAUSE, "api/analyze", query, source));
    }
  }, [asked, names.join()]);
  return names.map((name) => targets.get(name) ?? { name, isPending: true });
}

export function studyIn(of: Analysis | undefined, kernel: string | undefined): Study | undefined {
  return of?.analysis.kernels.find(({ mangled_name }) => mangled_name === kernel);
}

// The lines of the source that the compilers' errors name.
export function faultyLines(targets: Target[]): Set<number> {
  const places = /kernel\.\w+(?::|\(|, line )(\d+).*error|ERROR: \S*kernel\.\w+:(\d+)/g;
  const found = targets.flatMap(({ failure }) => [...(failure ?? "").matchAll(places)]);
  return new Set(found.map(([, line, shaderLine]) => Number(line ?? shaderLine)));
}
