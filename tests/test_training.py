import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import HELLO, PROGRAM, ffmpeg, read_motion, refusal, run


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A video of the shipped head at 29.97 frames/s, what was drawn in it, and what was tracked."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "talks").mkdir()
    run(
        "render", HELLO, "-o", folder / "drawn.mp4", "--motion", folder / "drawn.csv", "--size", 384
    )
    ffmpeg("-i", folder / "drawn.mp4", "-r", "30000/1001", folder / "talks/a.mp4")
    run("track", folder / "talks/a.mp4", "-o", folder / "talks/a.csv")
    for suffix in (".mp4", ".csv"):
        (folder / f"talks/b{suffix}").symlink_to(f"a{suffix}")
    return folder


@pytest.fixture
def recipe(tiny_encoder):
    return {
        "model": {
            "encoder": {"source": str(tiny_encoder), "layers": [0, 2], "context_frames": 2},
            "motion": {
                "blocks": 1,
                "width": 32,
                "heads": 2,
                "feed_forward": 32,
                "time_width": 16,
                "codes": [
                    {"values": ["jawOpen"], "scale": 0.1},
                    {"values": ["headYaw"], "scale": 0.02},
                ],
            },
        },
        "data": {
            "corpora": [{"folder": "talks", "passes": 2, "held_out": ["b"]}],
            "windows": [{"frames": 5}, {"frames": 25}],
        },
        "loss": {"groups": {"mouth": 1, "rotation": 1}},
        "schedule": {
            "steps": 400,
            "warm_up": 10,
            "rate": 0.003,
            "batch_tokens": 200,
            "checkpoint_every": 50,
        },
    }


def training(recipe, recordings, output):
    Path("recipe.json").write_text(json.dumps(recipe))
    return ["train", "recipe.json", "--data", str(recordings), "--threads", "1", "-o", output]


def test_track_recovers_what_was_drawn(recordings):
    drawn, tracked = read_motion(recordings / "drawn.csv"), read_motion(recordings / "talks/a.csv")
    assert abs(len(drawn) - len(tracked)) <= 1
    for value in ("jawOpen", "headYaw", "headRoll"):
        assert np.corrcoef(drawn[value][:230], tracked[value][:230])[0, 1] > 0.8, value


def test_training_learns_resumes_exactly_and_gives_a_model(recipe, recordings):
    reports = [
        json.loads(line) for line in run(*training(recipe, recordings, "whole")).stdout.splitlines()
    ]
    assert reports[-1]["validation_loss"] < 0.7 * reports[0]["validation_loss"]

    with subprocess.Popen(
        [PROGRAM, *training(recipe, recordings, "killed")], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGKILL)
    resumed = run(*training(recipe, recordings, "killed")).stdout.splitlines()
    assert 0 < len(resumed) < len(reports)
    assert (
        Path("killed/motion.safetensors").read_bytes()
        == Path("whole/motion.safetensors").read_bytes()
    )

    run("render", HELLO, "--model", "whole", "-o", "out.mp4", "--motion", "out.csv", "--size", 64)
    assert read_motion("out.csv")["jawOpen"].std() > 0.02

    recipe["schedule"]["rate"] = 0.001
    assert "different recipe" in refusal(*training(recipe, recordings, "whole"))


def test_a_misspelt_key_is_named(recipe, recordings):
    recipe["data"]["corpora"][0]["heldout"] = []
    assert 'did you mean "held_out"' in refusal(*training(recipe, recordings, "model"))
    assert not Path("model").exists()
