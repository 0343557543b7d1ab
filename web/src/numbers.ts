export function sum<T>(items: Iterable<T>, of: (item: T) => number | null | undefined): number {
  let total = 0;
  for (const item of items) total += of(item) ?? 0;
  return total;
}

// The lanes of a shape.
export function volume(sizes: number[]): number {
  return sizes.reduce((a, b) => a * b);
}

// At least 0.
export function most<T>(items: Iterable<T>, of: (item: T) => number | null | undefined): number {
  let greatest = 0;
  for (const item of items) greatest = Math.max(greatest, of(item) ?? 0);
  return greatest;
}

export function ratio(
  part: number | null | undefined,
  whole: number | null | undefined,
): number | null {
  return part == null || !whole ? null : part / whole;
}

export function clamp(value: number, least: number, greatest: number): number {
  return Math.max(least, Math.min(value, greatest));
}

// The first index below `size` for which `holds`, which must hold for all later ones; or `size`.
export function firstWhere(size: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The same name always picks the same item.
export function pickBy<T>(name: string, items: readonly [T, ...T[]]): T {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (Math.imul(hash, 31) + name.charCodeAt(i)) >>> 0;
  return items[hash % items.length] ?? items[0];
}
