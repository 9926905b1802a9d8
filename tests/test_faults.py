"""Signals, full disks and closed pipes leave no file that looks finished, and harm no other."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from conftest import (
    FORMAT_1,
    HELLO,
    PROGRAM,
    ROOT,
    TINY,
    ffmpeg,
    refusal,
    run,
    snapshot,
    streams_of,
    wait_until,
)

OUTPUTS = ["out.mp4", "out.csv", "out.pcm"]
RENDER = ["render", "long.wav", *TINY, "-o", "out.mp4", "--motion", "out.csv"]
STREAM = ["stream", "--speak=voice.pcm", *TINY, "--audio-out=out.pcm"]


@pytest.fixture
def before():
    ffmpeg(
        "-stream_loop",
        99,
        "-i",
        HELLO,
        "-ar",
        4000,
        "long.wav",
        "-t",
        20,
        "-f",
        "s16le",
        "voice.pcm",
    )
    for name in OUTPUTS:
        Path(name).write_text("earlier")
    return snapshot()


def stopped_while_writing(arguments, how, **options):
    with subprocess.Popen([PROGRAM, *arguments], **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or written() > 20_000)
        finally:
            process.send_signal(how)
        return process.wait()


def written():
    try:
        return sum(path.stat().st_size for path in Path().glob(".*.part"))
    except FileNotFoundError:
        return 0


def visible():
    return {name: contents for name, contents in snapshot().items() if not name.startswith(".")}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_render_leaves_nothing(before, how):
    def as_on_a_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    assert stopped_while_writing(RENDER, how, preexec_fn=as_on_a_terminal) == 130
    assert snapshot() == before


@pytest.mark.parametrize(
    "arguments", [RENDER, [*STREAM, "-o", "out.mp4"]], ids=["render", "stream"]
)
def test_kill_9_leaves_only_hidden_parts(before, arguments):
    assert stopped_while_writing(arguments, signal.SIGKILL) == -signal.SIGKILL
    assert visible() == before


def test_a_stopped_stream_keeps_what_it_has_made(before):
    assert stopped_while_writing([*STREAM, "-o", "out.mp4"], signal.SIGTERM) == 0
    assert Path("out.pcm").stat().st_size == 1280 * int(streams_of("out.mp4")["video"]["nb_frames"])


def with_room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_is_named(before):
    for arguments in [
        ["render", HELLO, *TINY, "--size=32", "-o", "out.mp4"],
        ["render", HELLO, *TINY, "--motion", "out.csv"],
        [*STREAM, "--size=32", "-o", "out.mp4"],
        ["avatar", "export", FORMAT_1 / "avatar.safetensors", "-o", "out.csv"],
        ["track", ROOT / "models/face.png", "--no-irises", "-o", "out.csv"],
    ]:
        line = refusal(*arguments, preexec_fn=with_room_for(1100))
        assert line.startswith("error: out.") and "cannot write" in line
        assert snapshot() == before


def test_a_disk_that_fills_at_the_last_byte():
    command = ["render", HELLO, *TINY, "--size=32", "-o", "out.mp4"]
    run(*command)
    whole = snapshot()
    assert "cannot write" in refusal(*command, preexec_fn=with_room_for(len(whole["out.mp4"]) - 1))
    assert snapshot() == whole


@pytest.mark.parametrize("arguments", [["info"], [*STREAM, "-o", "-"]], ids=["info", "stream"])
def test_a_closed_pipe_is_an_error(before, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PROGRAM, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "cannot write" in done.stderr
    assert snapshot() == before


def test_an_output_that_is_replaced_keeps_its_link_and_stays_private():
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    run("render", HELLO, *TINY, "--motion", "link.csv")
    assert Path("private.csv").read_text().startswith("seconds,")
    assert stat.S_IMODE(Path("private.csv").stat().st_mode) == 0o600
