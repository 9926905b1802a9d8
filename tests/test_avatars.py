"""Avatars from photos and videos as people really have them, and their backgrounds."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import HELLO, ROOT, ffmpeg, frames_of, psnr, refusal, run, streams_of

FACE = ROOT / "models/face.png"


def pictures(*options, size=(128, 128), channels=3, motion=None):
    """Raw frames of a head at rest, or in this motion."""
    np.save("motion.npy", np.zeros((2, 60)) if motion is None else motion)
    output = "out.mp4" if channels == 3 else "out.mov"
    run("render", "--from-motion=motion.npy", "--size={}x{}".format(*size), *options, "-o", output)
    return frames_of(output, channels)


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """The shipped face, before a wall that runs from blue to green."""
    folder = tmp_path_factory.mktemp("photo")
    wall = "gradients=s=864x864:c0=0x3070d0:c1=0x40b050:x0=0:y0=0:x1=863:y1=863"
    overlay = ["-filter_complex", "overlay=format=rgb,format=rgb24", "-frames:v", 1]
    ffmpeg("-f", "lavfi", "-i", wall, "-i", FACE, *overlay, folder / "me.png")
    run("avatar", "create", folder / "me.png", "-o", folder / "me.safetensors")
    return folder / "me.png"


def test_create_writes_a_small_avatar_and_a_preview_beside_it(photo):
    assert photo.with_suffix(".safetensors").stat().st_size < 5e6
    assert frames_of(photo.with_suffix(".preview.png")).shape == (1, 1024, 2048, 3)


def test_hair_keeps_no_trace_of_the_wall(photo):
    options = ["--avatar", photo.with_suffix(".safetensors"), "--background=transparent"]
    red, green, blue, alpha = pictures(*options, size=(512, 512), channels=4)[0, :300].T.astype(int)
    assert 0.15 < (alpha > 128).mean() < 0.45
    assert (np.maximum(green, blue) - red)[alpha > 60].max() < 25


def with_rotation_tag(jpeg):
    """Says that the picture must be turned a quarter clockwise, and holds a secret."""
    entry = bytes.fromhex("0112 0003 00000001 00060000")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01" + entry + bytes(4) + b"secret place"
    return jpeg[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + jpeg[2:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "filters"),
    [
        ("phone.jpg", "transpose=cclock,scale=6928:6928"),
        ("deep.png", "format=rgb48"),
        ("web.webp", "null"),
        ("group.png", "split[a][b];[b]scale=400:400[b];[a]pad=1300[a];[a][b]overlay=900:0"),
    ],
)
def test_other_files_of_one_photo_give_the_same_face(photo, name, filters):
    ffmpeg("-i", photo, "-filter_complex", filters, "-q:v", 90 if "webp" in name else 2, name)
    if name == "phone.jpg":
        Path(name).write_bytes(with_rotation_tag(Path(name).read_bytes()))
    run("avatar", "create", name, "-o", "me.safetensors")
    assert b"secret" not in Path("me.safetensors").read_bytes()
    expected = pictures("--avatar", photo.with_suffix(".safetensors"))
    assert (
        psnr(pictures("--avatar=me.safetensors")[:, 35:95, 45:83], expected[:, 35:95, 45:83]) > 28
    )


def test_a_photo_given_to_render_is_not_stored(photo):
    ffmpeg("-i", photo, "-pix_fmt", "gray", "grey.png")
    face = pictures("--avatar=grey.png")[0, 40:70, 50:78].astype(int)
    assert face.std() > 10
    assert np.ptp(face, axis=2).mean() < 3
    assert sorted(path.name for path in Path().iterdir()) == ["grey.png", "motion.npy", "out.mp4"]


@pytest.mark.parametrize(("name", "codec"), [("out.webm", "vp9"), ("out.mov", "prores")])
def test_transparent_video_lies_cleanly_on_black_and_on_white(name, codec):
    ffmpeg("-i", HELLO, "-t", 0.4, "short.wav")
    run("render", "short.wav", "--size=256", "--background=transparent", "-o", name)
    assert streams_of(name)["video"]["codec_name"] == codec
    assert "audio" in streams_of(name)
    colour, alpha = np.split(frames_of(name, 4) / 255, [3], 3)
    for background, level in (("black", 0), ("white", 1)):
        run("render", "short.wav", "--size=256", "--background", background, "-o", "flat.mp4")
        assert psnr(255 * (colour * alpha + level * (1 - alpha)), frames_of("flat.mp4")) > 34


def test_mp4_cannot_be_transparent():
    assert ".webm or .mov" in refusal("render", HELLO, "--background=transparent", "-o", "a.mp4")


@pytest.mark.parametrize("size", [(320, 180), (180, 320), (512, 128), (64, 256)])
def test_any_shape_holds_the_whole_head_and_no_cut_shoulder(size):
    alpha = pictures("--background=transparent", size=size, channels=4)[0, ..., 3] > 128
    assert alpha.shape == size[::-1]
    assert not alpha[0].any()
    assert alpha[-1, size[0] // 2]
    # A shoulder slopes down to the arm. One that was cut off would drop straight from the top.
    heights = alpha.sum(0)[alpha.any(0)]
    assert alpha[-1, 0] or max(heights[0], heights[-1]) < 0.1 * size[1]


def test_backgrounds_lie_behind_the_head(photo):
    ffmpeg("-f", "lavfi", "-i", "color=red:s=50x40,pad=100:40:0:0:blue", "-frames:v", 1, "room.png")
    picture = pictures("--background=room.png", size=(192, 128))[0].astype(int)
    assert np.allclose(picture[5, [5, -5]], [[255, 0, 0], [0, 0, 255]], atol=8)

    own = pictures("--avatar", photo.with_suffix(".safetensors"), "--background=photo")[0]
    ffmpeg("-i", photo, "-vf", "crop=768:768,scale=128:128", "expected.png")
    assert psnr(own, frames_of("expected.png")[0]) > 25
    assert "made from a photo" in refusal("render", HELLO, "--background=photo", "-o", "a.mp4")


@pytest.mark.slow
def test_a_video_beats_one_of_its_frames(photo):
    motion = np.zeros((40, 60))
    time = np.arange(40)
    motion[:, 17], motion[:, 53] = 0.5 * np.sin(time * 0.7) ** 2, 0.15 * np.sin(time * 0.45)
    pictures("--avatar", photo.with_suffix(".safetensors"), size=(384, 384), motion=motion)
    # As a phone saves it: on its side, at an uneven rate, and with a hand over the lens.
    phone = r"drawbox=t=fill:enable='between(n,10,12)',select=mod(n\,9),transpose=clock"
    ffmpeg("-i", "out.mp4", "-vf", phone, "-fps_mode", "vfr", "-qp", 10, "side.mp4")
    ffmpeg("-display_rotation", 90, "-i", "side.mp4", "-c", "copy", "phone.mp4")
    said = run(
        "avatar", "create", "phone.mp4", "--hold-back", "-o", "me.safetensors"
    ).stderr.decode()
    from_video, from_one_frame = map(float, re.search(r"back: (\S+) dB, or (\S+)", said).groups())
    assert from_video > from_one_frame + 2
