"""Bad input gets one line with its name and the cause, at once, and changes nothing."""

import json
import os
import resource
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import FORMAT_1, HELLO, ROOT, SHIPPED, TINY, ffmpeg, refusal, snapshot
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

AVATAR = FORMAT_1 / "avatar.safetensors"
SPEAK = "render {hello} -o out.mp4"


def within_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (768 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def check(cases, compare=True):
    """With no encoder to be had, a command that got as far as loading the model would say so."""
    Path("out.mp4").write_text("earlier")
    before = compare and snapshot()
    environment = os.environ | {"HF_HOME": "nowhere", "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    for command, expected in cases.items():
        words = [word.format(hello=HELLO, format_1=FORMAT_1) for word in command.split()]
        assert expected in refusal(*words, env=environment, preexec_fn=within_caps), command
    assert not compare or snapshot() == before


def halved(name):
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])


def test_sound_that_is_cut_short_or_is_not_sound():
    names = ["a.wav", "a.aiff", "a.flac", "a.mp3", "a.m4a", "a.webm"]
    ffmpeg("-i", HELLO, *names, "-movflags", "faststart", "first.m4a")
    for name in [*names, "first.m4a"]:
        halved(name)
    ffmpeg("-i", HELLO, "-c:a", "alac", "middle.m4a")
    with open("middle.m4a", "r+b") as file:
        file.seek(100_000)
        file.write(b"\xff" * 20_000)
    Path("noise").write_bytes(np.random.default_rng(0).bytes(100_000))
    Path("raw").write_bytes(np.r_[np.zeros(16000 * 60), np.inf].astype("f4").tobytes())
    ffmpeg("-f", "f32le", "-ar", 16000, "-i", "raw", "-c:a", "copy", "late.wav")
    shutil.copy(ROOT / "models/face.png", "face.wav")
    os.mkdir("folder")
    cases = {f"render {name} -o out.mp4": "cut short" for name in [*names, "first.m4a"]}
    check(
        cases
        | {
            "render middle.m4a -o out.mp4": "middle.m4a: is damaged",
            "render noise -o out.mp4": "noise: not a sound file",
            "render face.wav -o out.mp4": "face.wav: holds no sound",
            "render folder -o out.mp4": "folder: is a folder",
            f"{SPEAK} --listen late.wav": "late.wav: holds samples that are NaN, infinite",
        }
    )


def test_pictures_and_videos_that_are_cut_short_or_are_neither():
    photos = ["a.png", "a.jpg", "a.webp"]
    ffmpeg("-i", ROOT / "models/face.png", *photos)
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=4", "whole.mp4", "a.mkv", "a.mp4")
    for name in [*photos, "a.mkv", "a.mp4"]:
        halved(name)
    Path("empty").touch()
    cases = {f"avatar create {name} -o out.mp4": "cut short" for name in [*photos, "a.mp4"]}
    check(
        cases
        | {
            "avatar create empty -o out.mp4": "empty: is empty",
            "track whole.mp4 a.mkv -o tracked": "a.mkv: is cut short",
            "track {hello} -o out.mp4": "hello.wav: holds no video",
            SPEAK + " --background {hello}": "hello.wav: not a picture",
        }
    )


def write_avatar(name, metadata=None, **tensors):
    with safe_open(AVATAR, "np") as file:
        save_file(load_file(AVATAR) | tensors, name, file.metadata() | (metadata or {}))


def write_model(name, **changes):
    os.mkdir(name)
    model = json.loads((SHIPPED / "model.json").read_text())
    Path(name, "model.json").write_text(json.dumps(model | changes))


def test_damaged_and_newer_avatars_and_models():
    write_avatar("index", triangle=np.array([0, 1, 3], "i4"))
    write_avatar("nan", opacity=np.array([1, np.nan, 1], "f4"))
    write_avatar("newer", {"embodiedhead_avatar": "2"})
    write_avatar("layout", {"layout": "other"})
    write_avatar("half")
    halved("half")
    write_model("future", format=2, novelty=True)
    write_model("weightless")
    os.mkdir("resumed")
    save_file({}, "resumed/checkpoint.safetensors", {"format": "2", "recipe": "{}"})
    check(
        {
            f"{SPEAK} --avatar index": "index: triangle has an index out of range",
            f"{SPEAK} --avatar nan": "nan: opacity is not finite",
            f"{SPEAK} --avatar newer": "newer: has format 2, which needs a newer",
            f"{SPEAK} --avatar layout": 'layout: unknown motion layout "other"',
            f"{SPEAK} --avatar half": "half: the file is cut short",
            f"{SPEAK} --model future": "model.json: has format 2, which needs a newer",
            f"{SPEAK} --model weightless": "motion.safetensors: No such file",
            "train {format_1}/recipe.json -o resumed": "safetensors: has format 2, which needs",
        }
    )


def test_outputs_that_are_inputs_or_cannot_be_written():
    shutil.copy(HELLO, "in.mp4")
    os.link("in.mp4", "hard.mp4")
    os.symlink("in.mp4", "soft.mp4")
    write_model("model")
    Path("voice.pcm").write_bytes(bytes(3200))
    shutil.copy(FORMAT_1 / "recipe.json", "model.json")
    same = "an output cannot also be an input"
    missing = "cannot write: No such file"
    check(
        {
            "render in.mp4 -o hard.mp4": f"hard.mp4: {same}",
            "render in.mp4 -o soft.mp4": f"soft.mp4: {same}",
            "render in.mp4 --model model --motion model/model.json": f"model.json: {same}",
            "stream --speak voice.pcm -o out.mp4 --audio-out ./voice.pcm": f"voice.pcm: {same}",
            "train model.json -o .": f"model.json: {same}",
            "render in.mp4 --motion -": "-: cannot write: this output must be a file",
            "render in.mp4 -o no/out.mp4": f"no/out.mp4: {missing}",
            "stream --speak voice.pcm -o no/out.mp4": f"no/out.mp4: {missing}",
            "stream --speak voice.pcm -o out.mp4 --events no/log": f"no/log: {missing}",
            "stream --speak voice.pcm -o out.gif": "out.gif: the name must end in",
            "avatar create in.mp4 -o no/me": f"no/me: {missing}",
            "train model.json -o voice.pcm/model": "voice.pcm/model: cannot write",
        }
    )


def write_sparse(name, start, size):
    Path(name).write_bytes(start)
    os.truncate(name, len(start) + size)


def write_zeros(name, **shapes):
    """An avatar's header, and no bytes on the disk."""
    header = {"__metadata__": {"embodiedhead_avatar": "1", "layout": "arkit"}}
    size = 0
    for tensor, shape in shapes.items():
        offsets = [size, size := size + int(np.prod(shape))]
        header[tensor] = {"dtype": "U8", "shape": shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    write_sparse(name, struct.pack("<Q", len(text)) + text, size)


def blank_png(side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    rows = zlib.compress(bytes((side // 8 + 1) * side), 1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


@pytest.mark.parametrize("side", [12_000, 20_000])
def test_too_many_pixels(side):
    Path("vast.png").write_bytes(blank_png(side))
    jpeg = load_file(AVATAR)["setting"].tobytes()
    sides = jpeg.index(b"\xff\xc0") + 5
    vast = jpeg[:sides] + struct.pack(">HH", side, side) + jpeg[sides + 4 :]
    write_avatar("set", setting=np.frombuffer(vast, "u1"))
    too_many = "vast.png: is damaged, or has more than 120 megapixels"
    check(
        {
            f"{SPEAK} --avatar vast.png": too_many,
            "track vast.png -o out.csv": too_many,
            f"{SPEAK} --avatar set --background photo": "the avatar's setting is damaged",
        }
    )


def test_input_past_the_other_limits():
    write_zeros("gaussians", triangle=[400_000_000])
    write_zeros("tensor", rest=[5 << 30])
    write_sparse("header", struct.pack("<Q", 90 << 20) + b"{", 90 << 20)
    write_sparse("table.csv", b"", 2 << 30)
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("skin.glb", b"")
        archive.writestr("offset.ply", bytes(257 << 20))
    Path("deep.json").write_text("[" * 1_000_000)
    Path("long.json").write_text(json.dumps({"data": {"corpora": [{}] * 100_000, "x": 1}}))
    Path("wide.json").write_text('{"model": {"motion": {"width": 16384}}}')
    write_model("history", motion={"history_groups": [10**9]})
    check(
        {
            f"{SPEAK} --avatar gaussians": "gaussians: has more than 2000000 Gaussians",
            f"{SPEAK} --avatar tensor": "tensor (rest): is larger than the limit of 4096 MiB",
            f"{SPEAK} --avatar header": "header (its header): is larger than the limit of 4 MiB",
            f"{SPEAK} --labels table.csv": "table.csv: is larger than the limit of 1024 MiB",
            f"{SPEAK} --labels /dev/zero": "/dev/zero: is not a table",
            f"{SPEAK} --model history": "model.json: a group of history is",
            "avatar import bomb.zip -o me": "(offset.ply): is larger than the limit of 256 MiB",
            "train deep.json -o model": "deep.json: JSON is nested more than 32 deep",
            "train long.json -o model": 'long.json: unknown key "x"',
            "train wide.json -o model": "wide.json: the motion model is limited to a billion",
            "train /dev/zero -o model": "/dev/zero: is larger than the limit of 4 MiB",
        },
        compare=False,
    )


def test_a_name_cannot_add_a_line_or_command_the_terminal():
    assert "a?b?[2J.wav: No such file" in refusal("render", "a\nb\x1b[2J.wav", *TINY, "-o", "a.mp4")
