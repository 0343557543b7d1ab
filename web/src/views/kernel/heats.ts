// The figures by source line that can colour a kernel's source.
import type { Details, Heat } from "../../data/details";
import type { HotLine, Kernel } from "../../data/report";
import { capital, words } from "../../format";

export interface Measure {
  name: string;
  heading: string;
  term: string | undefined;
  lines: Heat["lines"]; // The hottest first.
}

const OF_COUNTS: [heading: string, keyof HotLine & ("executions" | `${string}_instructions`)][] = [
  ["Instructions", "lane_instructions"],
  ["Warp instructions", "warp_instructions"],
  ["Times run", "executions"],
];

// An ideal is no cost, and instructions add up to what their lines have.
function isTelling({ table, column }: Heat, _: number, all: Heat[]): boolean {
  const isInLines = all.some((other) => other.table === "lines" && other.column === column);
  return !column.startsWith("ideal_") && !(table === "instructions" && isInLines);
}

export function measuresOf(kernel: Kernel, details: Details): Measure[] {
  const counted = OF_COUNTS.map(([heading, figure]): Measure => {
    const lines = kernel.lines.map((each): Measure["lines"][number] => {
      return [each.file, each.line, each[figure] ?? 0];
    });
    return { name: heading, heading, term: figure, lines };
  });
  const ofTools = details.tools.flatMap((tool) =>
    tool.heats.filter(isTelling).map(({ table, column, term, lines }) => ({
      name: `${tool.name}: ${words(column)}${table === "lines" ? "" : ` of ${words(table)}`}`,
      heading: capital(words(column)),
      term,
      lines,
    })),
  );
  return [...counted, ...ofTools]
    .map((each) => ({
      ...each,
      lines: each.lines.filter(([, , value]) => value > 0).sort((a, b) => b[2] - a[2]),
    }))
    .filter(({ lines }) => lines.length > 0);
}
