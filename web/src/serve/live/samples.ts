// The monitor's samples, as src/report/monitor_json.cpp writes them.
import { useEffect, useState } from "preact/hooks";
import { parseJson, partJson } from "../../data/parts";
import { ask } from "../../data/server";
import { amount, byteRate, bytes, NONE, share } from "../../format";
import { facts } from "../facts";

export interface Metric {
  name: string;
  scope: "machine" | "device" | "program";
  unit: string;
  label: string;
  meaning: string;
}

export interface Readings {
  unavailable: Record<string, string>;
  [metric: string]: unknown;
}

export interface Process {
  pid: number;
  name: string | null;
  memory_bytes: number | null;
  busy_percent: number | null;
}

export interface Device extends Readings {
  id: string;
  name: string;
  driver: string | null;
  sources: string[];
  throttled_by: string[] | null;
  engines: { name: string; busy_percent: number | null }[];
  processes: Process[];
  processes_note: string | null;
}

export interface Sample {
  unix_ms: number;
  machine: Readings & { cpu_cores: { number: number; busy_percent: number | null }[] };
  devices: Device[];
  notices: { source: string; reason: string }[];
}

export const KEPT_SAMPLES = 300;
export const metrics = partJson<Metric[]>("metrics");

export function reading(readings: Readings | undefined, metric: string): number | null {
  const value = readings?.[metric];
  return typeof value === "number" ? value : null;
}

export function inUnit(unit: string, value: number | null): string {
  if (value === null) return NONE;
  if (unit === "%") return share(value / 100);
  if (unit === "B") return bytes(value);
  if (unit === "B/s") return byteRate(value);
  return `${amount(value)} ${unit === "C" ? "°C" : unit}`.trim();
}

interface Watched {
  history: Sample[]; // Without processes, cores and notices.
  latest?: Sample;
  failure?: string;
}

// It asks only once the last answer is drawn, so a slow page builds no backlog.
export function useSamples(isPaused: boolean): Watched {
  const [watched, setWatched] = useState<Watched>({ history: [] });
  useEffect(() => {
    if (isPaused) return undefined;
    const watching = new AbortController();
    let [seen, frame] = [0, 0];
    let timer: ReturnType<typeof setTimeout>;
    const poll = async () => {
      try {
        const { count, samples, latest } = parseJson<{
          count: number;
          samples: Sample[];
          latest: Sample;
        }>(await ask("api/live", { seen: String(seen) }, watching.signal));
        const followsOn = seen > 0 && count - samples.length === seen;
        seen = count;
        setWatched(({ history }) => ({
          history: [...(followsOn ? history : []), ...samples].slice(-KEPT_SAMPLES),
          latest,
        }));
      } catch (error) {
        seen = 0;
        if (!watching.signal.aborted)
          setWatched((now) => ({ ...now, failure: (error as Error).message }));
      }
      if (watching.signal.aborted) return;
      // A hidden tab gets no frames, and so asks nothing.
      const delay = Math.min(Math.max(facts.interval_ms, 250), 5000);
      timer = setTimeout(() => {
        frame = requestAnimationFrame(poll);
      }, delay);
    };
    poll();
    return () => {
      watching.abort();
      clearTimeout(timer);
      cancelAnimationFrame(frame);
    };
  }, [isPaused]);
  return watched;
}
