import { partJson } from "./parts";

export interface Entry {
  id: string;
  name: string;
  topic: string;
  meaning: string;
  better: "lower" | "higher" | null;
  action: string | null;
}

export const glossary = partJson<{ terms: Entry[] }>("terms").terms;

export function entryOf(id: string): Entry | undefined {
  return glossary.find((entry) => entry.id === id);
}
