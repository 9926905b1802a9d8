import json
import os
from pathlib import Path

import numpy as np
import pytest
import reference_metrics as reference
import torch
from conftest import ROOT, ffmpeg, psnr, refusal, run, script
from scipy import ndimage
from scipy.io import wavfile

FRAMES = 300
GROUPS = {"exp": (slice(0, 50), 40), "jaw": (slice(50, 53), 10), "head": (slice(53, 56), 10)}
NAMES = ["talk_sub_video_1_speaker1", "talk_sub_video_1_speaker2"]
# The first speaker's voice fills frames 3 to 144 and the second's 153 to 294. A turn begins three
# frames before its voice, and ends five after.
SPEAKING = [np.arange(FRAMES) < 150, np.arange(FRAMES) >= 150]


def wander(random):
    motion = ndimage.gaussian_filter1d(random.normal(size=(FRAMES, 56)), 1, axis=0)
    return (motion * ([2] * 50 + [0.06] * 3 + [0.2] * 3)).astype("f4")


def write_conversation(folder, stem, random):
    """Returns each speaker's motion and shape."""
    voices = np.zeros((2, FRAMES, 640), "f4")
    voices[0, 3:145], voices[1, 153:295] = random.normal(0, 0.1, (2, 142, 640))
    voices *= random.uniform(0.3, 1, (2, FRAMES, 1)).astype("f4")
    people = []
    for side in (0, 1):
        motion, shape = wander(random), random.normal(size=(FRAMES, 100)).astype("f4")
        name = folder / f"{stem}_speaker{side + 1}"
        wavfile.write(f"{name}.wav", 16000, (voices[side] + 0.1 * voices[1 - side]).ravel())
        np.savez(name, exp=motion[:, :50], pose=motion[:, [53, 54, 55, 50, 51, 52]], shape=shape)
        people.append((motion.astype(float), shape[0]))
    return people


@pytest.fixture
def truth():
    Path("test").mkdir()
    return write_conversation(Path("test"), "talk_sub_video_1", np.random.default_rng(0))


def save_predictions(motions):
    Path("predicted").mkdir()
    for name, motion in zip(NAMES, motions, strict=True):
        np.save(f"predicted/{name}", motion)
    return "--predictions=predicted"


def scores(*options):
    return json.loads(run("eval", "test", "--json", *options).stdout)


def averaged(clips):
    return {name: np.mean([clip[name] for clip in clips]) for name in clips[0]}


def within(value, seeds):
    return seeds.min() - seeds.std() <= value <= seeds.max() + seeds.std()


def test_dualtalks_metrics_match_scipy(truth):
    random = np.random.default_rng(1)
    predicted = [0.5 * motion[:280] + wander(random)[:280] for motion, _ in truth]
    ours = scores(save_predictions(predicted))
    assert ours["clips"] == 2
    paper_sid = 0
    for group, (columns, clusters) in GROUPS.items():
        clips = [
            [track[:280, columns] for track in (predicted[i], truth[i][0], truth[1 - i][0])]
            for i in (0, 1)
        ]
        for metric, value in averaged([reference.dualtalk(*clip) for clip in clips]).items():
            assert ours["dualtalk"][metric][group] == pytest.approx(value, rel=1e-6)
        as_published = sum(reference.entropies(p, g, clusters) for p, g, _ in clips) / 2
        on_truth = sum(reference.entropies(g, p, clusters) for p, g, _ in clips) / 2
        assert within(ours["dualtalk"]["sid"][group], as_published)
        assert within(ours["dualtalk"]["sid_fitted_on_truth"][group], on_truth)
        paper_sid += on_truth / 3
    assert within(ours["paper"]["all"]["sid"], paper_sid)
    assert "lve" not in ours["paper"]["all"]


@pytest.mark.slow
def test_the_papers_metrics_match_numpy_for_each_state(truth, flame):
    random = np.random.default_rng(2)
    predicted = [0.5 * motion + wander(random) for motion, _ in truth]
    ours = scores(save_predictions(predicted), "--flame", flame.path)["paper"]
    expected = {"all": [], "speaking": [], "listening": []}
    for guess, (motion, shape), speaking in zip(predicted, truth, SPEAKING, strict=True):
        facing = np.arange(56) < 53
        meshes = [
            np.array([flame.dualtalk_vertices(shape, f * facing) for f in m])
            for m in (guess, motion)
        ]
        for part, chosen in (
            ("all", speaking | True),
            ("speaking", speaking),
            ("listening", ~speaking),
        ):
            alignment = reference.beat_alignment(guess[:, 53:], motion[:, 53:], chosen)
            expected[part].append(
                reference.vertex_metrics(flame, *(m[chosen] for m in meshes)) | {"ba": alignment}
            )
    for part, clips in expected.items():
        for metric, value in averaged(clips).items():
            assert ours[part][metric] == pytest.approx(value, rel=1e-4), (part, metric)


def test_the_truth_has_no_error(truth, flame):
    ours = scores(save_predictions([motion for motion, _ in truth]), "--flame", flame.path)
    for metric in ("fd", "p_fd", "mse", "rpcc"):
        assert ours["dualtalk"][metric] == {"exp": 0, "jaw": 0, "head": 0}
    assert [ours["paper"]["all"][metric] for metric in ("lve", "fdd", "mod", "ba")] == [0, 0, 0, 1]


def test_the_table_names_what_is_missing_beside_the_published_rows(truth):
    option = save_predictions([motion + 0.1 for motion, _ in truth])
    os.remove(f"test/{NAMES[1]}.npz")
    table = run("eval", "test", option).stdout.decode()
    assert f"Skipped {NAMES[1]}: there is no {NAMES[1]}.npz" in table
    assert "flame.is.tue.mpg.de" in table
    rows = [line.split()[2:5] for line in table.splitlines() if line.startswith("  all frames")]
    assert rows[1:] == [["0.50", "-", "0.10"], ["30.00", "-", "10.00"], ["3.00", "-", "1.00"]]
    assert "7.18" in table
    assert "21.31" not in table
    os.remove(f"test/{NAMES[1]}.wav")
    assert "holds no clip" in refusal("eval", "test", option)


def test_the_shipped_model_is_scored_on_what_it_shares_or_converted(truth, flame):
    plain = scores("--seeds=2")
    assert set(plain["dualtalk"]["mse"]) == {"jaw_opening", "head"}
    assert plain["spread"]["dualtalk"]["mse"]["head"] > 0
    converted = scores("--seeds=2", "--flame", flame.path)
    assert converted["dualtalk"]["mse"]["head"] == plain["dualtalk"]["mse"]["head"]
    assert set(converted["dualtalk"]["mse"]) == set(GROUPS)
    assert 0 < converted["conversion_residual"] < 0.005


@pytest.mark.slow
def test_the_dualtalk_recipe_learns_and_is_told_nothing_of_the_later_truth(truth, tiny_encoder):
    os.symlink("test", "train")
    write_conversation(Path("test"), "other_sub_video_7", np.random.default_rng(5))
    lines = (ROOT / "models/dualtalk.json").read_text().splitlines()
    recipe = json.loads("".join(line for line in lines if not line.startswith("//")))
    recipe["model"]["encoder"]["layers"] = [0, 2]
    recipe["model"]["motion"] |= {
        "blocks": 1,
        "width": 128,
        "heads": 2,
        "feed_forward": 64,
        "time_width": 16,
    }
    recipe["data"]["conversations"]["held_out_share"] = 0.5
    recipe["schedule"] = {
        "steps": 150,
        "warm_up": 10,
        "rate": 0.004,
        "batch_tokens": 480,
        "checkpoint_every": 50,
    }
    Path("recipe.json").write_text(json.dumps(recipe))
    assert "--encoder" in refusal("train", "recipe.json", "-o", "model")
    trained = run("train", "recipe.json", "--encoder", tiny_encoder, "--threads=1", "-o", "model")
    first, *_, last = map(json.loads, trained.stdout.splitlines())
    assert last["training_loss"] < 0.7 * first["training_loss"]
    assert last["training_loss"] < last["validation_loss"]

    direct = scores("--model=model", "--seeds=1", "--save-predictions=before")
    assert direct["dualtalk"] == scores("--predictions=before")["dualtalk"]
    arrays = dict(np.load(f"test/{NAMES[0]}.npz"))
    for array in arrays.values():
        array[1:] *= -2
    np.savez(f"test/{NAMES[0]}.npz", **arrays)
    scores("--model=model", "--seeds=1", "--save-predictions=after")
    assert np.array_equal(np.load(f"before/{NAMES[0]}.npy"), np.load(f"after/{NAMES[0]}.npy"))


@pytest.mark.parametrize("recipe", ["paper.json", "dualtalk.json"])
def test_the_recipes_are_read_up_to_their_encoder(truth, recipe):
    os.symlink("test", "train")
    assert "mHuBERT-147" in refusal("train", ROOT / "models" / recipe, "--data=.", "-o", "model")


def test_video_metrics_match_numpy():
    random = np.random.default_rng(0)
    real = 128 + 200 * ndimage.gaussian_filter(random.normal(size=(2, 270, 300, 3)), (0, 2, 2, 0))
    videos = [v.clip(0, 255).astype("u1") for v in (real, real + random.normal(0, 12, real.shape))]
    for folder, video in zip(("test", "rendered"), videos, strict=True):
        Path(folder).mkdir()
        video.tofile("raw")
        ffmpeg(
            "-f",
            "rawvideo",
            "-pix_fmt",
            "rgb24",
            "-s",
            "300x270",
            "-i",
            "raw",
            "-c:v",
            "png",
            f"{folder}/a.mov",
        )
    Path("test/b.mp4").touch()

    torch.manual_seed(0)
    vgg = {}
    for place in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28):
        vgg[f"features.{place}.weight"] = torch.randn(6, 6 if place else 3, 3, 3) / 5
        vgg[f"features.{place}.bias"] = torch.rand(6) / 5
    linear = {f"lin{i}.model.1.weight": torch.rand(1, 6, 1, 1) for i in range(5)}
    torch.save(vgg, "vgg.pth")
    torch.save(linear, "linear.pth")
    script("export_lpips.py", "vgg.pth", "linear.pth", "-o", "lpips.pt")

    ours = scores("--videos=rendered", "--lpips=lpips.pt")
    pairs = list(zip(*(video[:, 7:263, 22:278].astype(float) for video in videos), strict=True))
    metrics = {
        "psnr": psnr,
        "ssim": reference.ssim,
        "lpips": lambda a, b: reference.lpips(a, b, vgg, linear),
    }
    for name, metric in metrics.items():
        assert ours[name] == pytest.approx(np.mean([metric(*pair) for pair in pairs]), rel=1e-4)
    assert list(ours["skipped"]) == ["b"]
