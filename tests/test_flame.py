import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import HELLO, ffmpeg, frames_of, psnr, refusal, run, run_stage, samples_of, script


@pytest.mark.parametrize("version", ["2020", "2023", "open"])
def test_the_papers_values_pose_flame_as_numpy_does(flame, version):
    script("convert_flame.py", *flame.write(Path(), version), "-o", "flame.safetensors")
    torch.manual_seed(0)
    motion = torch.cat([2 * torch.randn(3, 100), 0.3 * torch.randn(3, 15)], 1)
    inputs = {"identity": torch.randn(300), "motion": motion}
    for frame, posed in zip(
        motion.numpy(), run_stage("flame", "flame.safetensors", inputs), strict=True
    ):
        jaw, left_eye, right_eye, head, translation = frame[100:].reshape(5, 3)
        angles = np.array([head, [0, 0, 0], jaw, left_eye, right_eye])
        expected = flame.vertices(inputs["identity"].numpy(), frame[:100], angles, translation)
        assert np.abs(posed.numpy().T - expected).max() < 1e-5


def test_dualtalks_values_turn_the_neck_and_carry_the_landmarks(flame):
    torch.manual_seed(1)
    inputs = {"identity": torch.randn(100), "motion": 0.5 * torch.randn(1, 56)}
    expected = flame.dualtalk_vertices(inputs["identity"].numpy(), inputs["motion"][0].numpy())
    assert np.abs(run_stage("dualtalk", flame.path, inputs)[0].numpy().T - expected).max() < 1e-5
    lips = run_stage("dualtalk", flame.path, inputs, "inner_lips")[0].numpy().T
    assert np.abs(lips - flame.inner_lips(expected)).max() < 1e-5


def test_no_code_in_a_pickle_is_run(flame):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("model.pkl").write_bytes(pickle.dumps(flame.model | {"weights": MakesAFolder()}))
    done = script("convert_flame.py", "model.pkl", "-o", "out", check=False)
    assert done.stderr == "error: model.pkl: weights is not an array of numbers\n"
    assert os.listdir() == ["model.pkl"]


def test_a_wrong_shape_or_a_cut_file_is_named(flame):
    whole = pickle.dumps(flame.model | {"posedirs": np.zeros((5023, 3, 27))})
    for contents, cause in ((whole, "(5023, 3, 36) but has (5023, 3, 27)"), (whole[:999], "whole")):
        Path("model.pkl").write_bytes(contents)
        assert cause in script("convert_flame.py", "model.pkl", "-o", "out", check=False).stderr


def test_saved_motion_is_drawn_alike_from_each_kind_of_file(flame):
    motion = np.linspace(0, 1, 10)[:, None] * np.random.default_rng(0).normal(0, 0.3, 56)
    np.save("plain.npy", motion.astype("f4"))
    np.save("fortran.npy", np.asfortranarray(motion))
    np.savez_compressed("clip.npz", exp=motion[:, :50], pose=motion[:, [53, 54, 55, 50, 51, 52]])
    names = [
        f"{group}{i}"
        for group, n in (("expression", 50), ("jaw", 3), ("rotation", 3))
        for i in range(n)
    ]
    np.savetxt("table.csv", motion, delimiter=",", header=",".join(names), comments="")
    videos = []
    for name in ("plain.npy", "fortran.npy", "clip.npz", "table.csv"):
        run(
            "render",
            HELLO,
            "--from-motion",
            name,
            "--flame",
            flame.path,
            "--size=96",
            "-o",
            "out.mp4",
        )
        videos.append(frames_of("out.mp4"))
    assert len(videos[0]) == 10
    assert psnr(videos[0][0], videos[0][-1]) < 30
    assert all(psnr(videos[0], video) > 50 for video in videos)
    heard, said = (samples_of(path, "-ar", "16000")[:6400] for path in ("out.mp4", HELLO))
    assert np.corrcoef(heard, said)[0, 1] > 0.99
    assert "flame.is.tue.mpg.de" in refusal("render", "--from-motion", "clip.npz", "-o", "no.mp4")


def test_the_shipped_models_motion_is_drawn_again_as_it_was():
    ffmpeg("-i", HELLO, "-t", 1, "short.wav")
    run("render", "short.wav", "--size=128", "-o", "first.mp4", "--motion", "motion.csv")
    run("render", "short.wav", "--size=128", "-o", "again.mp4", "--from-motion", "motion.csv")
    assert psnr(frames_of("first.mp4"), frames_of("again.mp4")) > 40


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((5, 57)), "[5, 57]"),
        (np.zeros((5, 56), int), "floats"),
        (np.zeros((0, 56)), "empty"),
        (np.full((5, 56), np.nan), "finite"),
        (np.array([{}]), "floats"),
    ],
)
def test_motion_that_cannot_be_drawn_is_refused(array, cause):
    np.save("bad.npy", array)
    assert cause in refusal("render", "--from-motion", "bad.npy", "-o", "out.mp4")
    assert os.listdir() == ["bad.npy"]


def test_a_changed_byte_in_an_archive_is_noticed():
    np.savez("clip.npz", exp=np.ones((9, 50)), pose=np.ones((9, 6)))
    damaged = bytearray(Path("clip.npz").read_bytes())
    damaged[1000] ^= 1
    Path("clip.npz").write_bytes(damaged)
    assert "damaged" in refusal("render", "--from-motion", "clip.npz", "-o", "out.mp4")
