import json
import os
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import HELLO, PROGRAM, ROOT, ffmpeg, read_motion, refusal, run, samples_of, streams_of


def jaw(*arguments, **options):
    run("render", *arguments, "--motion", "motion.csv", **options)
    return read_motion("motion.csv")["jawOpen"]


@pytest.fixture
def short():
    ffmpeg("-i", HELLO, "-t", "2.013", "-bitexact", "short.wav")
    return Path("short.wav")


@pytest.mark.parametrize(("rate", "channels"), [(22050, 1), (48000, 2), (8000, 1)])
def test_the_video_plays_anywhere_and_keeps_the_sound(short, rate, channels):
    ffmpeg("-i", short, "-ar", rate, "-ac", channels, "in.wav")
    run("render", "in.wav", "-o", "out.mp4", "--size", 128, "--background", "#c04020")
    video, sound = (streams_of("out.mp4")[kind] for kind in ("video", "audio"))
    assert (video["codec_name"], video["pix_fmt"], video["nb_frames"]) == ("h264", "yuv420p", "51")
    assert (sound["codec_name"], sound["sample_rate"], sound["channels"]) == (
        "aac",
        str(rate),
        channels,
    )
    source = samples_of("in.wav")
    assert sound["duration_ts"] == len(source) // channels
    assert np.corrcoef(source, samples_of("out.mp4")[: len(source)])[0, 1] > 0.99
    data = Path("out.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    corner = ffmpeg("-i", "out.mp4", "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")[:3]
    assert np.abs(np.array(list(corner)) - [0xC0, 0x40, 0x20]).max() <= 3


def test_the_same_input_and_seed_give_the_same_file(short):
    for name in ("a.mp4", "b.mp4"):
        run("render", short, "-o", name)
    assert Path("a.mp4").read_bytes() == Path("b.mp4").read_bytes()


def test_odd_sound_files_move_the_lips_as_a_clean_one_does(short):
    clean, data = jaw(short), short.read_bytes()
    size = data.index(b"data") + 4
    same = {
        "streamed.wav": data[:4] + b"\xff" * 4 + data[8:size] + b"\xff" * 4 + data[size + 4 :],
        "zero.wav": data[:4] + bytes(4) + data[8:size] + bytes(4) + data[size + 4 :],
        "trailer.wav": data + b"LIST" + struct.pack("<I", 4) + b"INFO",
        "-http:50%d голос.mp3": data,
    }
    for name, contents in same.items():
        Path(name).write_bytes(contents)
        assert np.array_equal(jaw(f"./{name}"), clean), name
    assert np.array_equal(jaw("-", input=data), clean)
    alike = {
        "float.wav": ["-ar", 96000, "-c:a", "pcm_f32le"],
        "inverted.flac": ["-af", "pan=stereo|c0=c0|c1=-1*c0"],
        "surround.wav": ["-ac", 6, "-c:a", "pcm_s24le"],
        "offset.wav": ["-af", "volume=0.5,dcshift=0.3"],
        "clipped.wav": ["-af", "volume=12dB"],
        "quiet.opus": ["-af", "volume=-30dB"],
    }
    for name, options in alike.items():
        ffmpeg("-i", short, *options, name)
        assert np.corrcoef(jaw(name), clean)[0, 1] > 0.97, name


def test_a_format_that_only_libsndfile_reads(short):
    samples = (samples_of(short, "-ar", 16000) * 32767).astype(">i2")
    Path("speech.htk").write_bytes(
        struct.pack(">iihh", len(samples), 625, 2, 0) + samples.tobytes()
    )
    assert np.corrcoef(jaw("speech.htk"), jaw(short))[0, 1] > 0.97


def test_a_clip_shorter_than_a_frame_gets_one():
    ffmpeg("-i", HELLO, "-t", "0.005", "blip.wav")
    run("render", "blip.wav", "-o", "out.mp4", "--size", 64)
    assert streams_of("out.mp4")["video"]["nb_frames"] == "1"


def test_bad_input_gets_one_line_and_leaves_nothing(short):
    Path("empty.wav").touch()
    Path("words.wav").write_text("not sound")
    Path("list.wav").write_text("ffconcat version 1.0\nfile short.wav\n")
    late_nan = np.r_[np.zeros(16000 * 12), np.nan].astype("f4")
    Path("nan.raw").write_bytes(late_nan.tobytes())
    ffmpeg("-f", "f32le", "-ar", 16000, "-i", "nan.raw", "-c:a", "copy", "nan.wav")
    Path("out.mp4").write_text("earlier")
    before = sorted(os.listdir())
    for arguments, cause in [
        (["missing.wav"], "missing.wav: No such file"),
        (["empty.wav"], "empty.wav: is empty"),
        (["words.wav"], "words.wav: not a sound file"),
        (["list.wav"], "list.wav"),
        (["nan.wav", "--size", 64], "NaN"),
        (["out.mp4"], "cannot also be an input"),
        ([short, "--size", 129], "even"),
        ([short, "--avatar", short], "not a safetensors file"),
        ([short, "--model", "."], "model.json"),
        ([short, "--device", "cuda"], "no NVIDIA GPU"),
        ([short, "--background", "plaid"], "plaid"),
        ([short, "--motion", "no/such.csv"], "no/such.csv: cannot write"),
    ]:
        assert cause in refusal("render", *arguments, "-o", "out.mp4")
    assert sorted(os.listdir()) == before
    assert Path("out.mp4").read_text() == "earlier"


def test_two_files_share_a_timeline(short):
    ffmpeg("-i", short, "-af", "adelay=3000", "agent.wav")
    ffmpeg("-i", short, "-af", "apad=whole_dur=7", "-ar", 48000, "user.wav")
    both = jaw("agent.wav", "--listen", "user.wav", "-o", "out.mp4", "--size", 64)
    assert len(both) == 175
    assert both[:70].max() < 0.03 and both[135:].max() < 0.03
    assert np.corrcoef(both[75:125], jaw(short)[:50])[0, 1] > 0.95
    mixed, voice = samples_of("out.mp4"), samples_of(short)
    for start in (0, 3 * 22050):
        assert np.corrcoef(mixed[start : start + len(voice)], voice)[0, 1] > 0.98

    Path("labels.txt").write_text("0\t4\tlisten\n")
    labelled = jaw("agent.wav", "--listen", "user.wav", "--labels", "labels.txt")
    assert labelled[:100].max() < 0.03 and labelled[100:].max() > 0.2
    assert jaw("--listen", short).max() < 0.03


@pytest.mark.slow
def test_an_hour_takes_the_memory_of_a_minute():
    def peak_kilobytes(seconds):
        ffmpeg("-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono", "-t", seconds, "silence.flac")
        process = subprocess.Popen(
            [PROGRAM, "render", "silence.flac", "--motion", "out.csv", "--steps", "1"]
        )
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")
            peak = int(status[1].split()[0]) if len(status) > 1 else peak
            time.sleep(0.02)
        assert process.returncode == 0
        return peak

    if not Path("/proc").exists():
        pytest.skip("needs Linux's /proc")
    assert peak_kilobytes(3600) < 1.1 * peak_kilobytes(60)


@pytest.mark.slow
def test_a_photo_and_the_avatar_made_from_it_draw_alike(short):
    run("avatar", "create", ROOT / "models/face.png", "-o", "me.safetensors", "--preview", "me.png")
    assert streams_of("me.png")["video"]["width"] == 2048
    pictures = []
    for avatar in ("me.safetensors", ROOT / "models/face.png"):
        run("render", short, "--avatar", avatar, "--size", 128, "-o", "out.mp4")
        pictures.append(
            np.frombuffer(ffmpeg("-i", "out.mp4", "-f", "rawvideo", "-"), "u1").astype(int)
        )
    assert np.abs(pictures[0] - pictures[1]).mean() < 1


def test_info_and_bench_print_json():
    assert json.loads(run("info", "--json").stdout)["model"]["layout"] == "arkit"
    assert (
        json.loads(run("bench", "rasteriser", "--json").stdout)["rasteriser"]["worst_psnr_db"] > 50
    )


@pytest.mark.parametrize(("text", "cause"), [("", "no labels"), ("#REF!\t1\tlisten\n", "#ref!")])
def test_labels_from_a_failed_export_are_refused(text, cause):
    Path("labels.txt").write_text(text)
    assert cause in refusal("render", HELLO, "--labels", "labels.txt", "-o", "out.mp4")
