"""Runs web/tests in Chromium."""

import os
import shutil
import subprocess

from harness import DATA_DIR, ROOT, require

PATH = f"{DATA_DIR}/node/bin:{os.environ['PATH']}"
PLAYWRIGHT = ROOT / "web/node_modules/.bin/playwright"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
BROWSER = next(filter(None, map(shutil.which, BROWSERS)), None)


def has_recent_node():
    node = shutil.which("node", path=PATH)
    return node and int(subprocess.check_output([node, "--version"])[1:].split(b".")[0]) >= 20


def require_browser():
    require(BROWSER and PLAYWRIGHT.exists(), "Chromium or Playwright (run scripts/install test)")
    require(has_recent_node(), "Node.js 20 (run scripts/install test, with micromamba)")


def run_specs(warpglass, project, **env):
    env |= {"PATH": PATH, "WARPGLASS_PAGES": str(warpglass.folder), "WARPGLASS_CHROMIUM": BROWSER}
    words = [PLAYWRIGHT, "test", "--project", project]
    done = warpglass.plain(*words, cwd=ROOT / "web", env=env, check=False, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
