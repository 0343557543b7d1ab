// In tests/integration, test_html.py makes the pages, test_serve_pages.py starts the servers, and
// each starts its project.
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  projects: [
    { name: "report", testIgnore: "serve.spec.ts" },
    { name: "serve", testMatch: "serve.spec.ts" },
  ],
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
