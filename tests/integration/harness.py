"""Runs programs with and without Warpglass, on a chosen OpenCL runtime."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("WARPGLASS_BUILD_DIR") or ROOT / "build").resolve()
DATA_DIR = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "warpglass"
TIMEOUT_SECONDS = 300


def require(present, what):
    """Skips the test when an optional part is missing. CI must have them all."""
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"missing: {what}")
    pytest.skip(f"missing: {what}")


def saved_files(folder):
    """The names in a folder, less the results' pages, which a build without npm does not write."""
    pages = {path.with_suffix(".html").name for path in folder.glob("*.wg")}
    return set(os.listdir(folder)) - pages


@dataclass(frozen=True)
class Runtime:
    """An OpenCL runtime, and the variables that make it the only one that a program sees."""

    name: str
    env: dict


def pocl_runtime():
    icd = Path(os.environ.get("WARPGLASS_POCL_ICD") or "/etc/OpenCL/vendors/pocl.icd")
    require(icd.exists(), "PoCL (run scripts/install opencl)")
    return Runtime("pocl", {"OCL_ICD_VENDORS": str(icd)})


def intel_runtime():
    prefix = DATA_DIR / "intel-opencl"
    icds = sorted((prefix / "etc/OpenCL/vendors").glob("*intel*.icd"))
    require(icds, "Intel's CPU runtime (run scripts/install intel)")
    # It needs a newer C++ library than the system's, which the program would load first.
    preload = prefix / "lib/libstdc++.so.6"
    return Runtime("intel", {"OCL_ICD_VENDORS": str(icds[0]), "LD_PRELOAD": str(preload)})


@dataclass(frozen=True)
class Profile:
    """What `warpglass run` printed and returned, its result file, and that file's JSON report."""

    returncode: int
    stdout: str
    stderr: str
    path: Path
    report: dict

    @property
    def kernels(self):
        return self.report["kernels"]

    def kernel(self, name):
        matches = [kernel for kernel in self.kernels if kernel["name"] == name]
        assert len(matches) == 1, f"want one {name} in {[k['name'] for k in self.kernels]}"
        return matches[0]


class Warpglass:
    """Runs commands in `folder`, with `env` added to the environment."""

    def __init__(self, folder, env):
        self.program = BUILD_DIR / "bin/warpglass"
        self.folder = folder
        # Measuring a device takes seconds, and would disturb the tests beside this one.
        self.env = {**os.environ, "WARPGLASS_CEILINGS": "skip", **env}
        self._results = 0

    def plain(self, *command, env=None, check=True, timeout=TIMEOUT_SECONDS, cwd=None):
        """Runs a program without Warpglass. With `check`, it must exit with 0."""
        words = [str(word) for word in command]
        with subprocess.Popen(
            words,
            cwd=cwd or self.folder,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="backslashreplace",
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except BaseException:
                # A hung program's children would hold the pipes open.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        if check and process.returncode != 0:
            output = stdout[-2000:] + stderr[-4000:]
            pytest.fail(f"{shlex.join(words)} exited with {process.returncode}\n{output}")
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def command(self, *arguments, **settings):
        """Runs `warpglass ARGUMENTS`, with the settings of `plain`."""
        return self.plain(self.program, *arguments, **settings)

    def report(self, path):
        return json.loads(self.command("report", path, "--format", "json").stdout)

    def profile(self, *command, options=(), **settings):
        """Runs `warpglass run OPTIONS -- COMMAND`, with the settings of `plain`."""
        self._results += 1
        path = self.folder / f"result-{self._results}.wg"
        run = self.command("run", "-o", path, *options, "--", *command, **settings)
        return Profile(run.returncode, run.stdout, run.stderr, path, self.report(path))
