"""The motion transformer in plain PyTorch: the tests' oracle and the benchmark's baseline.

Its parameters have the names that motion.safetensors uses.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's."""

    codes: int = 115
    encoder_layers: int = 13
    encoder_width: int = 768
    blocks: int = 8
    width: int = 448
    heads: int = 8
    feed_forward: int = 1792
    film_width: int = 112
    time_width: int = 448
    reference_width: int = 112
    summary_width: int = 224
    magnitude_width: int = 112
    shape_values: int = 100
    history_groups: tuple[int, ...] = (40, 20, 10, 5)
    tokens_per_group: int = 5
    locality: int = 2
    predicts_motion: bool = False

    @staticmethod
    def of(model: dict[str, Any]) -> "Config":
        """From the contents of a model.json that lists its codes."""
        sizes = model["motion"] | {"codes": len(model["motion"]["codes"])}
        return Config(encoder_layers=len(model["encoder"]["layers"]), **sizes)

    @property
    def global_width(self) -> int:
        return self.time_width + self.reference_width + self.summary_width + self.magnitude_width


def phases(positions: Tensor, count: int) -> Tensor:
    return positions[:, None] * torch.exp(-math.log(10_000) * torch.arange(count) / count)


def rotate(x: Tensor, start: int) -> Tensor:
    """Rotary positions for x [batch, heads, tokens, head width]."""
    first, second = x.chunk(2, -1)
    angle = phases(start + torch.arange(x.shape[2]), first.shape[-1])
    cos, sin = angle.cos(), angle.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def modulate(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.modulation = nn.Linear(config.global_width, 9 * width)
        self.self_qkv = nn.Linear(width, 3 * width)
        self.self_out = nn.Linear(width, width)
        self.film_hidden = nn.Linear(1, config.film_width)
        self.film_out = nn.Linear(config.film_width, 2 * width)
        self.cross_q = nn.Linear(width, width)
        self.cross_kv = nn.Linear(width, 2 * width)
        self.cross_out = nn.Linear(width, width)
        self.expand = nn.Linear(width, config.feed_forward)
        self.contract = nn.Linear(config.feed_forward, width)

    def heads(self, x: Tensor) -> Tensor:
        return x.reshape(*x.shape[:2], self.config.heads, -1).transpose(1, 2)

    def listen(self, audio: Tensor, labels: Tensor, past: int) -> tuple[Tensor, Tensor]:
        """The audio's keys and values, which every Euler step shares."""
        alpha, beta = self.film_out(functional.gelu(self.film_hidden(labels[..., None]))).chunk(
            2, -1
        )
        key, value = map(self.heads, self.cross_kv(audio * (1 + alpha) + beta).chunk(2, -1))
        return rotate(key, past), value

    def forward(
        self, h: Tensor, condition: Tensor, audio: tuple[Tensor, Tensor], past: int
    ) -> Tensor:
        m = self.modulation(condition).chunk(9, -1)
        query, key, value = map(self.heads, self.self_qkv(modulate(h, m[0], m[1])).chunk(3, -1))
        seen = functional.scaled_dot_product_attention(rotate(query, 0), rotate(key, 0), value)
        h = h + m[2] * self.self_out(seen.transpose(1, 2).flatten(2))

        window = h[:, past:]
        query = rotate(self.heads(self.cross_q(modulate(window, m[3], m[4]))), past)
        distance = torch.arange(window.shape[1])[:, None] - torch.arange(audio[0].shape[2])
        heard = functional.scaled_dot_product_attention(
            query, *audio, distance.abs() <= self.config.locality
        )
        window = window + m[5] * self.cross_out(heard.transpose(1, 2).flatten(2))

        h = torch.cat([h[:, :past], window], 1)
        change: Tensor = self.contract(functional.gelu(self.expand(modulate(h, m[6], m[7]))))
        return h + change * m[8]


class FlowTransformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.local_mix = nn.Parameter(torch.randn(config.encoder_layers))
        self.global_mix = nn.Parameter(torch.randn(config.encoder_layers))
        self.audio_conv = nn.Conv1d(config.encoder_width, width, 5, stride=2, padding=2)
        self.audio_norm = nn.LayerNorm(width)
        self.input = nn.Linear(config.codes + 1, width)
        self.history = nn.ModuleList(
            nn.Linear(frames // config.tokens_per_group * width, width)
            for frames in config.history_groups
        )
        self.time = nn.Linear(config.time_width, config.time_width)
        self.reference = nn.Linear(config.shape_values + config.codes, config.reference_width)
        self.summary = nn.Linear(config.encoder_width, config.summary_width)
        self.magnitude = nn.Linear(2, config.magnitude_width)
        self.stack = [Block(config) for _ in range(config.blocks)]
        self.blocks = nn.ModuleList(self.stack)
        self.final_modulation = nn.Linear(config.global_width, 2 * width)
        self.output = nn.Linear(width, config.codes)

    def forward(self, inputs: dict[str, Tensor], steps: int = 4) -> Tensor:
        """Samples one window. `inputs` has the fields of motion::Inputs, and `noise`."""
        config, labels = self.config, inputs["labels"]
        local, overall = (
            torch.einsum("blfw,l->bfw", inputs["features"], mix.softmax(0))
            for mix in (self.local_mix, self.global_mix)
        )
        audio = self.audio_norm(self.audio_conv(local.transpose(1, 2)).transpose(1, 2))
        audio_labels = labels[:, torch.arange(audio.shape[1]).clamp(max=labels.shape[1] - 1)]
        frames = self.input(torch.cat([inputs["history"], inputs["history_labels"][..., None]], -1))
        groups = zip(self.history, frames.split(config.history_groups, 1), strict=True)
        history = torch.cat(
            [
                pack(group.reshape(len(group), config.tokens_per_group, -1))
                for pack, group in groups
            ],
            1,
        )
        past = history.shape[1]
        heard = [block.listen(audio, audio_labels, past) for block in self.stack]
        fixed = [
            self.reference(inputs["reference"]),
            self.summary(overall.mean(1)),
            self.magnitude(inputs["magnitude"]),
        ]

        x = inputs["noise"]
        for step in range(steps):
            time = step / steps
            angle = phases(torch.full((len(x),), 1000 * time), config.time_width // 2)
            embedded = self.time(torch.cat([angle.cos(), angle.sin()], -1))
            condition = functional.silu(torch.cat([embedded, *fixed], -1))[:, None]
            h = torch.cat([history, self.input(torch.cat([x, labels[..., None]], -1))], 1)
            for block, keys_values in zip(self.stack, heard, strict=True):
                h = block(h, condition, keys_values, past)
            output = self.output(
                modulate(h[:, past:], *self.final_modulation(condition).chunk(2, -1))
            )
            x = x + ((output - x) / (1 - time) if config.predicts_motion else output) / steps
        return x


def random_inputs(config: Config, batch: int, frames: int, lookahead: int = 0) -> dict[str, Tensor]:
    history = sum(config.history_groups)
    return {
        "features": torch.randn(
            batch, config.encoder_layers, 2 * (frames + lookahead), config.encoder_width
        )
        / 4,
        "labels": torch.randn(batch, frames).sign(),
        "history": torch.randn(batch, history, config.codes) / 2,
        "history_labels": torch.randn(batch, history).sign(),
        "reference": torch.randn(batch, config.shape_values + config.codes),
        "magnitude": torch.rand(batch, 2),
        "noise": torch.randn(batch, frames, config.codes),
    }
