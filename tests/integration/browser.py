"""Runs web/tests in Chromium."""

import os
import shutil

from harness import DATA_DIR, ROOT, require

PATH = f"{DATA_DIR}/node/bin:{os.environ['PATH']}"
PLAYWRIGHT = ROOT / "web/node_modules/.bin/playwright"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
BROWSER = next(filter(None, map(shutil.which, BROWSERS)), None)


def require_browser():
    require(
        BROWSER and PLAYWRIGHT.exists() and shutil.which("node", path=PATH),
        "Chromium, Playwright or Node.js (run scripts/install test)",
    )


def run_specs(warpglass, project, **env):
    env |= {"PATH": PATH, "WARPGLASS_PAGES": str(warpglass.folder), "WARPGLASS_CHROMIUM": BROWSER}
    words = [PLAYWRIGHT, "test", "--project", project]
    done = warpglass.plain(*words, cwd=ROOT / "web", env=env, check=False, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
