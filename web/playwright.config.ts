// tests/integration/test_html.py makes the pages, finds the browser, and starts these tests.
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  outputDir: `${process.env.WARPGLASS_PAGES}/playwright`,
  reporter: "list",
  workers: 1,
  // They only bound a failure, on a machine that may be busy.
  timeout: 180_000,
  expect: { timeout: 20_000 },
  use: {
    actionTimeout: 20_000,
    viewport: { width: 1280, height: 900 },
    launchOptions: {
      executablePath: process.env.WARPGLASS_CHROMIUM,
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
    },
  },
});
