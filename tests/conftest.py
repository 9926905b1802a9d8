import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from flame_stand_in import StandIn

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / os.environ.get("PRESET", "release") / "bin"
PROGRAM = BIN / "embodiedhead"
PATIENCE = 120
HELLO = ROOT / "docs/hello.wav"
SHIPPED = ROOT / "models/default"
FORMAT_1 = ROOT / "tests/fixtures/format-1"
# For tests that need a head, but not a good one: it loads at once.
TINY = ["--model", str(FORMAT_1)]


def run(*arguments, **options):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done


def refusal(*arguments, **options):
    """The one line with which the program turns a command down."""
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, **options)
    assert done.returncode in (1, 2)
    (line,) = done.stderr.decode().splitlines()
    return line


def run_as_main(arguments, stdout, stderr):
    sys.argv, sys.stdout, sys.stderr = arguments, stdout.open("w"), stderr.open("w")
    runpy.run_path(arguments[0], run_name="__main__")


def script(name, *arguments, check=True):
    """In a process of its own, forked from one that has spent the seconds to import PyTorch."""
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["torch._dynamo", "transformers.modeling_utils"])
    command = [str(word) for word in (ROOT / "scripts" / name, *arguments)]
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder, "stdout"), Path(folder, "stderr")
        process = forks.Process(target=run_as_main, args=(command, *logs))
        process.start()
        process.join()
        done = subprocess.CompletedProcess(command, process.exitcode, *map(Path.read_text, logs))
    assert (done.returncode == 0) == check, done.stderr
    return done


def run_stage(stage, model, inputs, output="output"):
    from safetensors.torch import load_file, save_file

    save_file(inputs, "in.safetensors")
    command = [BIN / "run_stage", stage, model, "in.safetensors", "out.safetensors"]
    subprocess.run(command, check=True)
    return load_file("out.safetensors")[output]


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def samples_of(path, *options):
    return np.frombuffer(ffmpeg("-i", f"file:{path}", *options, "-f", "f32le", "-"), "f4")


def streams_of(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{path}"]
    streams = json.loads(subprocess.check_output(command))["streams"]
    return {stream["codec_type"]: stream for stream in streams}


def frames_of(path, channels=3):
    video = streams_of(path)["video"]
    # FFmpeg's own VP9 decoder drops alpha.
    decoder = ["-c:v", "libvpx-vp9"] if video["codec_name"] == "vp9" else []
    raw = ["-pix_fmt", "rgb24" if channels == 3 else "rgba", "-f", "rawvideo", "-"]
    pixels = ffmpeg(*decoder, "-i", f"file:{path}", *raw)
    return np.frombuffer(pixels, "u1").reshape(-1, video["height"], video["width"], channels)


def psnr(first, second):
    return 10 * np.log10(255**2 / max(np.mean((first.astype(float) - second) ** 2), 1e-10))


def read_motion(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail("it never happened")
        time.sleep(0.02)
    return result


def snapshot():
    """Everything in the test's folder, hidden or not."""
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A small random HuBERT, saved by transformers itself."""
    import torch
    from transformers import HubertConfig, HubertModel, Wav2Vec2FeatureExtractor

    torch.manual_seed(0)
    config = HubertConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=48,
        conv_dim=[16] * 7,
        num_conv_pos_embeddings=16,
        num_conv_pos_embedding_groups=2,
        feat_proj_layer_norm=False,
    )
    folder = tmp_path_factory.mktemp("encoder")
    HubertModel(config).save_pretrained(folder)
    Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def flame(tmp_path_factory):
    """A generated FLAME, whose `path` is the converted file."""
    stand_in = StandIn()
    folder = tmp_path_factory.mktemp("flame")
    stand_in.path = folder / "flame.safetensors"
    script("convert_flame.py", *stand_in.write(folder, "2020"), "-o", stand_in.path)
    return stand_in
