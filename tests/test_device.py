"""At the paper's sizes, on a GPU: native and TorchScript stages against each other and the CPU."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
import twin
from conftest import BIN, psnr, run_stage
from safetensors.torch import load_file

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def native(flame, tmp_path_factory):
    from paper_sized import write_models

    folder = Path(os.environ.get("EMBODIEDHEAD_TEST_MODELS") or tmp_path_factory.mktemp("models"))
    clay = [BIN / "run_stage", "clay", flame.path, "-", folder / "avatar.safetensors"]
    subprocess.run(clay, check=True)
    write_models(folder)
    return folder


@pytest.fixture
def run_on(monkeypatch):
    def run(device, *arguments):
        monkeypatch.setenv("EMBODIEDHEAD_TEST_DEVICE", device)
        return run_stage(*arguments)

    torch.manual_seed(0)
    return run


@pytest.mark.parametrize("stage", ["encoder", "motion"])
def test_each_network_agrees_with_torchscript_and_the_cpu(native, run_on, stage):
    sound = {"samples": torch.randn(2, 16080) / 10}
    inputs = sound if stage == "encoder" else twin.random_inputs(twin.Config(), 2, 25)
    ours = run_on("cuda", stage, native, inputs)
    assert (ours - run_on("cuda", stage, native / "script", inputs)).abs().max() < 1e-3
    assert (ours - run_on("cpu", stage, native, inputs)).abs().max() < 1e-3


def test_whole_conversations_agree(native, run_on):
    inputs = {"samples": torch.randn(32000) / 10}

    def talk(device, stage, model):
        return run_on(device, stage, model, inputs), load_file("out.safetensors")[
            "pictures"
        ].numpy()

    motion, pictures = talk("cuda", "talk-fp32", native)
    assert pictures.std() > 20
    for other, bound in [
        (("cuda", "talk", native / "script"), 1e-3),
        (("cpu", "talk-fp32", native), 1e-3),
        (("cuda", "talk", native), 2e-2),  # fp16, on values of up to 5
    ]:
        other_motion, other_pictures = talk(*other)
        print(other, (other_motion - motion).abs().max(), psnr(other_pictures, pictures))
        assert (other_motion - motion).abs().max() < bound
        assert psnr(other_pictures, pictures) > 40
