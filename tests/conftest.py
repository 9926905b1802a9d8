import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / os.environ.get("PRESET", "release") / "bin"
PROGRAM = BIN / "embodiedhead"
HELLO = ROOT / "docs/hello.wav"
SHIPPED = ROOT / "models/default"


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


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def samples_of(path, *options):
    return np.frombuffer(ffmpeg("-i", f"file:{path}", *options, "-f", "f32le", "-"), "f4")


def streams_of(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{path}"]
    streams = json.loads(subprocess.check_output(command))["streams"]
    return {stream["codec_type"]: stream for stream in streams}


def read_motion(path):
    return np.genfromtxt(path, delimiter=",", names=True)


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
