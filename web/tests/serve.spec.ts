// The pages of the servers that test_serve_pages.py started.
import { renameSync, utimesSync, writeFileSync } from "node:fs";
import { test as base, expect, type Page } from "@playwright/test";
import { violations } from "./accessibility";
import { table } from "./pages";

const CARD = `${process.env.WARPGLASS_PAGES}/machine/sys/class/drm/card0/device`;
const SERVERS = [process.env.WARPGLASS_SERVER, process.env.WARPGLASS_MONITOR];

// Any error in a page, or request to another place, fails the test. A refusal is no error.
const test = base.extend({
  page: async ({ page }, use) => {
    const trouble: string[] = [];
    const origins = SERVERS.map((server) => new URL(server ?? "").origin);
    page.on("pageerror", (error) => trouble.push(String(error)));
    page.on("console", (message) => {
      const text = message.text();
      if (message.type() === "error" && !text.startsWith("Failed to load")) trouble.push(text);
    });
    page.on("request", (request) => {
      if (!origins.includes(new URL(request.url()).origin)) trouble.push(request.url());
    });
    await use(page);
    expect(trouble).toEqual([]);
  },
});

function open(page: Page, view: string) {
  return page.goto(`${SERVERS[0]}#${view}`);
}

function card(page: Page, title: string) {
  return page.locator(".card", { has: page.getByRole("heading", { name: title, exact: true }) });
}

function setClock(text: string): void {
  writeFileSync(`${CARD}/next`, text);
  renameSync(`${CARD}/next`, `${CARD}/hwmon/hwmon0/freq1_input`);
}

async function expectSoundLayout(page: Page): Promise<void> {
  expect(await violations(page)).toEqual([]);
  expect(await page.locator("main").textContent()).not.toMatch(/NaN|undefined|\[object/);
  await page.setViewportSize({ width: 390, height: 800 });
  await expect.poll(() => page.evaluate(() => document.body.scrollWidth)).toBeLessThanOrEqual(390);
}

test("the charts follow the card, and say what it does not offer", async ({ page }) => {
  await open(page, "live");
  await expect(card(page, "Load").first()).toContainText("GPU busy37%");
  await expect(card(page, "Power")).toContainText("GPU power212 W");
  await expect(table(page, /Processes/)).toContainText('<b>"a\\\\x1b\ufffd} 1#4242');
  await expect(page.locator("main table b")).toHaveCount(0);
  await expect(card(page, "Temperature")).toHaveCount(0);
  await page.getByText("Unavailable").first().click();
  await expect(page.locator(".remarks").first()).toContainText(/GPU temperature.*: \w/);

  const clocks = card(page, "Clocks");
  setClock("garbled");
  await expect(clocks).toContainText("GPU clock–");
  setClock("810000000");
  await expect(clocks).toContainText("GPU clock810 MHz");
  await expect(clocks.locator(".trace")).toHaveAttribute("d", /^M.*M/);
  await page.getByRole("button", { name: "Power", exact: true }).click();
  await expect(card(page, "Power")).toHaveCount(0);

  await page.route("**/api/live?*", (route) => route.abort());
  await expect(page.getByRole("alert")).toContainText("does not answer");
  await page.unroute("**/api/live?*");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expectSoundLayout(page);
});

test("another address shows only the monitor", async ({ page }) => {
  await page.goto(`${SERVERS[1]}#workbench`);
  await expect(card(page, "Power")).toContainText("212 W");
  await expect(page.getByRole("navigation").getByRole("link")).toHaveText(["Live"]);
});

test("the calculator follows its fields, and keeps them in the address", async ({ page }) => {
  await open(page, "occupancy");
  const ofCore = page.locator(".stats strong").first();
  await page.getByLabel("Registers", { exact: true }).fill("64");
  await expect(ofCore).toHaveText("50%");
  await expect(card(page, "Limited by registers")).toContainText("egisters from 64 to");
  await page.getByLabel("Slide registers").fill("32");
  await expect(ofCore).toHaveText("100%");
  await page.getByLabel("Group size", { exact: true }).fill("2048");
  await expect(page.getByRole("alert")).toContainText("this launch cannot run");
  await page.getByLabel("Group size", { exact: true }).fill("8x8");
  await page.getByLabel("Carve-out").fill("50");
  await page.getByLabel("Device").selectOption("gfx1100");
  await page.getByLabel("CU mode").check();
  await expect(page.locator(".command")).toContainText(/gfx1100 --group 8x8 .*8192 --cu-mode/);
  await expect(page).toHaveURL(/cu-mode/);
  await page.reload();
  await expect(page.getByLabel("CU mode")).toBeChecked();
  await expect(page.getByText("AMD gfx1100, with")).toBeVisible();
  await expectSoundLayout(page);
});

test("the workbench compiles what is typed, for each target", async ({ page }) => {
  await open(page, "workbench");
  const source = page.getByLabel("Source");
  const code = page.getByRole("listbox", { name: "Instructions" });
  const row = (name: string) => table(page, "Figures").getByRole("row", { name }).getByRole("cell");
  await expect(row("Registers")).toHaveText([/^\d+$/, /^\d+$/, "128"]);
  await expect(row("Bottleneck")).toHaveText([/\w/, /\w/, /\w/]);
  await expect(code).toContainText("LDG");
  await page.getByRole("button", { name: "Remove sm_90" }).click();
  await page.getByRole("button", { name: "Remove xe_hpg_dg2_arc" }).click();

  const kernel = (value: string) =>
    `kernel void one(global float* a) {\n  const float x = a[get_global_id(0)];\n  a[1] = ${value};\n}\n`;
  await source.fill(kernel("x * x"));
  await expect(code).toContainText("v_mul_f32");
  await source.fill(kernel("native_sin(x)"));
  await expect(code).toContainText("v_sin_f32");
  await expect(row("Instructions")).toHaveText([/^\d+ → \d+$/]);
  await code.getByText("global_load").click();
  await expect(page.locator(".editor .linked .number")).toHaveText("2");
  await source.press("Control+End");
  await source.press("ArrowUp");
  await source.press("ArrowUp");
  await expect(code.locator(".linked", { hasText: "global_store" })).toBeVisible();

  await source.fill(kernel('"<img src=x>"'));
  await expect(page.getByRole("alert")).toContainText(/kernel\.cl:3:.*<img src=x>/s);
  await expect(page.locator(".editor .faulty .number")).toHaveText("3");
  await expect(page.locator("img")).toHaveCount(0);

  await source.fill(kernel("x"));
  await page.getByLabel("Add a target").selectOption("gfx900");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(row("Occupancy")).toHaveText(["100%", "100%"]);
  await row("Occupancy").last().getByRole("link").click();
  await expect(page.getByLabel("Device")).toHaveValue("gfx900");
  await page.goBack();
  await expect(source).toHaveValue(kernel("x"));
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  await expect(code).toBeVisible();
  await expectSoundLayout(page);
});

test("each language's first source compiles", async ({ page }) => {
  await page.addInitScript(() => sessionStorage.setItem("warpglass-language", '"ptx"'));
  await open(page, "workbench");
  for (const [language, instruction] of [
    ["PTX", "FMUL"],
    ["GLSL", "v_sqrt_f32"],
    ["CUDA", "FFMA"],
    ["HLSL", "v_sqrt_f32"],
  ] as const) {
    await page.getByLabel("Language").selectOption(language);
    await expect(page.getByRole("listbox", { name: "Instructions" })).toContainText(instruction);
    await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
});

test("a large timeline shows each event once it is zoomed", async ({ page }) => {
  await open(page, "results");
  await expect(table(page, "Results")).toContainText("<img src=x>\\x1b\ufffd.wg");
  await expect(page.locator("img")).toHaveCount(0);
  await page.getByRole("link", { name: "ticks.wg" }).click();
  await page.getByRole("link", { name: "Timeline" }).click();
  const [status, timeline] = [page.getByRole("status"), page.getByRole("application")];
  await expect(status).toContainText("Merged within");
  await timeline.press("ArrowRight");
  await expect(page.locator(".selected")).toContainText("merged events");
  await timeline.press("f");
  await expect(status).toHaveText("Every event is shown");
  await timeline.press("ArrowRight");
  await timeline.press("ArrowRight");
  await expect(page.locator(".selected")).toContainText(/tick.*0\.100 µs.*60 ns/);
  await timeline.press("0");
  await expect(status).toContainText("Merged within");

  utimesSync(`${process.env.WARPGLASS_PAGES}/ticks.wg`, 1, 1);
  for (let step = 0; step < 4; step++) await timeline.press("+");
  await expect(status).toContainText("saved again");
  await page.getByRole("link", { name: "Warpglass", exact: true }).click();
  await expect(table(page, "Results")).toBeVisible();
  await expectSoundLayout(page);
});
