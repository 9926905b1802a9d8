"""What each released format version stored still opens, and still means the same."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import FORMAT_1, HELLO, frames_of, refusal, run, run_stage
from safetensors import safe_open
from safetensors.torch import load_file


def test_an_avatar_of_format_1_is_drawn_as_it_was():
    """A red, a green and a blue dot, of which the last drops 5 cm with the jaw."""
    motion = np.zeros((3, 60))
    motion[1, 17], motion[2, 54] = 1, np.pi / 2
    np.save("motion.npy", motion)
    face = ["--avatar", FORMAT_1 / "avatar.safetensors", "--background=photo", "--size=200"]
    run("render", "--from-motion=motion.npy", *face, "-o", "out.mp4")
    frames = frames_of("out.mp4").astype(int)
    assert np.allclose(frames[:, 190, 10], [0x40, 0x40, 0x80], atol=4)
    places = [[(50, 50), (50, 150), (125, 100)], [(50, 50), (50, 150), (175, 100)]]
    places.append([(150, 50), (50, 50), (100, 125)])
    for frame, dots in zip(frames, places, strict=True):
        assert np.allclose([frame[dot] for dot in dots], 255 * np.eye(3), atol=12)


@pytest.mark.parametrize("stage", ["encoder", "motion"])
def test_a_model_of_format_1_answers_as_it_did(stage):
    answers = load_file(FORMAT_1 / "answers.safetensors")
    assert run_stage(stage, FORMAT_1, answers).allclose(answers[stage], atol=1e-4)


@pytest.fixture
def training():
    Path("talks").mkdir()
    shutil.copy(HELLO, "talks/a.wav")
    run("render", HELLO, "--model", FORMAT_1, "--motion", "talks/a.csv")
    return ["train", FORMAT_1 / "recipe.json", "--data=.", "--threads=1", "-o", "model"]


def windows_trained():
    with safe_open("model/checkpoint.safetensors", "pt") as file:
        return [
            window["frames"] for window in json.loads(file.metadata()["recipe"])["data"]["windows"]
        ]


def test_a_checkpoint_of_format_1_resumes_with_its_own_windows(training):
    Path("model").mkdir()
    shutil.copy(FORMAT_1 / "checkpoint.safetensors", "model")
    assert [json.loads(line)["step"] for line in run(*training).stdout.splitlines()] == [400]
    assert windows_trained() == [100]


def test_a_new_run_learns_the_windows_that_are_served_from_the_sound_as_it_now_is(training):
    Path("talks/._a.csv").write_bytes(bytes(100))
    Path("talks/a.TextGrid").write_text("not sound")
    Path("short.json").write_text(
        json.dumps({"extends": str(training[1]), "schedule": {"steps": 1}})
    )
    training[1:2] = ["short.json", "--encoder", FORMAT_1 / "encoder"]
    run(*training)
    assert windows_trained() == [3, 5, 12, 25, 50, 100]

    Path("talks/a.wav").write_bytes(b"?" * HELLO.stat().st_size)
    assert "a.wav: not a sound file" in refusal(*training)
