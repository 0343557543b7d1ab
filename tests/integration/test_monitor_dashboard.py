"""The monitor's dashboard, in tmux."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import require
from monitor_support import AMD_CARD, CARD, GAME, eventually, fdinfo, put


class Terminal:
    """A tmux server of its own, whose socket is in the test's folder."""

    def __init__(self, warpglass):
        self.warpglass = warpglass

    def tmux(self, *words):
        return self.warpglass.plain("tmux", "-u", "-f", "/dev/null", "-S", "tmux", *words).stdout

    def start(self, *words, locale="C.UTF-8"):
        monitor = [self.warpglass.program, "monitor", "--sysroot", "root", "--interval", 0.1]
        command = shlex.join(map(str, [*monitor, *words]))
        script = f"trap : INT; LC_ALL={locale} {command}; echo status $?; stty -a; exec cat"
        self.tmux("new-session", "-d", "-x", 100, "-y", 36, "sh", "-c", script)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, pattern):
        """Waits for it, and returns the whole screen."""
        screens = []

        def look():
            screens.append(self.tmux("capture-pane", "-p"))
            return re.search(pattern, screens[-1])

        try:
            eventually(look)
        except AssertionError:
            pytest.fail(f"no {pattern} in\n{screens[-1]}")
        return screens[-1]


@pytest.fixture
def terminal(warpglass, tmp_path):
    require(shutil.which("tmux"), "tmux (run scripts/install test)")
    put(tmp_path / "root" / CARD, AMD_CARD)
    client = fdinfo("amdgpu", 1, "drm-memory-vram:\t1000 KiB")
    put(tmp_path / "root/proc/40", {"comm": "game\x1b[2J", "fdinfo/3": client})
    terminal = Terminal(warpglass)
    yield terminal
    terminal.tmux("kill-server")


def test_charts_scroll_and_things_come_and_go(terminal, tmp_path):
    terminal.start("--metrics", "busy,tensor")
    screen = terminal.shows("█{3}\n")
    assert "AMD RX 7900 XTX  busy 42%  2.00 GB of 24.0 GB  180 W of 290 W" in screen
    assert re.search(r"Tensor use n/a\nthe driver does not offer it", screen)
    assert re.search(r"game\\x1b\[2J +40 +0% +1.02 MB", screen)
    put(tmp_path / "root" / CARD, {"gpu_busy_percent": 0})
    terminal.shows(r"(?s)GPU busy 0%.*█_{3,}\n")
    shutil.rmtree(tmp_path / "root/proc")
    shutil.rmtree(tmp_path / "root/sys/class")
    assert "game" not in terminal.shows("No GPU was found")
    terminal.press("q")
    assert " echo " in terminal.shows(r"(?s)status 0.* icanon.*extproc")


def test_keys_choose_metrics_and_devices(terminal, tmp_path):
    second = {"uevent": "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:04:00.0", "gpu_busy_percent": 9}
    put(tmp_path / "root/sys/class/drm/card1/device", second)
    terminal.start()
    assert "CPU temperature" not in terminal.shows(r"GPU power 180 W +0 to 290 W")
    terminal.press("m", "Down", "Space")
    terminal.shows(r"> \[x\] CPU temperature +n/a +hwmon has no sensor")
    terminal.press("m", "Tab")
    terminal.shows(r"(?s)GPU busy 9%.*CPU temperature n/a")
    terminal.press("p")
    terminal.shows("paused")
    terminal.press("C-c")
    terminal.shows("status 0")


def test_any_size_will_do_even_in_ascii(terminal):
    terminal.start(locale="C")
    assert terminal.shows("###").isascii()
    for width, height, pattern in [(20, 3, "GPU 0 AMD"), (3, 1, "^CPU"), (1, 1, ""), (160, 50, "")]:
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.shows(pattern)
    lines = terminal.shows(r"(?m)^GPU busy 42% {100,}0 to 100%$").splitlines()
    assert (len(lines), lines[-1]) == (50, "m metrics  p pause  q quit")


def test_a_programs_figures_show_and_its_output_is_kept(terminal, tmp_path):
    script = f"echo first words; while echo frames 1; do sleep 0.03; done | {GAME} >/dev/null"
    terminal.start("-o", "a.csv", "--", "sh", "-c", f"trap 'exit 7' TERM; ({script}) & wait")
    screen = terminal.shows(r"(?s)Frame time 10.0 ms.*Busiest kernels.*\n  shade .*3.00 us")
    assert re.search(r"Output.*\n  first words", screen)
    terminal.press("q")
    terminal.shows("^first words\nstatus 7")
    assert ",kernel,,,shade(float*)," in (tmp_path / "a.csv").read_text()


def test_quitting_ends_what_a_script_started(terminal):
    terminal.start("--", "sh", "-c", "sleep 600 & echo child $!.; wait")
    child = re.search(r"child (\d+)\.", terminal.shows(r"child \d+\."))[1]
    terminal.press("q")
    terminal.shows("status 143")

    def has_ended():
        try:
            return ") Z " in Path(f"/proc/{child}/stat").read_text()
        except OSError:
            return True

    eventually(has_ended)
