// Figures for people, as the text report writes them: three digits and a decimal prefix.

export const NONE = "–";

type Format = (value: number | null | undefined) => string;

function orNone(format: (value: number) => string): Format {
  return (value) => (value == null || !Number.isFinite(value) ? NONE : format(value));
}

function threeDigits(value: number): string {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

// Each unit is a thousand of the one before.
function scaled(value: number, units: string[]): string {
  let step = 0;
  let size = Math.abs(value);
  for (; size >= 999.5 && step < units.length - 1; step++) size /= 1000;
  return `${value < 0 ? "-" : ""}${step === 0 ? size.toFixed(0) : threeDigits(size)} ${units[step]}`;
}

function prefixed(unit: string): Format {
  const units = ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit);
  return orNone((value) => scaled(value, units));
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const exact = orNone((value) => grouped.format(value));
export const time = orNone((ns) => scaled(ns, ["ns", "µs", "ms", "s"]));
export const bytes = prefixed("B");
export const byteRate = prefixed("B/s");
export const flopRate = prefixed("FLOP/s");
const large = prefixed("");

export const amount = orNone((value) => {
  const size = Math.abs(value);
  if (size >= 1e6) return large(value);
  if (Number.isInteger(value) || size >= 999.5) return exact(value);
  return size < 0.1 ? value.toPrecision(2) : (value < 0 ? "-" : "") + threeDigits(size);
});

// Only none is 0%, and only all is 100%.
export const share = orNone((part) => {
  if (part > 0 && part <= 0.005) return "<1%";
  return part < 1 && part >= 0.995 ? ">99%" : `${(part * 100).toFixed(0)}%`;
});

export const factor = orNone(
  (times) => `${times.toFixed(times < 1.095 ? 2 : times < 9.95 ? 1 : 0)}×`,
);

// For the ticks of an axis, which are round already.
export function trimmed(text: string): string {
  return text.replace(/(\.\d*?)0+(?!\d)/, "$1").replace(/\.(?!\d)/, "");
}

// A point in time, with the digits that tell apart two that lie `step` apart.
export function instant(ns: number, step: number): string {
  const [unit, size] = ns >= 1e9 ? ["s", 1e9] : ns >= 1e6 ? ["ms", 1e6] : ["µs", 1e3];
  const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return ns === 0 ? "0" : `${(ns / size).toFixed(Math.max(digits, 0))} ${unit}`;
}

export function count(value: number, one: string, many = `${one}s`): string {
  return `${exact(value)} ${value === 1 ? one : many}`;
}

export function address(value: number): string {
  return value.toString(16).padStart(4, "0");
}

export function extent(sizes: number[] | null | undefined): string {
  if (!sizes) return NONE;
  const used = sizes.findLastIndex((size) => size !== 1) + 1;
  return sizes.slice(0, Math.max(used, 1)).map(exact).join(" × ");
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function place(path: string, line: number | null): string {
  return line ? `${fileName(path)}:${line}` : fileName(path);
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function words(name: string): string {
  return name.replaceAll("_", " ");
}

const COPY_NAMES: Record<string, string> = {
  copy_to_device: "Host to device",
  copy_to_host: "Device to host",
  copy_on_device: "On the device",
  copy_on_host: "On the host",
};

export function commandName(kind: string): string {
  return COPY_NAMES[kind] ?? capital(words(kind));
}
