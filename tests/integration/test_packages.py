"""The tarball and the .deb, unpacked outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD_DIR, Warpglass, require

AS_A_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="warpglass packages ") as name:
        Path(name).chmod(0o777)
        yield Path(name)


def pack(kind, folder):
    output("cpack", "--config", BUILD_DIR / "CPackConfig.cmake", "-G", kind, "-B", folder / "made")
    (package,) = (folder / "made").glob("warpglass*")
    return package


def check_the_main_job(prefix, folder, env):
    shutil.copy(BUILD_DIR / "examples/opencl/saxpy", folder)
    own = {
        "HOME": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "POCL_CACHE_DIR": str(folder / "pocl"),
    }
    user = Warpglass(folder, {**env, **own, "WARPGLASS_CACHE_DIR": str(folder / "ours")})
    run = ["run", "-o", "saxpy.wg", "--", "./saxpy", "--size", 1000, "--repeat", 1]
    assert (
        "y[i] = a * x[i] + y[i];" in user.plain(*AS_A_USER, prefix / "bin/warpglass", *run).stderr
    )
    assert user.report("saxpy.wg")["kernels"][0]["counts"]["global_store_bytes"] == 4000
    for part in (
        "include/warpglass",
        "lib/cmake/Warpglass/WarpglassConfig.cmake",
        "share/doc/warpglass/NOTICE",
        "share/doc/warpglass/licenses/LGPL-3",
        "share/man/man1/warpglass.1",
        "share/bash-completion/completions/warpglass",
    ):
        assert (prefix / part).exists(), part
    for page in (prefix / "share/doc/warpglass").rglob("*.md"):
        links = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == [], page
    built = {path.name for path in (BUILD_DIR / "lib/warpglass").iterdir()}
    assert built <= {path.name for path in (prefix / "lib/warpglass").iterdir()}


def test_the_tarball_runs_where_it_is_unpacked(warpglass, folder):
    output("tar", "xf", pack("TGZ", folder), "-C", folder)
    (prefix,) = folder.glob("warpglass-*")
    check_the_main_job(prefix, folder, warpglass.env)
    libraries = output("ldd", prefix / "bin/warpglass").splitlines()
    assert [str(prefix) in line for line in libraries if "libyaml-cpp" in line] == [True]


def test_the_deb_names_its_libraries(warpglass, folder):
    require(shutil.which("dpkg-shlibdeps"), "dpkg-dev")
    package = pack("DEB", folder)
    assert "libyaml-cpp" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, folder / "root")
    assert not list(folder.glob("root/usr/lib/warpglass/libyaml-cpp*"))
    check_the_main_job(folder / "root/usr", folder, warpglass.env)


def test_the_man_page_has_every_option(warpglass):
    require(shutil.which("groff"), "groff")
    (warpglass.folder / "page.1").write_text(warpglass.command("generate", "man").stdout)
    shown = warpglass.plain("groff", "-man", "-ww", "-Tascii", "-P-cbou", "page.1")
    assert shown.stderr == ""
    options = [
        word for word in warpglass.command("run", "--help").stdout.split() if word.startswith("--")
    ]
    assert len(options) > 20
    assert [word for word in options if word.strip(",.;") not in shown.stdout] == []
    assert "--render" not in shown.stdout
