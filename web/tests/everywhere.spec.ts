// What must hold in every view.
import { expect } from "@playwright/test";
import { violations } from "./accessibility";
import { open, ROUTES, test, unexplained } from "./pages";

for (const name of ["tools", "training", "empty"] as const) {
  test(`each view of ${name} shows, explains its figures and fits a phone`, async ({ page }) => {
    await page.setViewportSize({ width: 390, height: 800 });
    for (const route of ROUTES) {
      await open(page, name, route);
      expect(await unexplained(page)).toEqual([]);
      expect(await page.locator("main").textContent()).not.toMatch(/NaN|undefined|\[object/);
      expect(await page.evaluate(() => document.body.scrollWidth), route).toBeLessThanOrEqual(390);
    }
  });
}

for (const [colorScheme, routes] of [
  ["light", ["summary", "timeline", "kernels/0/source", "kernels/0/memory", "roofline"]],
  ["dark", ["summary", "kernels/0/source", "host"]],
] as const) {
  test(`the ${colorScheme} theme passes axe's checks of WCAG 2 AA`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    for (const route of routes) {
      await open(page, "tools", route);
      expect(await violations(page)).toEqual([]);
    }
    await open(page, "occupancy");
    expect(await violations(page)).toEqual([]);
  });
}

test("names and sources stay text", async ({ page }) => {
  const markup = '</script><img src=x onerror="alert(1)"><!--\\x1b\\u202e';
  const showsIt = /summary|timeline|kernels|host|ranges/;
  for (const route of ROUTES) {
    await open(page, "odd", route);
    expect(await page.locator("img").count()).toBe(0);
    if (showsIt.test(route)) await expect(page.locator("main")).toContainText(markup);
  }
  await open(page, "odd", "kernels/0/source");
  await expect(page.getByRole("listbox", { name: "Source" })).toContainText(`// ${markup}`);
});

test("the theme follows the system, until the reader chooses", async ({ page }) => {
  const [body, dark, light] = [page.locator("body"), "rgb(15, 18, 23)", "rgb(245, 246, 248)"];
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, "occupancy");
  await expect(body).toHaveCSS("background-color", dark);
  await open(page, "tools");
  await expect(body).toHaveCSS("background-color", dark);
  await page.getByRole("button", { name: "Use the light theme" }).press("Enter");
  await page.reload();
  await expect(body).toHaveCSS("background-color", light);
});

test("a figure explains itself to the keyboard and the pointer", async ({ page }) => {
  await open(page, "tools");
  const tip = page.getByRole("tooltip");
  await page.getByRole("button", { name: "Skip to the content" }).press("Enter");
  await page.keyboard.press("Tab");
  await expect(tip).toContainText("What takes most of the steady state");
  await page.keyboard.press("Escape");
  await expect(tip).toBeHidden();
  await page.getByRole("button", { name: "Device busy" }).hover();
  await expect(tip).toContainText(/higher is better.*Overlaps count once.*What to do/);

  await open(page, "occupancy");
  await page.keyboard.press("Tab");
  await expect(page.locator(".hint:visible")).toContainText(/warp slots.*Higher is better/);
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });
  test("the page has the text report", async ({ page }) => {
    await page.goto(`file://${process.env.WARPGLASS_PAGES}/tools.html`);
    expect(await page.locator("pre").innerText()).toMatch(/Verdict: .*transpose_conflicts/s);
  });
});
