"""Time the whole `render` process beside the yardstick, in turns, and print JSON.

benchmark.py SOUND [--seconds 60] [--rounds 5]

The yardstick is eager fp32 PyTorch running only the encoder and four steps, at the paper's sizes,
on 100-frame windows. SOUND is looped to the length asked for.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import twin
from transformers import HubertConfig, HubertModel

PROGRAM = Path(__file__).resolve().parent.parent / "build/release/bin/embodiedhead"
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
            return transformer(inputs | {"features": torch.stack(states, 1)})

    one_window()
    return one_window


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sound", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    threads = os.process_cpu_count() or 1
    torch.set_num_threads(threads)
    yardstick = make_yardstick()

    windows, renders = [], []
    with tempfile.TemporaryDirectory() as folder:
        speech = f"{folder}/speech.wav"
        loop = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", f"file:{args.sound}"]
        subprocess.run([*loop, "-t", str(args.seconds), speech], check=True)
        render = [str(PROGRAM), "render", speech, "-o", f"{folder}/out.mp4"]
        for _ in range(args.rounds):
            windows += [seconds_for(yardstick) for _ in range(5)]
            time.sleep(0.5)  # PyTorch's threads spin for a while after their work.
            renders.append(seconds_for(lambda: subprocess.run(render, check=True)))

    theirs = WINDOW_FRAMES / statistics.median(windows)
    ours = args.seconds * FRAMES_PER_SECOND / statistics.median(renders)
    figures = {
        "threads": threads,
        "yardstick_fps": theirs,
        "render_fps": ours,
        "ratio": ours / theirs,
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
