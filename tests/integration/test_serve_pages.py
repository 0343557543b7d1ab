"""Starts the servers whose pages web/tests/serve.spec.ts drives."""

import shutil

from browser import require_browser, run_specs
from serve_support import make_machine, make_results, require_workbench, served


def test_the_served_pages_work_in_chromium(warpglass, tmp_path):
    require_browser()
    require_workbench()
    make_results(warpglass, with_ticks=True)
    shutil.copy(tmp_path / "small.wg", tmp_path / "<img src=x>\x1b\udcff.wg")
    monitor = ["--sysroot", make_machine(tmp_path / "machine"), "--interval", 0.25]
    with (
        served(warpglass, *monitor) as whole,
        served(warpglass, *monitor, "--listen", "127.0.0.2") as remote,
    ):
        run_specs(warpglass, "serve", WARPGLASS_SERVER=whole.url, WARPGLASS_MONITOR=remote.url)
