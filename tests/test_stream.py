import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import HELLO, PROGRAM, ffmpeg, refusal, run, streams_of

SMALL = ["--rate", "24000", "--size", "64"]


@pytest.fixture
def voice():
    ffmpeg("-i", HELLO, "-t", 1.5, "-ar", 24000, "-f", "s16le", "voice.pcm")
    return Path("voice.pcm").read_bytes()


def events():
    return [json.loads(line) for line in Path("events").read_text().splitlines()]


def wait_for_events(count, process):
    while not Path("events").exists() or Path("events").read_text().count("\n") < count:
        assert process.poll() is None
        time.sleep(0.02)


def test_raw_frames_come_with_their_sound(voice):
    done = run(
        "stream",
        "--speak",
        "-",
        *SMALL,
        "-o",
        "-",
        "--audio-out",
        "out.pcm",
        "--events",
        "events",
        input=voice,
    )
    started, finished = events()
    assert started["event"] == "speech_started"
    assert (finished["event"], finished["played_ms"], finished["interrupted"]) == (
        "speech_finished",
        1500,
        False,
    )
    frames = finished["frame"] + 1
    assert len(done.stdout) == frames * 64 * 64 * 3
    assert Path("out.pcm").read_bytes() == (bytes(1920 * started["frame"]) + voice).ljust(
        1920 * frames, b"\0"
    )


def test_a_recorded_microphone_is_paced_and_the_video_is_finished(voice):
    run("stream", "--listen", "voice.pcm", *SMALL, "-o", "out.mp4")
    assert streams_of("out.mp4")["video"]["nb_frames"] == "38"


def test_a_timed_interrupt_from_a_file(voice):
    Path("control").write_bytes(b'\xef\xbb\xbf{"command": "interrupt", "at": 0.6}\r\n\r\n')
    run(
        "stream",
        "--speak",
        "voice.pcm",
        "--control",
        "control",
        *SMALL,
        "-o",
        "out.ts",
        "--events",
        "events",
    )
    assert events()[1] == {
        "event": "speech_finished",
        "frame": 15,
        "played_ms": 600,
        "interrupted": True,
        "utterance": 1,
    }


def test_an_agent_drives_it_through_named_pipes(voice):
    for name in ("speak", "control"):
        os.mkfifo(name)
    inputs = ["--speak", "speak", "--control", "control"]
    process = subprocess.Popen(
        [
            PROGRAM,
            "stream",
            *inputs,
            *SMALL,
            "-o",
            "out.mkv",
            "--events",
            "events",
            "--audio-out",
            "out.pcm",
        ]
    )
    with open("speak", "wb") as speak, open("control", "w", 1) as control:
        speak.write(voice * 20)
        speak.flush()
        wait_for_events(1, process)
        print('{"command":"interrupt"}', file=control)
        wait_for_events(2, process)
        speak.write(voice)
        speak.flush()
        print('{"command":"end_speech"}', file=control)
        wait_for_events(4, process)
    assert process.wait(30) == 0
    _, first, started, second = events()
    assert first["interrupted"] and first["played_ms"] < 30000
    assert not second["interrupted"] and second["played_ms"] == 1500
    assert Path("out.pcm").read_bytes()[1920 * started["frame"] :].startswith(voice)


def test_without_control_a_pause_ends_the_utterance_and_ctrl_c_keeps_the_video(voice):
    command = [PROGRAM, "stream", "--speak", "-", *SMALL, "-o", "out.mp4", "--events", "events"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(voice)
        process.stdin.flush()
        wait_for_events(2, process)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert np.isclose(
        float(streams_of("out.mp4")["video"]["duration"]),
        float(streams_of("out.mp4")["audio"]["duration"]),
    )


def test_mistakes_get_one_line(voice):
    Path("control").write_text('{"command": "stop"}\n')
    assert "control:1" in refusal(
        "stream", "--speak", "voice.pcm", "--control", "control", "-o", "out.mp4"
    )
    assert "not raw samples" in refusal("stream", "--speak", HELLO, "-o", "out.mp4")
    assert "standard output" in refusal(
        "stream", "--speak", "voice.pcm", "-o", "-", "--events", "-"
    )
    assert not Path("out.mp4").exists()
