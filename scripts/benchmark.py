"""Time the program beside a baseline, in turns, and print JSON.

benchmark.py render [SOUND] [--seconds 60] [--rounds 5]
    The whole `render` process, with SOUND looped to that length, beside the yardstick: eager fp32
    PyTorch running only the encoder and four steps, at the paper's sizes, on 100-frame windows.

benchmark.py torchscript [--rounds 5]
    The encoder and four steps at the paper's sizes, native beside TorchScript fp32.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import twin
from safetensors.torch import save_file
from transformers import HubertConfig, HubertModel, Wav2Vec2FeatureExtractor

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build/release/bin/embodiedhead"
WINDOW_FRAMES = 100
FRAMES_PER_SECOND = 25


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def make_yardstick() -> Callable[[], object]:
    encoder = HubertModel(HubertConfig()).eval()
    config = twin.Config()
    transformer = twin.FlowTransformer(config).eval()
    inputs = twin.random_inputs(config, 1, WINDOW_FRAMES)
    sound = torch.randn(1, WINDOW_FRAMES * 640 + 80)

    def one_window() -> object:
        with torch.inference_mode():
            states = encoder(sound, output_hidden_states=True).hidden_states
            return twin.sample(transformer, inputs | {"features": torch.stack(states, 1)})

    one_window()
    return one_window


def beside_yardstick(args: argparse.Namespace, folder: Path) -> dict[str, float]:
    yardstick = make_yardstick()
    speech = folder / "speech.wav"
    loop = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", f"file:{args.sound}"]
    subprocess.run([*loop, "-t", str(args.seconds), speech], check=True)
    render = [str(PROGRAM), "render", str(speech), "-o", f"{folder}/out.mp4"]
    windows, renders = [], []
    for _ in range(args.rounds):
        windows += [seconds_for(yardstick) for _ in range(5)]
        time.sleep(0.5)  # PyTorch's threads spin for a while after their work.
        renders.append(seconds_for(lambda: subprocess.run(render, check=True)))
    theirs = WINDOW_FRAMES / statistics.median(windows)
    ours = args.seconds * FRAMES_PER_SECOND / statistics.median(renders)
    return {"yardstick_fps": theirs, "render_fps": ours, "ratio": ours / theirs}


def beside_torchscript(args: argparse.Namespace, folder: Path) -> dict[str, float]:
    HubertModel(HubertConfig()).save_pretrained(folder / "hubert")
    Wav2Vec2FeatureExtractor().save_pretrained(folder / "hubert")
    save_file(twin.FlowTransformer(twin.Config()).state_dict(), folder / "motion.safetensors")
    (folder / "model.json").write_text('{"layout": "flame", "encoder": {"source": "hubert"}}')
    export = [sys.executable, f"{Path(__file__).parent}/export_torchscript.py", f"--model={folder}"]
    subprocess.run([*export, "--stages", "encoder", "motion", "-o", folder / "ts"], check=True)

    def speed(model: Path) -> float:
        printed = subprocess.check_output([PROGRAM, "bench", "motion", "--json", "--model", model])
        return float(json.loads(printed)["motion"]["frames_per_second"])

    rounds = [(speed(folder), speed(folder / "ts")) for _ in range(args.rounds)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return {"torchscript_fps": theirs, "native_fps": ours, "ratio": ours / theirs}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    cases = {"render": beside_yardstick, "torchscript": beside_torchscript}
    parser.add_argument("case", choices=cases)
    parser.add_argument("sound", type=Path, nargs="?", default=ROOT / "docs/hello.wav")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    threads = os.process_cpu_count() or 1
    torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as folder:
        figures = {"threads": threads} | cases[args.case](args, Path(folder))
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
