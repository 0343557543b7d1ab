// How the page names roofs and their rates.
import { type Roof, report } from "../data/report";
import { amount, byteRate, capital, flopRate, words } from "../format";

export const LEVELS: Record<string, { name: string; colour: string }> = {
  l1: { name: "L1 cache", colour: "var(--device)" },
  shared: { name: "Shared memory", colour: "var(--host)" },
  l2: { name: "L2 cache", colour: "var(--transfer)" },
  dram: { name: "DRAM", colour: "var(--launch)" },
};

export function roofName(roof: string): string {
  const roofs = report.roofline.devices.flatMap((device) => device.roofs);
  const title = roofs.find(({ name }) => name === roof)?.title;
  if (title) return capital(title);
  const precision = words(roof).replace(/\b(bf|tf|f)(\d+)/, (_, kind: string, bits: string) => {
    return (kind === "f" ? "FP" : kind.toUpperCase()) + bits;
  });
  return LEVELS[roof]?.name ?? capital(precision);
}

export function rateOf(kind: Roof["kind"], perSecond: number | null | undefined): string {
  if (kind === "issue") return `${amount(perSecond)}/s`;
  return (kind === "compute" ? flopRate : byteRate)(perSecond);
}
