"""Runs a program that takes orders on its input under `warpglass run`, and talks to it."""

import contextlib
import os
import signal
import subprocess
import time

from harness import TIMEOUT_SECONDS


class Server:
    def __init__(self, warpglass, process, name):
        self.warpglass = warpglass
        self.process = process
        self.path = warpglass.folder / f"{name}.wg"
        self._log = warpglass.folder / f"{name}.log"

    def do(self, *orders, processes=1):
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            for _ in range(processes):
                assert self.process.stdout.readline() == "ok\n", self.log()

    def switch(self, command):
        return self.warpglass.command(command, self.path).stdout

    def log(self):
        return self._log.read_text()

    def await_log(self, text):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while text not in self.log():
            assert time.monotonic() < deadline and self.process.poll() is None, self.log()
            time.sleep(0.02)

    def spooled(self):
        """The bytes of the spools, as their files grow in large steps."""
        spools = self.path.with_suffix(".wg.spool").glob("pass-1/*.spool")
        return sum(
            len(chunk) - chunk.count(0) for chunk in (s.read_bytes()[65536:] for s in spools)
        )

    def report(self):
        return self.warpglass.report(self.path)

    def end(self):
        """Returns the rest of the program's output."""
        output, _ = self.process.communicate(timeout=TIMEOUT_SECONDS)
        assert self.process.returncode == 0, self.log()
        return output


@contextlib.contextmanager
def serving(warpglass, options, *command, name="server"):
    words = [warpglass.program, "run", "-o", f"{name}.wg", *options, "--", *command]
    with (
        open(warpglass.folder / f"{name}.log", "w") as log,
        subprocess.Popen(
            [str(word) for word in words],
            cwd=warpglass.folder,
            env=warpglass.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield Server(warpglass, process, name)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def launches(report):
    """Each kernel's launches, and how many of them were counted."""
    found = {k["name"]: (k["launches"], k["instrumented_launches"]) for k in report["kernels"]}
    assert len(found) == len(report["kernels"]), "two kernels have one name"
    return found


def notices(report):
    return {notice["code"]: notice["text"] for notice in report["notices"]}


def check_windows_from_another_terminal(warpglass, *command):
    with serving(warpglass, ["--paused"], *command) as server:
        server.do("launch first 2", "launch second 1", "wait")
        server.switch("start")
        server.do("launch first 3", "wait")
        assert "still running" in server.switch("stop")
        assert launches(server.report()) == {"first": (3, 1)}
        assert notices(server.report()) == {}

        size = server.spooled()
        server.do("launch second 2000", "wait")
        time.sleep(0.3)  # Three flushes.
        assert server.spooled() == size > 0

        server.switch("start")
        server.do("launch first 1", "launch second 16", "wait")
        assert "in 2 windows" in server.switch("stop")
        server.do("launch first 7", "wait")
        output = server.end()
    report = server.report()
    assert launches(report) == {"first": (4, 2), "second": (16, 3)}
    assert notices(report) == {}
    assert server.log().count("\nKernels  ") == 2
    run, (device,) = report["run"], report["devices"]
    first, second = run["windows"]
    assert 0 < first["start_ns"] < first["end_ns"] < second["start_ns"] - 0.3e9
    assert run["recorded_ns"] == sum(w["end_ns"] - w["start_ns"] for w in run["windows"])
    assert device["busy_share"] == device["busy_ns"] / run["recorded_ns"] > 0
    return output


def check_stop_waits_for_the_device(warpglass, *command):
    with serving(warpglass, ["-t", "trace"], *command) as server:
        server.do("launch slow 1")
        server.switch("stop")
        report = server.report()
        assert notices(report) == {}
        assert report["kernels"][0]["time_ns"] <= report["run"]["recorded_ns"]
        server.process.terminate()
        assert server.process.wait() == 128 + signal.SIGTERM
    assert notices(server.report()) == {}, "nothing was left to lose"
