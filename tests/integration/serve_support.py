"""Starts `warpglass serve` on loopback, and gives it a machine and results to show."""

import contextlib
import ctypes
import http.client
import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode, urlsplit

from analyze_support import require_compilers
from harness import BUILD_DIR, TIMEOUT_SECONDS, require
from result_support import changed

GPU = "0000:03:00.0"
ODD_PROCESS = b'<b>"a\\\x1b\xff} 1#'
TICKS = 700_000  # More than a page has bars.
WITH_TICKS = f"""
CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS
  (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < {TICKS - 1}) SELECT i FROM c;
DELETE FROM commands; DELETE FROM calls; DELETE FROM ranges; DELETE FROM overheads;
INSERT INTO range_names VALUES (900, NULL, '', 'tick');
INSERT INTO ranges SELECT 1, 7, 900, 0, 100 * i, 60, 1, 0 FROM n;
UPDATE run SET wall_ns = {100 * TICKS};
"""


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        assert self.status == 200, self.text
        return json.loads(self.text)


class Served:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url, process.stderr.read()
        parts = urlsplit(self.url)
        self.address = (parts.hostname, parts.port)
        (self.token,) = parse_qs(parts.query)["token"]

    def ask(self, path, query=(), body=None, headers=(), method=None):
        """With the token, unless `headers` has another Authorization; None leaves one out."""
        headers = {"Authorization": f"Bearer {self.token}", **dict(headers)}
        with contextlib.closing(
            http.client.HTTPConnection(*self.address, timeout=TIMEOUT_SECONDS)
        ) as connection:
            connection.request(
                method or ("GET" if body is None else "POST"),
                f"{path}?{urlencode(query)}",
                body,
                {name: value for name, value in headers.items() if value is not None},
            )
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def analyze(self, source, language="opencl", target="gfx1100", **options):
        return self.ask("/api/analyze", {"language": language, "target": target, **options}, source)

    def connect(self, sent=b""):
        client = socket.create_connection(self.address, timeout=TIMEOUT_SECONDS)
        client.sendall(sent)
        return client

    def head(self, line, more=""):
        start = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
        return f"{start}{more}\r\n".encode()


def require_server():
    library = BUILD_DIR / "lib/warpglass/libwarpglass_http.so"
    require(library.exists(), "cpp-httplib (run scripts/install build)")
    require((BUILD_DIR / "web/page.js").exists(), "the page's packages (run scripts/install build)")


def require_workbench():
    require_compilers()
    create_ruleset, ask_version = 444, 1
    require(ctypes.CDLL(None).syscall(create_ruleset, None, 0, ask_version) > 0, "Landlock")


@contextlib.contextmanager
def served(warpglass, *options, env=()):
    """The server must end well, whatever it was asked."""
    require_server()
    port = [] if "--port" in options else ["--port", 0]
    with subprocess.Popen(
        [str(word) for word in (warpglass.program, "serve", *port, *options)],
        cwd=warpglass.folder,
        env={**warpglass.env, **dict(env)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Served(process)
            process.terminate()
            assert process.wait(TIMEOUT_SECONDS) == 0, process.stderr.read()
        finally:
            process.kill()


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def make_machine(root):
    """A sysroot with a Radeon that is 37% busy, draws 212 W and holds 1 GiB for process 4242."""
    card = f"sys/devices/pci0000:00/{GPU}"
    files = {
        f"{card}/vendor": "0x1002",
        f"{card}/device": "0x744c",
        f"{card}/uevent": f"DRIVER=amdgpu\nPCI_ID=1002:744C\nPCI_SLOT_NAME={GPU}",
        f"{card}/drm/card0/dev": "226:0",
        f"{card}/gpu_busy_percent": 37,
        f"{card}/mem_info_vram_used": 3 << 30,
        f"{card}/mem_info_vram_total": 24 << 30,
        f"{card}/hwmon/hwmon0/name": "amdgpu",
        f"{card}/hwmon/hwmon0/power1_average": 212_000_000,
        f"{card}/hwmon/hwmon0/freq1_input": 2_500_000_000,
        f"{card}/hwmon/hwmon0/freq1_label": "sclk",
        "proc/meminfo": "MemTotal: 1000 kB\nMemAvailable: 400 kB",
        "proc/4242/comm": os.fsdecode(ODD_PROCESS),
        "proc/4242/fdinfo/3": (
            f"drm-driver:\tamdgpu\ndrm-pdev:\t{GPU}\ndrm-client-id:\t7\n"
            "drm-memory-vram:\t1048576 KiB\ndrm-engine-gfx:\t1000 ns"
        ),
    }
    links = {
        f"{card}/driver": "../../../bus/pci/drivers/amdgpu",
        f"{card}/drm/card0/device": f"../../../{GPU}",
        "sys/class/drm/card0": f"../../devices/pci0000:00/{GPU}/drm/card0",
        "proc/4242/fd/3": "/dev/dri/renderD128",
    }
    for name in [*files, *links]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_bytes(os.fsencode(f"{text}\n"))
    for name, target in links.items():
        (root / name).symlink_to(target)
    return root


def make_results(warpglass, with_ticks=False):
    """small.wg, and ticks.wg, which has a range of 60 ns every 100 ns."""
    warpglass.command("run", "-qo", "small.wg", "--", BUILD_DIR / "bench/fake_training", 1)
    if with_ticks:
        changed(warpglass, "small.wg", "ticks.wg", WITH_TICKS)


def result_ids(server):
    return {os.path.basename(it["path"]): it["id"] for it in server.ask("/api/results").json()}
