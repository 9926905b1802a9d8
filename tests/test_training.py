import json
import shutil
import signal
import subprocess
from pathlib import Path

import export_perceptual
import numpy as np
import pytest
import torch
from conftest import (
    FORMAT_1,
    HELLO,
    PROGRAM,
    ROOT,
    SHIPPED,
    ffmpeg,
    read_motion,
    refusal,
    run,
    script,
)
from safetensors.torch import load_file, save_file


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A video of the shipped head at 29.97 frames/s, what was drawn in it, and what was tracked."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "talks").mkdir()
    run(
        "render", HELLO, "-o", folder / "drawn.mp4", "--motion", folder / "drawn.csv", "--size", 384
    )
    ffmpeg("-i", folder / "drawn.mp4", "-r", "30000/1001", folder / "talks/a.mp4")
    (folder / "face.safetensors").symlink_to(SHIPPED / "avatar.safetensors")
    pictures = ["--pictures", folder / "face.safetensors", "--picture-size", 64]
    run("track", folder / "talks/a.mp4", "-o", folder / "talks/a.csv", *pictures)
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


@pytest.mark.slow
def test_track_recovers_what_was_drawn(recordings):
    drawn, tracked = read_motion(recordings / "drawn.csv"), read_motion(recordings / "talks/a.csv")
    assert abs(len(drawn) - len(tracked)) <= 1
    for value in ("jawOpen", "headYaw", "headRoll"):
        assert np.corrcoef(drawn[value][:230], tracked[value][:230])[0, 1] > 0.8, value


@pytest.mark.slow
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


def extend(**changes):
    """The arguments that train on from the model `first`, with these changes to its recipe."""
    Path("more.json").write_text(json.dumps({"extends": "recipe.json", **changes}))
    return ["train", "more.json", "--start", "first", "--threads", 1, "-o", "more"]


def last_line(done):
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture
def first(recipe, recordings):
    recipe["model"]["motion"] |= {"heads": 6, "width": 36}
    recipe["schedule"] |= {"steps": 60, "checkpoint_every": 60}
    return last_line(run(*training(recipe, recordings, "first")))


@pytest.mark.slow
def test_every_addition_trains_on_from_a_start_and_renders(first, recordings):
    additions = {"far_history": [120, 60], "clip_attention": True, "latents": 8}
    dropout = {"audio": 0.1, "reference": 0.15, "history": 0.4, "latents": 0.1}
    sparse = {"nearest_frames": 4, "regions": True}
    for model in ({"motion": additions}, {"motion": sparse, "listens_by_loudness": True}):
        more = extend(model=model, loss={"dropout": dropout})
        report = last_line(run(*more, "--data", recordings))
        assert report["validation_loss"] < first["validation_loss"]
        run("render", HELLO, "--model", "more", "--motion", "out.csv", "--expressiveness", 1.2)
        assert read_motion("out.csv")["jawOpen"].std() > 0.01
        refused = script(
            "export_torchscript.py", "--model=more", "--stages=motion", "-o", "ts", check=False
        )
        assert "cannot be exported" in refused.stderr
        shutil.rmtree("more")


def test_a_student_comes_nearer_to_its_teacher(first, recordings):
    def distance(steps):
        shutil.rmtree("more", ignore_errors=True)
        more = extend(loss={"student_steps": 1}, schedule={"steps": steps, "rate": 0.001})
        return last_line(run(*more, "--data", recordings))["validation_loss"]

    assert distance(60) < 0.7 * distance(1)


def test_scores_are_printed_for_each_number_of_steps(first, recordings):
    done = run(*extend(schedule={"steps": 1}), "--data", recordings, "--score", "1,4")
    lines = [json.loads(line) for line in done.stdout.splitlines()[-2:]]
    assert [line["steps"] for line in lines] == [1, 4]
    moving = lines[1]["corpora"]["talks"]
    assert moving["seconds"] >= 9 and 0 < moving["beat_alignment"] <= 1
    assert 1 < moving["sid"] <= np.log2(10)


@pytest.mark.slow
def test_stage_two_moves_the_lips_toward_the_pictures(first, recordings):
    words = [f"{clip},{i / 2},{i / 2 + 0.5},word{i}\n" for clip in "ab" for i in range(16)]
    Path("words.csv").write_text("clip,start,end,word\n" + "".join(words))
    for clip in "ab":
        Path(f"{clip}.safetensors").symlink_to(recordings / "talks/a.safetensors")
    reader = script(
        "train_lip_reader.py", "words.csv", ".", "-o", recordings / "reader.pt", "--epochs=40"
    )
    assert json.loads(reader.stdout)["accuracy"] > 0.5

    torch.manual_seed(0)
    save_file(export_perceptual.Distance().state_dict(), "resnet.safetensors")
    script("export_perceptual.py", "resnet.safetensors", "-o", recordings / "perceptual.pt")

    pictures = {
        "avatar": "face.safetensors",
        "perceptual": "perceptual.pt",
        "lip_reader": "reader.pt",
    }
    loss = {"pictures": pictures | {"flow_weight": 0, "frames": 3}}
    # The pictures are all that it learns from, and its start leaves the jaw nearly shut.
    weights = load_file("first/motion.safetensors")
    weights["output.bias"][0] -= 1.5
    save_file(weights, "first/motion.safetensors")
    run(*extend(loss=loss, schedule={"steps": 60, "rate": 0.01}), "--data", recordings)
    jaws = {}
    for model in ("first", "more"):
        run("render", HELLO, "--model", model, "--motion", f"{model}.csv")
        jaws[model] = read_motion(f"{model}.csv")["jawOpen"].mean()
    # This model has only the jaw to part the lips with.
    drawn = read_motion(recordings / "drawn.csv")
    wanted = (drawn["jawOpen"] - drawn["mouthClose"]).mean()
    assert abs(jaws["more"] - wanted) < 0.6 * abs(jaws["first"] - wanted)
    tuned, face = (
        load_file(path) for path in ("more/tuned.safetensors", SHIPPED / "avatar.safetensors")
    )
    assert any(not tuned[name].equal(face[name]) for name in face)


@pytest.mark.slow
def test_the_shipped_recipes_train_from_phones_and_score_the_lips(recordings):
    """Only the data, the encoder and the number of steps are stand-ins."""
    for folder in ("speech", "grid", "voices", "talkers", "listener-motion"):
        Path(folder).mkdir()
    sounds = ["p", "aa", "t", "uw", "iy", "sil"]
    phones = "".join(f"{i / 8} {(i + 1) / 8} {sounds[i % 6]}\n" for i in range(72))
    for name in ("speech/a", "speech/32-a", "grid/a", "grid/bbaf", "voices/a", "talkers/a"):
        Path(f"{name}.wav").symlink_to(HELLO)
        Path(f"{name}.csv").symlink_to(recordings / "drawn.csv")
        Path(f"{name}.lab").write_text(phones)
    moves = "".join(f"{i / 30},{np.sin(i / 9) / 9},0,0,0,0,{int(i == 50)}\n" for i in range(300))
    for clip in ("accept", "neutral"):
        header = "seconds,head_x,head_y,head_z,eye_x,eye_y,blink\n"
        Path(f"listener-motion/{clip}.csv").write_text(header + moves)
    Path("meetings.csv").write_text("event,start,end\nnod,1,1.4\nspeech,0,9\n")

    for name, start in (("recipe", []), ("tuning", ["--start=recipe"])):
        changes = {"model": {"encoder": {"layers": [1]}}, "schedule": {"steps": 10, "warm_up": 1}}
        changes["extends"] = str(ROOT / f"models/{name}.json")
        Path("few.json").write_text(json.dumps(changes))
        options = ["--encoder", FORMAT_1 / "encoder", "--score=1", "--threads=1", *start]
        scores = last_line(run("train", "few.json", *options, "-o", name))["corpora"]
    assert list(scores) == ["speech", "grid", "rough speech", "talkers"]
    # The phones have nothing to do with the sound, so only chance can tell them apart.
    assert scores["speech"]["seconds"] >= 9
    assert 0.1 < scores["speech"]["closure_auc"] < 0.9
    assert abs(scores["speech"]["gap_correlation"]) < 0.7


def test_an_extended_recipe_finds_the_encoder_beside_itself(recordings):
    brief = {"extends": str(FORMAT_1 / "recipe.json"), "schedule": {"steps": 6}}
    Path("more.json").write_text(json.dumps(brief))
    run("train", "more.json", "--data", recordings, "--threads=1", "-o", "more")
    source = json.loads(Path("more/model.json").read_text())["encoder"]["source"]
    assert Path("more", source).samefile(FORMAT_1 / "encoder")


def test_a_recipe_that_extends_itself_is_refused():
    Path("loop.json").write_text('{"extends": "loop.json"}')
    assert "lead back" in refusal("train", "loop.json", "-o", "model")
