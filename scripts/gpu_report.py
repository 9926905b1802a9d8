"""Test and time a built core on the first GPU, for scripts/gpu_report."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from paper_sized import WINDOW_FRAMES, eager_window, seconds_for

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/core/bin"


def passes(*command: str, **variables: str) -> bool:
    environment = os.environ | {"EMBODIEDHEAD_TEST_DEVICE": "cuda"} | variables
    return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


def run_tests(models: Path) -> dict[str, bool]:
    suite = str(BIN / "embodiedhead_tests")
    results = {"suite": passes(suite, "~[long]")}  # Alone, since it fills the GPU's memory.
    pytest = [sys.executable, "-m", "pytest", "-q", "-rP", "--tb=short", "tests/test_device.py"]
    with ThreadPoolExecutor() as pool:
        runs = {"torchscript": pool.submit(passes, *pytest, EMBODIEDHEAD_TEST_MODELS=str(models))}
        for tool in ("memcheck", "racecheck", "initcheck", "synccheck"):
            sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]
            # With the allocator's cache off, each tensor has bounds of its own.
            runs[tool] = pool.submit(
                passes, *sanitizer, suite, "[kernels]", PYTORCH_NO_CUDA_MEMORY_CACHING="1"
            )
    return results | {name: run.result() for name, run in runs.items()}


def bench(model: Path, *cases: str) -> dict[str, Any]:
    command = [str(BIN / "embodiedhead_core_bench"), "cuda", str(model), *cases]
    figures: dict[str, Any] = json.loads(subprocess.check_output(command))
    return figures


def run_benchmarks(models: Path) -> dict[str, Any]:
    window = eager_window("cuda", torch.float16)
    times = [seconds_for(window) for _ in range(40)]
    native = bench(models, "motion", "fp32", "conversation", "100", "400")
    times += [seconds_for(window) for _ in range(40)]
    script = bench(models / "script", "motion", "conversation")
    eager = WINDOW_FRAMES / statistics.median(times)
    ours = native["motion"]["frames_per_second"]
    return {
        "native": native,
        "torchscript": script,
        "eager_fp16_frames_per_second": eager,
        "times_eager_fp16": ours / eager,
        "times_torchscript_fp32": ours / script["motion"]["frames_per_second"],
    }


def main() -> None:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as models:
        tests = run_tests(Path(models))
        report = {"passed": tests} | run_benchmarks(Path(models))
    text = json.dumps(report | {"seconds": time.monotonic() - start}, indent=2)
    Path(sys.argv[1]).write_text(text + "\n")
    print(text)
    sys.exit(not all(tests.values()))


if __name__ == "__main__":
    main()
