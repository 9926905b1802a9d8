"""The networks at the paper's sizes, with seeded random weights, for benchmarks."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import twin
from safetensors.torch import save_file
from transformers import HubertConfig, HubertModel, Wav2Vec2FeatureExtractor

WINDOW_FRAMES = 100


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def eager_window(device: str = "cpu", dtype: torch.dtype = torch.float32) -> Callable[[], object]:
    """The encoder and four steps in eager PyTorch, from sound to motion in host memory."""
    encoder = HubertModel(HubertConfig()).eval().to(device, dtype)
    config = twin.Config()
    transformer = twin.FlowTransformer(config).eval().to(device, dtype)
    inputs = twin.random_inputs(config, 1, WINDOW_FRAMES)
    inputs = {name: tensor.to(device, dtype) for name, tensor in inputs.items()}
    sound = torch.randn(1, WINDOW_FRAMES * 640 + 80)

    def one_window() -> object:
        with torch.inference_mode():
            states = encoder(sound.to(device, dtype), output_hidden_states=True).hidden_states
            return twin.sample(transformer, inputs | {"features": torch.stack(states, 1)}).cpu()

    one_window()
    return one_window


def write_models(folder: Path) -> None:
    """A native model in `folder`, and the same in TorchScript in its subfolder `script`.

    The renderer is exported too if the folder holds an avatar.
    """
    torch.manual_seed(0)
    HubertModel(HubertConfig()).save_pretrained(folder / "hubert")
    Wav2Vec2FeatureExtractor().save_pretrained(folder / "hubert")
    save_file(twin.FlowTransformer(twin.Config()).state_dict(), folder / "motion.safetensors")
    # These keep a head that moves at random in view.
    scales = {"jaw": 0.05, "eyes": 0.05, "rotation": 0.05, "translation": 0.003}
    model = {"layout": "flame", "encoder": {"source": "hubert"}, "motion": {"scales": scales}}
    (folder / "model.json").write_text(json.dumps(model))
    export = [sys.executable, f"{Path(__file__).parent}/export_torchscript.py", f"--model={folder}"]
    stages = ["encoder", "motion"] + ["renderer"] * (folder / "avatar.safetensors").exists()
    subprocess.run([*export, "--stages", *stages, "-o", folder / "script"], check=True)
