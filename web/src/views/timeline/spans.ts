// Zooming and panning, as changes to the span of time that is in sight.
import { clamp } from "../../numbers";
import type { Span } from "./model";

const SHORTEST = 50;

export function within(whole: Span, { from, to }: Span): Span {
  const length = Math.min(Math.max(to - from, SHORTEST), whole.to - whole.from);
  const start = clamp((from + to - length) / 2, whole.from, whole.to - length);
  return { from: start, to: start + length };
}

// The time `at` stays where it is.
export function zoomed({ from, to }: Span, times: number, at = (from + to) / 2): Span {
  const scale = Math.max(1 / times, SHORTEST / (to - from));
  return { from: at - (at - from) * scale, to: at + (to - at) * scale };
}

// By a part of its length.
export function panned({ from, to }: Span, part: number): Span {
  return { from: from + (to - from) * part, to: to + (to - from) * part };
}
