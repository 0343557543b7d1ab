// The fills of timelines and flame graphs. Dark text reads on each, in either theme.
import { pickBy } from "../numbers";

export const FILLS = {
  kernel: "#86aef7",
  counted: "#bcc8e0",
  copy: "#5fcdb9",
  enqueue: "#f3bf5e",
  wait: "#f29a94",
  allocate: "#eba3d3",
  compile: "#bda3f0",
  range: "#b3d98c",
  other: "#b4bbc7",
};

export const INK_ON_FILLS = "#12161d";

export function kernelFill(name: string): string {
  return pickBy(name, [FILLS.kernel, "#78bdf2", "#9fadf9", "#6fa0f0", "#9cc6fa"]);
}

export function rangeFill(name: string): string {
  return pickBy(name, [FILLS.range, "#cddf8a", "#9ad29a", "#c3e3a8"]);
}
