"""`warpglass serve`: who may ask, what a client can hold up, and which results it can name."""

import base64
import contextlib
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from result_support import changed, refusal
from serve_support import (
    eventually,
    make_machine,
    make_results,
    require_server,
    result_ids,
    served,
)

MONITOR_ROUTES = ["/", "/api/live", "/metrics"]
OWN_ROUTES = [
    "/api/devices",
    "/api/occupancy",
    "/api/analyze",
    "/api/results",
    "/api/timeline",
    "/result",
]


@pytest.fixture
def server(warpglass):
    with served(warpglass) as started:
        yield started


def listening_addresses(process):
    sockets = {os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()}
    tables = [path.read_text() for path in Path(f"/proc/{process.pid}/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    return [row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets]


def test_it_listens_on_loopback_with_a_new_token_each_time(warpglass, server):
    assert listening_addresses(server.process) == ["0100007F"]
    assert re.fullmatch("[0-9a-f]{32}", server.token)
    with served(warpglass) as other:
        assert other.token != server.token


def test_every_route_needs_the_token(server):
    near_miss = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
    for path in [*MONITOR_ROUTES, *OWN_ROUTES, "/favicon.ico"]:
        for token in [None, "", near_miss, server.token[:-1], server.token + "0"]:
            header = {"Authorization": token and f"Bearer {token}"}
            assert server.ask(path, headers=header).status == 401, (path, token)
        reply = server.ask(path, {"token": near_miss}, "x", {"Authorization": None})
        assert reply.status == 401 and server.token not in reply.text
    page = server.ask("/", {"token": server.token}, headers={"Authorization": None})
    assert page.status == 200 and "Set-Cookie" not in page.headers
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Cache-Control"] == "no-store"
    assert "script-src 'nonce-" in page.headers["Content-Security-Policy"]


def test_host_and_origin_must_be_its_own(warpglass):
    with served(warpglass, "--host-name", "Proxy.test") as server:

        def status(**headers):
            return server.ask("/metrics", headers=headers).status

        for host in ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000", "proxy.test"]:
            assert status(Host=host) == 200, host
        for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:1", "192.0.2.1"]:
            assert status(Host=host) == 403, host
        assert status(Host="localhost:8000", Origin="http://localhost:8000") == 200
        for origin in ["http://localhost:8001", "http://other.test", "null"]:
            assert status(Host="localhost:8000", Origin=origin) == 403, origin
        with server.connect(f"GET /metrics?token={server.token} HTTP/1.0\r\n\r\n".encode()) as bare:
            assert b" 403 " in bare.recv(100)
        asked_first = server.ask("/api/analyze", method="OPTIONS")
        assert asked_first.status == 405
        assert not [name for name in asked_first.headers if name.startswith("Access-Control")]


def test_another_address_offers_only_the_monitor(warpglass):
    with served(warpglass, "--listen", "127.0.0.2") as server:
        assert listening_addresses(server.process) == ["0200007F"]
        assert [server.ask(path).status for path in MONITOR_ROUTES] == [200] * 3
        assert server.ask("/metrics", headers={"Authorization": None}).status == 401
        assert server.ask("/metrics", headers={"Host": socket.gethostname()}).status == 200
        assert server.ask("/metrics", headers={"Host": "other.test"}).status == 403
        for path in OWN_ROUTES:
            for reply in (server.ask(path), server.ask(path, body="x")):
                assert reply.status == 404 and "only the monitor" in reply.text, path
    assert "only the monitor" in refusal(warpglass, "serve", "--listen", "127.0.0.2", ".")


def test_a_token_file_is_private_and_outlasts_a_restart(warpglass, tmp_path):
    file = tmp_path / "token"
    with served(warpglass, "--token-file", file) as first:
        assert first.ask("/metrics").status == 200
    assert (file.read_text(), file.stat().st_mode & 0o777) == (f"{first.token}\n", 0o600)
    with served(warpglass, "--token-file", file, "--port", first.address[1]) as second:
        assert second.url == first.url
    file.chmod(0o644)
    assert "every user may read" in refusal(warpglass, "serve", "--token-file", file)
    file.chmod(0o600)
    file.write_text("\n")
    assert "holds no token" in refusal(warpglass, "serve", "--token-file", file)


def test_a_busy_port_is_refused_and_not_shared(warpglass, server):
    port = server.address[1]
    assert f"port {port} of 127.0.0.1 is in use" in refusal(warpglass, "serve", "--port", port)
    assert server.ask("/metrics").status == 200


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--port 65536", "--port cannot be"),
        ("--listen nowhere", "no IP address"),
        ("--interval 0", "--interval cannot be"),
        ("--compile-seconds 0", "--compile-seconds"),
        ("--compile-memory 1K", "--compile-memory cannot be"),
        ("--port 0 --sysroot missing", "missing"),
        ("--port 0 missing.wg", "cannot open missing.wg"),
    ],
)
def test_bad_options_name_their_cause(warpglass, words, cause):
    require_server()
    assert cause in refusal(warpglass, "serve", *words.split())


def test_only_serve_loads_the_http_library(warpglass):
    assert not re.search("httplib|libssl", warpglass.plain("ldd", warpglass.program).stdout)


def test_malformed_requests_cost_only_themselves(server):
    for sent in [
        b"\x16\x03\x01\x00\xff\r\n\r\n",
        b"GET /" + b"a" * 100_000,
        b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 20_000,
        server.head("GET /", "Range: bytes=" + "0-," * 2700 + "x\r\n"),
        server.head("POST /api/analyze", "Transfer-Encoding: chunked\r\n") + b"ffffffff\r\n",
        server.head("POST /api/analyze", "Content-Length: -1\r\n"),
    ]:
        with server.connect(sent) as client:
            assert re.match(rb"HTTP/1.1 4|$", client.recv(100)), sent[:40]
    assert server.ask("/metrics").status == 200


def test_stalled_clients_hold_up_nobody(warpglass):
    make_results(warpglass)
    changed(warpglass, "small.wg", "long.wg", "UPDATE run SET host = hex(randomblob(7e6))")
    with served(warpglass, "--interval", 0.1) as server, contextlib.ExitStack() as stalled:
        long = result_ids(server)["long.wg"]
        whole = server.ask("/result", {"id": long}).text
        assert len(whole) > 8e6, "more than the sockets hold"
        reader = stalled.enter_context(server.connect(server.head(f"GET /result?id={long}")))
        assert reader.recv(12) == b"HTTP/1.1 200"
        # More than it has room for. The newest are still held when it answers.
        idle = [stalled.enter_context(server.connect(b"GET / HT")) for _ in range(200)]
        count = server.ask("/api/live").json()["count"]
        idle[-1].sendall(server.head("GET /")[8:])
        assert idle[-1].recv(12) == b"HTTP/1.1 200"
        eventually(lambda: server.ask("/api/live").json()["count"] > count + 1)
        assert reader.makefile("rb").read().decode().endswith(whole)


def test_requests_leave_nothing_behind(warpglass, server):
    def held_after(requests):
        for _ in range(requests):
            for path in [*MONITOR_ROUTES, "/api/results", "/missing"]:
                server.ask(path)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    before = held_after(30)
    assert held_after(200) - before < 4096  # In KiB; the answers come to over 30 MB.

    def descriptors():
        server.ask("/missing")
        return len(os.listdir(f"/proc/{server.process.pid}/fd"))

    eventually(lambda: descriptors() < 12)


def test_a_page_gets_only_the_samples_that_it_lacks(warpglass, tmp_path):
    machine = make_machine(tmp_path / "machine")
    with served(warpglass, "--sysroot", machine, "--interval", 0.1) as server:
        eventually(lambda: server.ask("/api/live").json()["count"] > 3)
        for seen, skipped in [(0, 0), (2, 2), (10**9, 0)]:
            live = server.ask("/api/live", {"seen": seen}).json()
            assert len(live["samples"]) == live["count"] - skipped
            assert live["samples"][-1]["unix_ms"] == live["latest"]["unix_ms"]
        (device,) = live["latest"]["devices"]
        assert (device["busy_percent"], device["processes"][0]["pid"]) == (37, 4242)


def test_requests_name_only_the_results_that_are_served(warpglass, tmp_path):
    make_results(warpglass)
    result = (tmp_path / "small.wg").read_bytes()
    for name in ["shown/a.wg", "shown/b.wg", "shown/deeper/c.wg", "shown/d.txt", "named.db"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(result)
    (tmp_path / "shown/link.wg").symlink_to(tmp_path / "small.wg")
    os.mkfifo(tmp_path / "shown/pipe.wg")
    (tmp_path / "shown/--damaged.wg").write_text("no database")
    with served(warpglass) as other:
        elsewhere = result_ids(other)["small.wg"]
    with served(warpglass, "shown", "named.db") as server:
        ids = result_ids(server)
        assert set(ids) == {"a.wg", "b.wg", "--damaged.wg", "named.db"}
        for name in [elsewhere, "", "a.wg", "../small.wg", tmp_path / "small.wg"]:
            assert server.ask("/result", {"id": name}).status == 404, name
        assert server.ask("/../small.wg").status == 404
        both = server.ask("/result", {"id": f"{ids['a.wg']},{ids['b.wg']}"})
        assert "<title>a.wg and 1 more" in both.text
        damaged = server.ask("/result", {"id": ids["--damaged.wg"]})
        assert damaged.status == 422 and "--damaged.wg" in damaged.text
        (tmp_path / "shown/a.wg").rename(tmp_path / "shown/new.wg")
        assert server.ask("/result", {"id": ids["a.wg"]}).status == 404
        assert "new.wg" in result_ids(server)


def test_a_stretch_of_the_timeline_has_each_event_that_touches_it(warpglass):
    make_results(warpglass, with_ticks=True)
    with served(warpglass) as server:
        ticks = result_ids(server)["ticks.wg"]
        parts = server.ask("/api/timeline", {"id": ticks, "from": 1_000_060, "to": 1_100_000}).text
        packed = base64.b64decode(re.search('id="tracks">(.*?)<', parts)[1])
        tracks = json.loads(subprocess.check_output(["zstd", "-d"], input=packed))
        assert (tracks["grain_ns"], [track["bars"] for track in tracks["tracks"]]) == (0, [1001])
        refused = server.ask("/api/timeline", {"id": ticks, "from": "-1", "to": 5})
        assert refused.status == 422 and "whole number" in refused.text
