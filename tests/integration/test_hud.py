"""The HUD over vkcube, read from a screenshot by Tesseract."""

import re
import shutil

from harness import require
from test_vulkan import vulkan  # noqa: F401
from vulkan_checks import complaints

# vkcube's window lies at 100, 100. The HUD is 296 pixels wide, and two lines are 56 high.
SCRIPT = """
shot() { ffmpeg -v error -y -f xwd_pipe -i Xvfb_screen0 -frames:v 1 -vf "$1" "$2"; }
vkcube &
for _ in $(seq 100); do
  sleep 0.3
  shot crop=296:56:100:100,negate,scale=iw*2:-1 hud.png
  OMP_THREAD_LIMIT=1 tesseract hud.png hud --psm 6
  grep -q "Frame time.*ms" hud.txt && break
done
shot crop=2:2:400:100,format=gray beside.pgm
kill $!
"""


def test_the_hud_shows_the_frame_time_over_the_picture(vulkan):  # noqa: F811
    for tool in ("vkcube", "xvfb-run", "ffmpeg", "tesseract"):
        require(shutil.which(tool), tool)
    warpglass = vulkan.warpglass
    screen = ["xvfb-run", "-a", "-s", "-screen 0 640x640x24 -fbdir ."]
    options = ["--hud", "frame_time,frames", "-o", "samples.jsonl"]
    run = warpglass.command(
        "monitor", *options, "--", *screen, "bash", "-c", SCRIPT, env=vulkan.env
    )
    assert re.match(r"Frame time .*\d.* ms\n+Frames", (warpglass.folder / "hud.txt").read_text())
    assert complaints(run) == set() and "no picture" not in run.stderr
    assert min((warpglass.folder / "beside.pgm").read_bytes()[-4:]) > 40
