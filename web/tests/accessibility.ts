import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type axe from "axe-core";

const AXE = readFileSync(new URL("../node_modules/axe-core/axe.min.js", import.meta.url), "utf8");

export async function violations(page: Page): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  return page.evaluate(async () => {
    const { run } = (window as unknown as { axe: typeof axe }).axe;
    const found = await run({ runOnly: ["wcag2a", "wcag2aa"], resultTypes: ["violations"] });
    return found.violations.map(({ id, nodes }) => `${location.hash}: ${id}: ${nodes[0]?.html}`);
  });
}
