"""/metrics, as a real Prometheus reads it."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
from urllib.parse import urlencode

from harness import DATA_DIR, require
from serve_support import GPU, eventually, make_machine, served

PATH = f"{os.environ['PATH']}:{DATA_DIR}/prometheus/usr/bin"


def program(name):
    found = shutil.which(name, path=PATH)
    require(found, f"{name} (run scripts/install test)")
    return found


@contextlib.contextmanager
def prometheus(folder, jobs):
    """Gives a function that returns the series of a query, as their labels and value."""
    scraping = {"scrape_interval": "1s"}
    (folder / "prometheus.yml").write_text(json.dumps({"global": scraping, "scrape_configs": jobs}))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    words = [
        program("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=series",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    log = folder / "prometheus.log"

    def query(text):
        assert process.poll() is None, log.read_text()
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", f"/api/v1/query?{urlencode({'query': text})}")
            series = json.load(connection.getresponse())["data"]["result"]
        return [(each["metric"], float(each["value"][1])) for each in series]

    with log.open("w") as errors, subprocess.Popen(words, cwd=folder, stderr=errors) as process:
        try:
            eventually(lambda: "Server is ready" in log.read_text() or process.poll() is not None)
            yield query
        finally:
            process.kill()


def test_prometheus_scrapes_with_the_token(warpglass, tmp_path):
    machine = make_machine(tmp_path / "machine")
    with served(warpglass, "--sysroot", machine, "--token-file", "token") as server:
        target = {"static_configs": [{"targets": ["{}:{}".format(*server.address)]}]}
        jobs = [
            {"job_name": "ours", "authorization": {"credentials_file": "token"}, **target},
            {"job_name": "stranger", **target},
        ]
        with prometheus(tmp_path, jobs) as query:
            eventually(lambda: len(query("up")) == 2)
            assert {it["job"]: value for it, value in query("up")} == {"ours": 1, "stranger": 0}
            series = query(f'{{gpu="{GPU}"}}')
    values = {labels["__name__"].removeprefix("warpglass_gpu_"): value for labels, value in series}
    assert values["busy_ratio"] == 0.37
    assert values["power_watts"] == 212
    assert values["clock_hertz"] == 2.5e9
    assert values["memory_used_bytes"] == 3 << 30
    assert values["process_memory_bytes"] == 1 << 30
    assert "temperature_celsius" not in values, "what the card does not offer is not 0"
    processes = {(labels["pid"], labels["process"]) for labels, _ in series if "pid" in labels}
    assert processes == {("4242", '<b>"a\\\\x1b\\xff} 1#')}


def test_the_metrics_follow_prometheus_conventions(warpglass, tmp_path):
    machine = make_machine(tmp_path / "machine")
    with served(warpglass, "--sysroot", machine, "--interval", 0.1) as server:
        eventually(lambda: server.ask("/api/live").json()["count"] > 1)
        text = server.ask("/metrics").text
    assert "# TYPE warpglass_gpu_energy_joules_total counter" in text
    words = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(words, input=text, text=True, capture_output=True, check=False)
    assert (checked.returncode, checked.stderr) == (0, "")
