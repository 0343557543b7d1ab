"""How soon `warpglass serve` answers, and what it holds while it does."""

import http.client
import json
import re
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from exports import EVENTS_IN_STEP
from support import machine
from support.setup import Command, Failure, Setup, run
from support.table import Row, Table

KERNEL = "kernel void f(global float* a) { a[get_global_id(0)] = sqrt(a[0]); }"
EVENTS = (1_000_000, 10_000_000)
STALLED_CLIENTS = 100


class Server:
    def __init__(self, url: str, pid: int, rounds: int) -> None:
        parts = urlsplit(url)
        self.address = ("127.0.0.1", parts.port or 0)
        self._token, self._pid, self._rounds = parts.query, pid, rounds

    def ask(self, path: str, body: str | None = None) -> bytes:
        with closing(http.client.HTTPConnection(*self.address)) as connection:
            connection.request("POST" if body else "GET", f"{path}&{self._token}", body)
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise Failure(f"{path}: {response.read().decode()}")
            return response.read()

    def row(self, title: str, path: str, body: str | None = None) -> Row:
        times = []
        for _ in range(self._rounds):
            start = time.monotonic()
            self.ask(path, body)
            times.append(time.monotonic() - start)
        resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self._pid}/status").read_text())
        return {
            "Request": title,
            "Answer (ms)": 1000 * median(times),
            "Server's memory after it (MB)": int(resident[0]) * 1024 / 1e6,
        }


def _rows(server: Server) -> list[Row]:
    rows = [
        server.row("/metrics", "/metrics?"),
        server.row("Occupancy", "/api/occupancy?device=h100&group=256&registers=48"),
    ]
    for target in ("sm_90", "gfx1100", "a770"):
        path = f"/api/analyze?language=opencl&target={target}"
        rows.append(server.row(f"A short OpenCL kernel for {target}", path, KERNEL))
    ids = {Path(it["path"]).stem: it["id"] for it in json.loads(server.ask("/api/results?"))}
    for events in EVENTS:
        result = f"id={ids[str(events)]}"
        rows.append(server.row(f"The page of {events:,} events", f"/result?{result}"))
        stretch = f"/api/timeline?{result}&from=100000000&to=101000000"
        rows.append(server.row("A millisecond of its timeline", stretch))
    with ExitStack() as stalled:
        for _ in range(STALLED_CLIENTS):
            stalled.enter_context(socket.create_connection(server.address)).sendall(b"GET /")
        rows.append(server.row(f"/metrics, beside {STALLED_CLIENTS} stalled clients", "/metrics?"))
    return rows


def measure(setup: Setup) -> Table:
    warpglass, training = setup.built("bin/warpglass"), setup.built("bench/fake_training")
    setup.built("lib/warpglass/libwarpglass_http.so")
    for events in EVENTS:
        steps = str(-(-events // EVENTS_IN_STEP))
        run([warpglass, "run", "-qo", setup.scratch / f"{events}.wg", "--", training, steps])
    words: Command = [warpglass, "serve", "--port", "0", setup.scratch]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            rows = _rows(Server(url, process.pid, setup.rounds or 5))
        finally:
            process.terminate()
    return Table("Requests to `warpglass serve`", machine.cpu_name(), rows)
