"""The C++ networks against transformers and the PyTorch twin."""

import json
from pathlib import Path

import pytest
import torch
import twin
from conftest import HELLO, SHIPPED, run_stage, samples_of
from safetensors.torch import save_file
from transformers import AutoFeatureExtractor, AutoModel

MODEL = json.loads((SHIPPED / "model.json").read_text())


def encoder_error(name, encoder, speech):
    Path("model.json").write_text(json.dumps({"encoder": encoder}))
    prepared = AutoFeatureExtractor.from_pretrained(name)(
        speech, sampling_rate=16000, return_tensors="pt"
    )
    with torch.inference_mode():
        states = AutoModel.from_pretrained(name)(prepared.input_values, output_hidden_states=True)
    ours = run_stage("encoder", ".", {"samples": torch.tensor(speech)[None]})
    return (ours - torch.stack(states.hidden_states, 1)).abs().max()


@pytest.fixture
def speech():
    return samples_of(HELLO, "-ar", "16000", "-t", "6")


def test_the_shipped_encoder_matches_transformers_in_every_layer(speech):
    encoder = MODEL["encoder"] | {"layers": list(range(13))}
    assert encoder_error(encoder["source"], encoder, speech) < 1e-3


@pytest.mark.parametrize("silence", [0, 7400, 7440])
def test_a_folder_with_a_distilled_hubert_matches_transformers(tiny_encoder, speech, silence):
    speech = speech[8000:].copy()
    speech[320:silence] = 0.01
    encoder = {"source": str(tiny_encoder), "layers": [0, 1, 2]}
    assert encoder_error(tiny_encoder, encoder, speech) < 1e-3


@pytest.mark.parametrize("stage", ["motion", "motion-in-training"])
@pytest.mark.parametrize("frames", [5, 100])
def test_the_shipped_transformer_matches_its_twin(stage, frames):
    torch.manual_seed(frames)
    model, config = twin.load(SHIPPED)
    inputs = twin.random_inputs(config, 2, frames, lookahead=2)
    assert (run_stage(stage, SHIPPED, inputs) - twin.sample(model, inputs)).abs().max() < 1e-3


def test_the_papers_transformer_matches_its_twin():
    torch.manual_seed(0)
    model = twin.FlowTransformer(twin.Config())
    save_file(model.state_dict(), "motion.safetensors")
    Path("model.json").write_text('{"layout": "flame"}')
    inputs = twin.random_inputs(twin.Config(), 1, 100)
    expected = twin.sample(model, inputs)
    assert (expected - inputs["noise"]).std() > 0.1
    assert (run_stage("motion", ".", inputs) - expected).abs().max() < 1e-3
