// Reads the elements that src/report/html writes.
import { decompress } from "fzstd";

// Control codes, and marks that would reorder the text around them.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (letter) => {
    const code = letter.charCodeAt(0);
    const [mark, digits] = code < 0x100 ? ["x", 2] : ["u", 4];
    return `\\${mark}${code.toString(16).padStart(digits, "0")}`;
  });
}

function withPrintableTexts(value: unknown): unknown {
  if (typeof value === "string") return printable(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withPrintableTexts);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [printable(key), withPrintableTexts(item)]),
  );
}

function element(id: string, within = document): HTMLScriptElement | null {
  return within.querySelector(`script[id="${id}"]`);
}

export function hasPart(id: string): boolean {
  return element(id) !== null;
}

export function partBytes(id: string, within = document): Uint8Array {
  const letters = atob(element(id, within)?.text ?? "");
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return decompress(bytes);
}

function partText(id: string): string {
  const part = element(id);
  if (!part) throw new Error(`the page lacks its part ${id}`);
  return part.type === "application/json" ? part.text : new TextDecoder().decode(partBytes(id));
}

export function partLines(id: string): string[] {
  return partText(id)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map(printable);
}

export function parseJson<T>(text: string): T {
  return withPrintableTexts(JSON.parse(text)) as T;
}

const parsed = new Map<string, unknown>();

export function partJson<T>(id: string): T {
  if (!parsed.has(id)) parsed.set(id, parseJson(partText(id)));
  return parsed.get(id) as T;
}
