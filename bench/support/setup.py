"""What a benchmark is given, and how it runs programs."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
Environment = Mapping[str, str]


class Skip(Exception):
    """The machine lacks something that the benchmark needs."""


class Failure(Exception):
    """The benchmark could not measure what it claims to."""


def run(command: Command, env: Environment | None = None) -> str:
    """Returns stdout and stderr together. `env` is added to the environment."""
    done = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        words = shlex.join(str(word) for word in command)
        raise Failure(f"{words} exited with {done.returncode}\n{done.stdout[-2000:]}")
    return done.stdout


def timed_run(command: Command, env: Environment | None = None) -> tuple[str, float]:
    """What `run` returns, and the seconds that it took."""
    start = time.monotonic()
    return run(command, env), time.monotonic() - start


@dataclass(frozen=True)
class Profile:
    output: str
    report: dict[str, Any]
    seconds: float = 0  # Of the whole `warpglass run`.


@dataclass(frozen=True)
class Setup:
    build: Path
    scratch: Path  # An empty folder, removed at the end.
    rounds: int | None = None  # None leaves it to the benchmark.
    examples: tuple[str, ...] = ()  # Empty means all.
    ncu: str = "ncu"
    nvtop: str = "nvtop"
    programs: tuple[str, ...] = ()  # Empty means all.
    jobs: int | None = None  # None means one for each core.

    def built(self, path: str) -> Path:
        if not (self.build / path).exists():
            raise Skip(f"{self.build / path} is not built")
        return self.build / path

    def profile(
        self,
        options: Command,
        command: Command,
        env: Environment | None = None,
        launcher: Command = (),
    ) -> Profile:
        """Runs `LAUNCHER warpglass run OPTIONS -- COMMAND`, and reads the result's JSON report."""
        warpglass = self.built("bin/warpglass")
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            result, report = Path(folder, "result.wg"), Path(folder, "report.json")
            words: Command = [*launcher, warpglass, "run", "-o", result, *options, "--", *command]
            output, seconds = timed_run(words, env)
            run([warpglass, "report", result, "--format", "json", "-o", report])
            return Profile(output, json.loads(report.read_text()), seconds)
