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
import tempfile
import time
from pathlib import Path

import torch
from paper_sized import WINDOW_FRAMES, eager_window, seconds_for, write_models

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build" / os.environ.get("PRESET", "release") / "bin/embodiedhead"
FRAMES_PER_SECOND = 25


def beside_yardstick(args: argparse.Namespace, folder: Path) -> dict[str, float]:
    yardstick = eager_window()
    speech = folder / "speech.wav"
    loop = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", f"file:{args.sound}"]
    subprocess.run([*loop, "-t", str(args.seconds), speech], check=True)
    render = [str(PROGRAM), "render", str(speech), "--device=cpu", "-o", f"{folder}/out.mp4"]
    windows, renders = [], []
    for _ in range(args.rounds):
        windows += [seconds_for(yardstick) for _ in range(5)]
        time.sleep(0.5)  # PyTorch's threads spin for a while after their work.
        renders.append(seconds_for(lambda: subprocess.run(render, check=True)))
    theirs = WINDOW_FRAMES / statistics.median(windows)
    ours = args.seconds * FRAMES_PER_SECOND / statistics.median(renders)
    return {"yardstick_fps": theirs, "render_fps": ours, "ratio": ours / theirs}


def beside_torchscript(args: argparse.Namespace, folder: Path) -> dict[str, float]:
    write_models(folder)

    def speed(model: Path) -> float:
        options = ["--json", "--device=cpu", f"--model={model}"]
        printed = subprocess.check_output([str(PROGRAM), "bench", "motion", *options])
        return float(json.loads(printed)["motion"]["frames_per_second"])

    rounds = [(speed(folder), speed(folder / "script")) for _ in range(args.rounds)]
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
