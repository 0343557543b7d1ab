// Opens the pages that test_html.py made. Any error in one, or request from one, fails the test.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import type { Report } from "../src/data/report";

export type Name =
  "tools" | "training" | "host" | "large" | "roofs" | "odd" | "empty" | "occupancy";

function pathOf(name: Name, extension: string): string {
  return `${process.env.WARPGLASS_PAGES}/${name}.${extension}`;
}

// What `warpglass report --format json` says of the page's result.
export function reportOf(name: Name): Report {
  return JSON.parse(readFileSync(pathOf(name, "json"), "utf8"));
}

export async function open(page: Page, name: Name, route = ""): Promise<void> {
  await page.goto(`${pathToFileURL(pathOf(name, "html"))}#${route}`);
  // Within a page, the view changes only once the browser has told the script.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await expect(page.locator("main h1, main h2").first()).toBeVisible();
}

export const KERNEL_TABS = "source mix memory roofline occupancy cores tools launches".split(" ");
export const ROUTES = [
  ..."summary timeline kernels roofline host ranges glossary".split(" "),
  ...KERNEL_TABS.map((tab) => `kernels/0/${tab}`),
];

// Figures with no entry in the glossary.
export function unexplained(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const { terms } = JSON.parse(document.getElementById("terms")?.textContent ?? "");
    const ids = terms.map((term: { id: string }) => term.id);
    const named = [...document.querySelectorAll<HTMLElement>("[data-term]")];
    const labels = [...document.querySelectorAll("th.figure-cell, th.meter-cell, .stats dt")];
    return [
      ...named.filter((element) => !ids.includes(element.dataset.term)),
      ...labels.filter((label) => !label.querySelector("[data-term]")),
    ].map((element) => `${location.hash}: ${element.textContent}`);
  });
}

export function table(page: Page, name: string | RegExp): Locator {
  return page.getByRole("table", { name, exact: true });
}

// The exact figures behind the rounded ones.
export function exactColumn(table: Locator, title: string): Promise<number[]> {
  return table.evaluate((element, title) => {
    const at = [...element.querySelectorAll("th")].findIndex((th) => th.textContent === title);
    const cells = element.querySelectorAll<HTMLElement>(`td:nth-child(${at + 1}) [title]`);
    return [...cells].map((cell) => Number(cell.title.replaceAll(",", "")));
  }, title);
}

export function grouped(number: number): string {
  return number.toLocaleString("en-US");
}

export const test = base.extend({
  page: async ({ page }, use) => {
    const trouble: string[] = [];
    page.on("pageerror", (error) => trouble.push(String(error)));
    page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await use(page);
    expect(trouble).toEqual([]);
  },
});
