"""Runs clang-tidy in parallel, except on files that passed before with the very same input.

usage: tidy.py BUILD_DIR FILE...
"""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "warpglass"
# Version 22 does not search system headers, and so takes a fraction of the time.
TIDY = shutil.which(str(DATA / "tidy/bin/clang-tidy")) or "clang-tidy-14"
CLANG = Path(TIDY).with_name("clang-22")
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warpglass-tidy"
BATCH = 16
KEEP_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Unit:
    """One compilation of a source file."""

    file: Path
    folder: Path
    arguments: tuple[str, ...]  # Less the output file, and -Werror: that is the build's business.
    precompiled: Path | None  # The header that the build includes first.
    target: str | None


def read_units(build: Path) -> dict[Path, Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        target = re.search(r"/([\w-]+)\.dir/", words[words.index("-o") + 1])
        del words[words.index("-o") : words.index("-o") + 2]
        header = next((word for word in words if word.endswith("/cmake_pch.hxx")), None)
        if header:
            del words[words.index(header) - 1 : words.index(header) + 1]
        arguments = tuple(word for word in words if word not in ("-c", "-Werror", entry["file"]))
        precompiled = Path(header) if header else None
        unit = Unit(
            Path(entry["file"]),
            Path(entry["directory"]),
            arguments,
            precompiled,
            target[1] if target else None,
        )
        units.setdefault(unit.file.resolve(), unit)
    return units


def capture(unit: Unit, *command: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        command, cwd=unit.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


class Headers:
    """The build's precompiled headers, made again in clang's form when they are first needed."""

    def __init__(self, units: dict[Path, Unit], folder: Path) -> None:
        self._units = units
        self._folder = folder
        self._lock = threading.Lock()
        self._options: dict[Path, list[str]] = {}

    def options(self, unit: Unit) -> list[str]:
        if not unit.precompiled:
            return []
        with self._lock:
            if unit.precompiled not in self._options:
                self._options[unit.precompiled] = self._make(unit.precompiled)
            return self._options[unit.precompiled]

    def _make(self, header: Path) -> list[str]:
        made = self._folder / f"{len(self._options)}.pch"
        owner = self._units[Path(f"{header}.cxx").resolve()]
        words = [*owner.arguments[1:], "-fpch-instantiate-templates", str(header), "-o", str(made)]
        if CLANG.is_absolute() and capture(owner, CLANG, *words).returncode == 0:
            return ["-include-pch", str(made)]
        return ["-Xclang", "-include", "-Xclang", str(header)]  # This passes over GCC's form.


@functools.cache
def settings(folder: Path) -> bytes:
    queries = (["--version"], ["--dump-config", str(folder / "any.cpp"), "--"])
    return b"".join(subprocess.run([TIDY, *query], capture_output=True).stdout for query in queries)


def fingerprint(unit: Unit) -> str:
    """Covers all that the verdict depends on, but not where the checkout is."""
    parts = [
        shlex.join(unit.arguments).encode(),
        settings(unit.file.parent),
        unit.precompiled.read_bytes() if unit.precompiled else b"",
        # Comments and macros stay in, since the checks and NOLINT read them.
        capture(unit, *unit.arguments, "-E", "-fdirectives-only", unit.file).stdout,
        unit.file.read_bytes(),
    ]
    return hashlib.sha256(b"\0".join(parts).replace(bytes(Path.cwd()), b"")).hexdigest()


def run_tidy(headers: Headers, unit: Unit, file: Path) -> subprocess.CompletedProcess[bytes]:
    """Checks `file` as if it stood in the unit's place."""
    config = next(path for folder in unit.file.parents if (path := folder / ".clang-tidy").exists())
    options = [*unit.arguments[1:], f"-iquote{unit.file.parent}", *headers.options(unit)]
    return capture(unit, TIDY, "--quiet", f"--config-file={config}", file, "--", *options)


def pass_together(headers: Headers, units: list[Unit]) -> bool:
    """Most of the time goes into the standard library, which files in one text pay for once."""
    with tempfile.NamedTemporaryFile(suffix=units[0].file.suffix) as joined:
        joined.write(b"".join(unit.file.read_bytes() for unit in units))
        joined.flush()
        return run_tidy(headers, units[0], Path(joined.name)).returncode == 0


def check(headers: Headers, units: list[Unit]) -> list[Unit]:
    """Returns those that pass. Only a file's own run can fail it: names may clash in a batch."""
    if len(units) > 1:
        if pass_together(headers, units):
            return units
        half = len(units) // 2
        return check(headers, units[:half]) + check(headers, units[half:])
    tidy = run_tidy(headers, units[0], units[0].file)
    if tidy.returncode == 0:
        return units
    print(f"{units[0].file}:\n{tidy.stdout.decode(errors='replace')}", flush=True)
    return []


def batches(units: list[Unit]) -> list[list[Unit]]:
    """Only one target's files go together, since the names of others often clash."""
    groups: dict[object, list[Unit]] = {}
    for unit in units:
        key = (unit.target, unit.file.parent, unit.arguments) if unit.target else unit
        groups.setdefault(key, []).append(unit)
    return [
        group[start : start + BATCH]
        for group in groups.values()
        for start in range(0, len(group), BATCH)
    ]


def forget_old_passes() -> None:
    for mark in PASSES.iterdir():
        if mark.stat().st_mtime < time.time() - KEEP_SECONDS:
            mark.unlink(missing_ok=True)


def main(build: Path, files: list[Path]) -> int:
    PASSES.mkdir(parents=True, exist_ok=True)
    units = read_units(build)
    unbuilt = [file for file in files if file.resolve() not in units]
    for file in unbuilt:
        print(f"{file}: not checked, since this build leaves it out")
    built = [units[file.resolve()] for file in files if file not in unbuilt]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        marks = dict(zip(built, (PASSES / x for x in pool.map(fingerprint, built)), strict=True))
        changed = [unit for unit, mark in marks.items() if not mark.exists()]
        checker = functools.partial(check, Headers(units, Path(folder)))
        for passed in pool.map(checker, batches(changed)):
            for unit in passed:
                marks[unit].touch()
    failed = [unit for unit, mark in marks.items() if not mark.exists()]
    for unit in marks.keys() - failed:
        marks[unit].touch()
    forget_old_passes()
    counts = len(changed) - len(failed), len(built) - len(changed), len(failed)
    print("{} passed, {} unchanged, {} failed".format(*counts))
    return int(bool(failed) or (bool(unbuilt) and os.environ.get("CI") == "true"))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(word) for word in sys.argv[2:]]))
