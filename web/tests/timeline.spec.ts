import { expect } from "@playwright/test";
import { exactColumn, grouped, open, reportOf, table, test } from "./pages";

const EVENTS_IN_STEP = 1527; // Of bench/fake_training.cpp, which makes 500 launches in each.

test("the keyboard finds, follows and zooms to events", async ({ page }) => {
  await open(page, "training", "timeline");
  const [timeline, selected] = [page.getByRole("application"), page.locator(".selected")];
  const all = page.getByText(`${grouped(2 * EVENTS_IN_STEP)} events`);
  await expect(all).toBeVisible();
  await timeline.press("ArrowRight");
  await expect(selected).toContainText(/^k0.*aten::op0.*Enqueued bycudaLaunchKernel/);
  await page.getByRole("searchbox").fill("layer 24");
  await page.keyboard.press("Enter");
  await expect(selected).toContainText(/^layer 24/);
  await timeline.press("ArrowUp");
  await expect(selected).toContainText(/^step/);
  await timeline.press("ArrowDown");
  await timeline.press("f");
  await expect(all).toBeHidden();
  await timeline.press("0");
  await expect(all).toBeVisible();
});

test("the pointer zooms, pans and chooses", async ({ page }) => {
  await open(page, "training", "timeline");
  const [timeline, heading] = [page.getByRole("application"), page.locator("h2").first()];
  const picture = () => timeline.evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  const [whole, before] = [await heading.innerText(), await picture()];
  await timeline.press("ArrowRight");
  await timeline.press("f");
  await timeline.press("Escape");
  await timeline.click({ position: { x: 640, y: 70 } });
  await expect(page.locator(".selected")).toContainText(/^k0/);
  const fitted = await heading.innerText();
  expect([fitted === whole, (await picture()) === before]).toEqual([false, false]);

  await page.mouse.wheel(0, 600);
  const lengthOf = (text: string) => text.split(" from ")[0];
  await expect(heading).not.toContainText(`${lengthOf(fitted)} from`);
  const wider = await heading.innerText();
  await page.mouse.down();
  await page.mouse.move(200, 300);
  await page.mouse.up();
  await expect(heading).not.toHaveText(wider);
  expect(lengthOf(await heading.innerText())).toBe(lengthOf(wider));
});

test("totals stay exact where events are merged", async ({ page }) => {
  const { kernels } = reportOf("large");
  const steps = kernels.reduce((sum, kernel) => sum + kernel.launches, 0) / 500;
  await open(page, "large", "timeline");
  await expect(page.getByText(/Events within .* are merged/)).toBeVisible();
  await expect(page.getByText(`${grouped(steps * EVENTS_IN_STEP)} events`)).toBeVisible();
  const more = page.getByRole("button", { name: /^Show/ });
  if (await more.isVisible()) await more.click();
  const inSight = table(page, "Events in sight");
  const onDevice = await inSight.getByRole("cell", { name: "Device", exact: true }).count();
  const times = (await exactColumn(inSight, "Time")).slice(0, onDevice);
  expect(times.reduce((a, b) => a + b)).toBe(kernels.reduce((ns, k) => ns + (k.time_ns ?? 0), 0));
  await open(page, "large", "kernels");
  expect(await exactColumn(table(page, "Kernels"), "Launches")).toEqual(
    kernels.slice(0, 25).map((kernel) => kernel.launches),
  );
});

test("a flame graph zooms by keyboard", async ({ page }) => {
  await open(page, "training", "ranges");
  await page.getByLabel("By").selectOption("Range");
  const layers = page.locator(".flame").getByRole("button", { name: /^layer/ });
  await expect(layers).toHaveCount(25);
  await page.getByRole("button", { name: /^Kernels in ranges/ }).press("ArrowDown");
  await expect(page.locator(":focus")).toHaveAccessibleName(/^step: .*100%/);
  await page.keyboard.press("ArrowDown");
  await expect(layers.first()).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(layers).toHaveCount(1);
  await page.keyboard.press("Escape");
  await expect(layers).toHaveCount(25);
});

test("power and clocks lie under the timeline, and follow its zoom", async ({ page }) => {
  await open(page, "training", "timeline");
  const power = page.getByRole("img", { name: /^Power of Fake GPU/ });
  await expect(power).toHaveAccessibleName(/at most 400 W$/);
  await expect(page.getByRole("img", { name: /^Clock .* 1,980 MHz$/ })).toBeVisible();
  await page.getByRole("application").press("ArrowRight");
  await page.getByRole("application").press("f");
  await expect(power).toHaveAccessibleName(/at most 100 W$/);
  await power.hover();
  await expect(page.getByText("Power 100 W")).toBeVisible();
});
