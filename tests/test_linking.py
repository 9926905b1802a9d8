import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, HELLO, ROOT, ffmpeg


@pytest.mark.slow
def test_the_bare_agent_builds_against_a_moved_install():
    subprocess.run([ROOT / "scripts/install", "first"], check=True)
    prefix = Path("first").rename("moved here").resolve()
    shutil.copytree(ROOT / "examples/agent", "agent")
    subprocess.run(
        ["cmake", "-G", "Ninja", "-S", "agent", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}"],
        check=True,
    )
    subprocess.run(["cmake", "--build", "b"], check=True)

    bare = {
        name: value for name, value in os.environ.items() if re.match("HOME|HF_|XDG_|SSL_", name)
    }
    assert "played 2000 ms" in subprocess.check_output("b/agent", env=bare, text=True)
    assert Path("frame.ppm").stat().st_size > 512 * 512 * 3
    assert str(prefix) in subprocess.check_output(
        [prefix / "bin/embodiedhead", "info"], env=bare, text=True
    )
    assert len(Path("agent/agent.cpp").read_text().splitlines()) < 80


@pytest.mark.parametrize("alive", ["engine", "conversation", "player"])
def test_a_program_ends_cleanly_with_a_window_being_worked_out(alive):
    assert subprocess.run([BIN / "exit_mid_speech", alive], timeout=60).returncode == 0


def desktop(seconds, **variables):
    environment = (
        os.environ | {"SDL_VIDEO_DRIVER": "dummy", "SDL_AUDIO_DRIVER": "dummy"} | variables
    )
    return subprocess.check_output(
        [BIN / "desktop", "reply.wav", str(seconds)], env=environment, text=True, timeout=120
    )


def test_the_desktop_example_speaks_on_dummy_devices():
    ffmpeg("-i", HELLO, "-t", 1, "reply.wav")
    assert re.fullmatch(r"finished after (999|1000) ms\n", desktop(2))


def test_talking_over_the_desktop_example_interrupts_it():
    shutil.copy(HELLO, "reply.wav")

    Path("microphone.raw").write_bytes(bytes(100_000) + b"\x3f" * 4_000_000)  # Loud in any format.
    output = desktop(
        4,
        SDL_AUDIO_DRIVER="disk",
        SDL_AUDIO_DISK_INPUT_FILE="microphone.raw",
        SDL_AUDIO_DISK_OUTPUT_FILE="speakers.raw",
    )
    assert output.startswith("interrupted after")
