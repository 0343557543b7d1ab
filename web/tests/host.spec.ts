import { expect } from "@playwright/test";
import type { Stack } from "../src/data/report";
import { exactColumn, open, reportOf, table, test, unexplained } from "./pages";

function idleOf(stacks: Stack[] = []): number {
  return stacks.reduce((sum, stack) => sum + stack.idle_ns, 0);
}

test("a verdict on the host leads to the functions that kept the device idle", async ({ page }) => {
  const { host } = reportOf("host");
  await open(page, "host");
  const causes = table(page, "Causes of idle time");
  await expect(causes).toContainText(/Computingprepare_input/);
  expect((await exactColumn(causes, "Idle time"))[0]).toBe(host?.causes[0]?.idle_ns);
  await page.getByRole("link", { name: "See what the host did" }).click();

  const flame = page.locator(".flame");
  const box = flame.getByRole("button", { name: /^prepare_input/ }).first();
  const partOfWidth = async () =>
    ((await box.boundingBox())?.width ?? 0) / ((await flame.boundingBox())?.width ?? 0);
  const computing = host?.stacks.filter(({ feeder, state }) => feeder && state === "computing");
  const share = idleOf(computing) / idleOf(host?.stacks.filter(({ feeder }) => feeder));
  await expect(flame.getByRole("button", { name: /^Computing/ })).toHaveAccessibleName(
    new RegExp(`, ${Math.round(100 * share)}%$`),
  );
  expect(await unexplained(page)).toEqual([]);
  expect(await partOfWidth()).toBeLessThanOrEqual(share + 0.01);
  await box.click();
  await expect.poll(partOfWidth).toBeCloseTo(1);
  await page.getByRole("searchbox").fill("prepare");
  await expect(flame.locator("button:not(.faded)")).toHaveText([/prepare_input/]);
});
