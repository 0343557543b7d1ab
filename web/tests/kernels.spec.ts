import { expect, type Locator } from "@playwright/test";
import { exactColumn, open, reportOf, table, test, unexplained } from "./pages";

function numbersOf(element: Locator, ...names: string[]): Promise<number[]> {
  return Promise.all(names.map(async (name) => Number(await element.getAttribute(name))));
}

test("the verdict and the advice come first, and lead to the line", async ({ page }) => {
  const { verdict, advice } = reportOf("tools");
  await open(page, "tools");
  const headings = page.getByRole("heading", { level: 2 });
  await expect(headings.nth(0)).toHaveText(new RegExp(`^Bound by .*${verdict.bound}`));
  await expect(headings.nth(1)).toHaveText("Advice");
  await expect(page.locator(".findings").first().getByRole("listitem")).toHaveCount(advice.length);
  const finding = advice.find(({ rule }) => rule === "bank_conflicts");
  await page
    .getByRole("link", { name: `transpose.cl:${finding?.line}` })
    .first()
    .click();
  const source = page.getByRole("listbox", { name: "Source" });
  await expect(source.getByRole("option", { selected: true })).toContainText("= tile[x][y]");
  await source.getByRole("img", { name: "Has advice" }).last().hover();
  await expect(page.getByRole("tooltip")).toContainText("Bank conflicts");
  await page.goBack();
  await expect(headings.nth(1)).toHaveText("Advice");
});

test("the kernel table sorts both ways, and filters", async ({ page }) => {
  const medians = reportOf("training").kernels.map(({ timing }) => timing?.median_ns ?? 0);
  await open(page, "training", "kernels");
  const kernels = table(page, "Kernels");
  await page.getByRole("button", { name: "Show 55 more" }).click();
  for (const [order, sign] of [
    ["descending", -1],
    ["ascending", 1],
  ] as const) {
    await kernels.getByRole("button", { name: "Median" }).press("Enter");
    await expect(kernels.locator(`[aria-sort=${order}]`)).toHaveText("Median");
    expect(await exactColumn(kernels, "Median")).toEqual(
      medians.map(Math.round).sort((a, b) => sign * (a - b)),
    );
  }
  await page.getByRole("searchbox").fill("aten::op79");
  await expect(kernels.getByRole("link")).toHaveText(["k79"]);
});

test("lines and instructions are linked both ways, and coloured by heat", async ({ page }) => {
  await open(page, "tools", "kernels/0/source");
  const source = page.getByRole("listbox", { name: "Source" });
  const code = page.getByRole("listbox", { name: "Instructions" });
  const chosen = source.getByRole("option", { selected: true });
  await expect(chosen).toHaveCSS("--heat", "1");
  const hottest = await chosen.locator(".hot").evaluate((e) => getComputedStyle(e).backgroundColor);
  await expect(source.locator(".hot").first()).not.toHaveCSS("background-color", hottest);

  await source.getByRole("option", { name: "barrier(" }).first().click();
  await expect(code.locator(".linked")).toHaveText([/ControlBarrier/]);
  await code.press("Home");
  await expect(chosen).not.toContainText("barrier(");
  await source.getByRole("option", { name: "= tile[x][y]" }).first().click();
  await code.locator(".linked", { hasText: "Store" }).click();
  await expect(chosen).toContainText("= tile[x][y]");
  await source.press("ArrowUp");
  await expect(chosen).toContainText("for (");
  await expect(code.locator(".linked", { hasText: "Store" })).toHaveCount(0);

  await page
    .getByLabel("Colour by")
    .selectOption({ label: "cachelineprof: conflicts of shared accesses" });
  await expect(chosen).toContainText(/100%.*= tile\[x\]\[y\]/);
});

test("the instruction mix adds up to the kernel's count", async ({ page }) => {
  const [kernel] = reportOf("tools").kernels;
  await open(page, "tools", "kernels/0/mix");
  const classes = await exactColumn(table(page, "Instructions by class"), "Instructions");
  expect(classes.reduce((a, b) => a + b)).toBe(kernel?.counts?.lane_instructions);
});

test("the memory diagram runs from the lanes to DRAM", async ({ page }) => {
  await open(page, "tools", "kernels/0/memory");
  // Each level reads and writes the 128 by 128 floats once.
  await expect(page.locator(".arrow b")).toHaveText(new Array(8).fill("65.5 kB"));
  const lefts = await page
    .locator(".level")
    .evaluateAll((levels) => levels.map((level) => level.getBoundingClientRect().left));
  const [lanes = 0, l1 = 0, l2 = 0, dram = 0, shared] = lefts;
  expect([lanes < l1, l1 < l2, l2 < dram, shared === l1]).toEqual([true, true, true, true]);
});

test("the roofline sets a kernel under each roof by its share", async ({ page }) => {
  const dram = reportOf("roofs").roofline.kernels[0]?.uses.find(({ roof }) => roof === "dram");
  const share = dram?.share ?? 0;
  await open(page, "roofs", "roofline");
  expect(await unexplained(page)).toEqual([]);
  await expect(page.locator(".point")).toHaveCount(3);
  const dot = page.getByRole("link", { name: /DRAM: .*modelled/ });
  const [cx = 0, cy = 0] = await numbersOf(dot.locator("circle"), "cx", "cy");
  const roofs = page.locator(".roofs > line");
  const heightsAtDot = [roofs.nth(1), roofs.nth(2)].map(async (line) => {
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = await numbersOf(line, "x1", "y1", "x2", "y2");
    return y1 + ((y2 - y1) * (cx - x1)) / (x2 - x1);
  });
  // The roof of L2 is ten times that of DRAM.
  const [l2Roof = 0, dramRoof = 0] = await Promise.all(heightsAtDot);
  expect((dramRoof - cy) / (dramRoof - l2Roof)).toBeCloseTo(Math.log10(share));

  await dot.press("Enter");
  await expect(table(page, "Use of each roof")).toContainText("DRAM (modelled)");
  await page.getByRole("link", { name: "Memory", exact: true }).click();
  const level = page.locator(".level", { hasText: "DRAM" });
  await expect(level).toContainText(/Bandwidth.*B\/s.*Of peak/);
  const shown = Number((await level.locator(".meter").innerText()).replace(/\D/g, ""));
  expect(Math.abs(shown - 100 * share)).toBeLessThanOrEqual(1);
});

test("occupancy has a curve for each setting, with the launch on it", async ({ page }) => {
  await open(page, "training", "kernels/0/occupancy");
  await expect(page.getByRole("heading", { name: "Limited by" })).toBeVisible();
  await expect(page.locator(".curve")).toHaveCount(3);
  // At 64 registers, an H100's core has room for 32 of its 64 warps.
  await page.getByRole("group", { name: "Occupancy by registers" }).locator(".now").hover();
  await expect(page.getByRole("tooltip")).toHaveText("This launch: 64, 50%");
  await page.getByText("As a table").nth(1).press("Enter");
  const steps = table(page, "Steps of occupancy by registers");
  await expect(steps.getByRole("row", { name: "64 50%" })).toBeVisible();
});

test("the view of the cores comes from the trace, or says how to get one", async ({ page }) => {
  await open(page, "tools", "kernels/0/cores");
  await page.locator(".shades").hover();
  await expect(page.getByRole("tooltip")).toContainText(/running, at \d\d% of the launch/);
  await open(page, "training", "kernels/0/cores");
  await expect(page.locator(".command")).toContainText(/warpglass run -t perftrace --filter k\d+/);
});

test("frames and the driver's figures have their tables", async ({ page }) => {
  await open(page, "training");
  await expect(page.getByRole("table", { name: "Frames" })).toContainText(/55\.6.*50\.0 ms/);
  await open(page, "training", "kernels/0");
  await expect(page.getByRole("table", { name: "The driver's statistics" })).toContainText(
    "Register Count64",
  );
});
