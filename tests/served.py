"""What the tests of `serve` share."""

from contextlib import contextmanager
from pathlib import Path

import httpx
from conftest import HELLO, PATIENCE, PROGRAM, ffmpeg, wait_until
from prometheus_client.parser import text_string_to_metric_families
from serving import Frame, parse, started

HOSTILE_NAME = "<img src=x onerror=alert(1)>.wav"


@contextmanager
def serve(*arguments, size=96, conversations=2, **options):
    """A stated number of conversations keeps a busy machine from counting as full."""
    fixed = ["--port", 0, "--size", size, "--conversations", conversations]
    with started(PROGRAM, "serve", *fixed, *arguments, **options) as server:
        yield server


def voice(seconds, rate=16000):
    return ffmpeg("-stream_loop", -1, "-i", HELLO, "-t", seconds, "-ar", rate, "-f", "s16le", "-")


def request(server, path, body=None, **options):
    method = "GET" if body is None else "POST"
    url = server.url + path
    return httpx.request(method, url, content=body, timeout=PATIENCE, trust_env=False, **options)


def metrics(server, **options):
    families = text_string_to_metric_families(request(server, "metrics", **options).text)
    return {
        " ".join([sample.name.removeprefix("embodiedhead_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def wait_for_room(server):
    wait_until(lambda: metrics(server)["fullness"] == 0)


def read_until(head, name):
    """The frames before the next event of that name, and the event."""
    frames = []
    while isinstance(item := parse(head.recv(PATIENCE)), Frame) or item["event"] != name:
        frames += [item] if isinstance(item, Frame) else []
        assert len(frames) < 25 * PATIENCE
    return frames, item


def read_frames(head, count):
    frames = []
    while len(frames) < count:
        frames += [item] if isinstance(item := parse(head.recv(PATIENCE)), Frame) else []
    return frames


def usage(server):
    """Resident megabytes, threads and descriptors."""
    folder = Path(f"/proc/{server.process.pid}")
    kilobytes = int((folder / "status").read_text().split("VmRSS:")[1].split()[0])
    return kilobytes / 1024, *(len(list((folder / part).iterdir())) for part in ("task", "fd"))
