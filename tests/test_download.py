"""The encoder's download, from mock hubs on loopback."""

import hashlib
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import FORMAT_1, HELLO, PATIENCE, PROGRAM, wait_until

ENCODER = FORMAT_1 / "encoder"
FILES = ["config.json", "model.safetensors", "preprocessor_config.json"]


class Handler(BaseHTTPRequestHandler):
    """Each of the server's `faults` is a status, a way to go wrong, or something to wait for."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"], time.monotonic()))
        name = self.path.rsplit("/", 1)[1]
        body = (ENCODER / name).read_bytes()
        fault = server.faults.pop(0) if server.faults else None
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Location", f"{server.elsewhere}/elsewhere/{name}")
        self.send_header("Retry-After", "2" if fault == 429 else "0")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if callable(fault):
            fault(PATIENCE)
        self.wfile.write({"dropped": body[:10], "corrupt": body[::-1]}.get(fault, body))


@contextmanager
def mock_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.elsewhere = [], [], ""
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub():
    model = json.loads((FORMAT_1 / "model.json").read_text())
    hashes = {name: hashlib.sha256((ENCODER / name).read_bytes()).hexdigest() for name in FILES}
    model["encoder"] |= {"source": "some/one", "sha256": hashes}
    Path("model.json").write_text(json.dumps(model))
    Path("motion.safetensors").symlink_to(FORMAT_1 / "motion.safetensors")
    with mock_hub() as server:
        yield server


def start(hub, prefix=(), **variables):
    environment = {name: value for name, value in os.environ.items() if "HF_" not in name}
    environment |= {"HF_HOME": "home", "HF_ENDPOINT": hub.url + "/", "no_proxy": "*"} | variables
    command = [*prefix, PROGRAM, "render", HELLO, "--model=.", "--motion=out.csv"]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def error_of(process):
    said = process.communicate(timeout=PATIENCE)[1]
    return said if process.returncode != 0 else None


def load(hub, **variables):
    return error_of(start(hub, **variables))


def cached():
    return sorted(path.name for path in Path("home/embodiedhead").rglob("*") if path.is_file())


def test_it_rides_out_faults_and_downloads_only_once(hub):
    hub.faults += ["dropped", 503, 302, None, 429]
    assert load(hub) is None
    paths, _, times = zip(*hub.requests, strict=True)
    assert paths[0] == "/some/one/resolve/main/config.json"
    assert times[5] - times[4] >= 2
    assert cached() == FILES
    hub.requests.clear()
    assert load(hub) is None
    assert hub.requests == []


@pytest.mark.parametrize(
    ("faults", "cause"),
    [(["corrupt"], "SHA-256"), ([404], "HTTP 404"), ([401], "HF_TOKEN"), ([500] * 3, "HTTP 500")],
)
def test_a_bad_download_is_not_kept(hub, faults, cause):
    hub.faults += faults
    assert cause in load(hub)
    assert cached() == []


def test_offline_means_offline(hub):
    assert "HF_HUB_OFFLINE" in load(hub, HF_HUB_OFFLINE="1")
    assert hub.requests == []


def test_a_token_goes_to_the_hub_alone(hub):
    with mock_hub() as storage:
        hub.elsewhere = storage.url
        hub.faults += [302] * 3
        assert load(hub, HF_TOKEN="secret") is None
    assert [token for _, token, _ in hub.requests] == ["Bearer secret"] * 3
    assert [token for _, token, _ in storage.requests] == [None] * 3


def test_an_expired_login_does_not_stop_a_public_download(hub):
    Path("home").mkdir()
    Path("home/token").write_text("expired\n")
    hub.faults.append(401)
    assert load(hub) is None
    assert [token for _, token, _ in hub.requests[:2]] == ["Bearer expired", None]


def test_two_first_runs_at_once(hub):
    hub.faults += [threading.Barrier(2).wait] * 2
    assert [error_of(process) for process in [start(hub), start(hub)]] == [None, None]
    assert cached() == FILES


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_download_is_begun_again(hub, how):
    released = threading.Event()
    hub.faults += [None, released.wait]
    process = start(hub)
    wait_until(lambda: len(hub.requests) == 2)
    process.send_signal(how)
    assert error_of(process) is not None
    released.set()
    assert [name for name in cached() if not name.endswith(".part")] == ["config.json"]
    assert load(hub) is None


def test_a_read_only_cache_is_used_if_it_is_full_and_named_if_not(hub):
    def freeze(mode):
        for path in [Path("home"), *Path("home").rglob("*")]:
            path.chmod(mode)

    # Root would write all the same.
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    Path("home").mkdir()
    freeze(0o555)
    assert "Permission denied; set HF_HOME" in error_of(start(hub, as_anyone))
    freeze(0o755)
    assert load(hub) is None
    freeze(0o555)
    assert error_of(start(hub, as_anyone)) is None
    freeze(0o755)
