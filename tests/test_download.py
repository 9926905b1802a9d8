"""The encoder's download, from a mock hub on loopback."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from conftest import BIN
from safetensors.torch import save_file


@pytest.fixture
def hub(tiny_encoder):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            name = self.path.rsplit("/", 1)[1]
            body = (tiny_encoder / name).read_bytes()
            fault = server.faults.pop(0) if server.faults else None
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Location", f"/elsewhere/{name}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"dropped": body[:10], "corrupt": body[::-1]}.get(fault, body))

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.faults = [], []
    hashes = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in tiny_encoder.iterdir()
    }
    Path("model.json").write_text(
        json.dumps({"encoder": {"source": "some/one", "sha256": hashes, "layers": [1]}})
    )
    save_file({"samples": torch.zeros(1, 800)}, "in")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def load(hub, **variables):
    """The error, if any."""
    environment = os.environ | {
        "HF_HOME": "home",
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "no_proxy": "*",
    }
    command = [BIN / "run_stage", "encoder", ".", "in", "out"]
    return subprocess.run(
        command, env=environment | variables, capture_output=True, text=True
    ).stderr


def cached():
    return sorted(path.name for path in Path("home").rglob("*") if path.is_file())


def test_it_rides_out_faults_and_downloads_only_once(hub):
    hub.faults += ["dropped", 302, None, 429]
    assert load(hub) == ""
    assert hub.requests[0] == "/some/one/resolve/main/config.json"
    assert cached() == ["config.json", "model.safetensors", "preprocessor_config.json"]
    hub.requests.clear()
    assert load(hub) == ""
    assert hub.requests == []


@pytest.mark.parametrize(("fault", "cause"), [("corrupt", "SHA-256"), (404, "HTTP 404")])
def test_a_bad_download_is_not_kept(hub, fault, cause):
    hub.faults.append(fault)
    assert cause in load(hub)
    assert cached() == []


def test_offline_means_offline(hub):
    assert "HF_HUB_OFFLINE" in load(hub, HF_HUB_OFFLINE="1")
    assert hub.requests == []
