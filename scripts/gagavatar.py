"""Does GAGAvatar's work for one identity, with the user's own checkout and checkpoint."""

import contextlib
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from renderers import GagRenderer
from torch import Tensor, nn
from torch.nn import functional

RUN = Path(__file__).resolve().parent / "run"
FOCAL = 12
PLANE_SIDE = 296
VERTICES = 5023
IDENTITY_SHAPES = {"image": (3, 512, 512), "shapecode": (300,), "transform_matrix": (3, 4)}


class WithoutNoise(nn.Module):
    def __init__(self, upsampler: nn.Module) -> None:
        super().__init__()
        self.upsampler = upsampler

    def forward(self, features: Tensor) -> Tensor:
        image: Tensor = self.upsampler(features, randomize_noise=False)
        return image


def load_network(checkout: Path, checkpoint: Path) -> Any:
    weights = torch.load(checkpoint, "cpu", weights_only=False)["model"]
    sys.path.insert(0, str(checkout.resolve()))
    with contextlib.chdir(checkout):
        network = importlib.import_module("core.models.GAGAvatar.models").GAGAvatar()
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if needed := [name for name in missing if not name.startswith("percep_loss")]:
        raise ValueError(f"{checkpoint}: has no {needed[0]}")
    return network.eval()


def load_identity(tracked: Path, name: str) -> dict[str, Tensor]:
    people = torch.load(tracked, "cpu", weights_only=False)
    if name not in people:
        raise ValueError(f"{tracked}: has no {name}, only {', '.join(people)}")
    identity = {key: torch.as_tensor(people[name][key]).float() for key in IDENTITY_SHAPES}
    for key, shape in IDENTITY_SHAPES.items():
        if (found := tuple(identity[key].shape)) != shape:
            raise ValueError(f"{tracked}: {key} should have shape {shape} but has {found}")
    return identity


def axes_of(quaternions: Tensor, scales: Tensor) -> Tensor:
    """[9, n]. The weights were trained on quaternions of any length, so none is normalised."""
    w, v = quaternions[:, :1, None], quaternions[:, 1:]
    cross = torch.cross(torch.eye(3)[None], v[:, None], -1)
    rotation = torch.eye(3) + 2 * w * cross + 2 * cross @ cross
    return (rotation * scales[:, None]).mT.flatten(1).T.contiguous()


def make_gaussians(network: Any, identity: dict[str, Tensor]) -> dict[str, Tensor]:
    turn, shift = identity["transform_matrix"][:, :3], identity["transform_matrix"][:, 3]
    eye, forward = -turn @ shift, turn[:, 2]
    y, x = torch.cartesian_prod(*[torch.linspace(1, -1, PLANE_SIDE) / FOCAL] * 2).T
    plane = eye + (eye @ forward).abs() * torch.stack([x, y, torch.ones_like(x)], 1) @ turn.T

    image = functional.interpolate(identity["image"][None], 518, mode="bilinear", antialias=True)
    local, overall = network.base_model(image)
    direction = network.harmo_encoder(forward[None])
    per_vertex = torch.cat([network.head_base, overall.expand(VERTICES, -1)], 1)[None]
    front, back = (
        part(local, direction) for part in (network.gs_generator_l0, network.gs_generator_l1)
    )
    parts = [network.gs_generator_g(per_vertex, direction), front, back]

    def joined(name: str, width: int) -> Tensor:
        values = torch.cat([part[name][0] for part in parts])
        if (found := tuple(values.shape)) != (wanted := (VERTICES + 2 * PLANE_SIDE**2, width)):
            raise ValueError(f"GAGAvatar's {name} should have shape {wanted} but has {found}")
        return values

    offsets = torch.cat([front["positions"][0], -back["positions"][0]])
    return {
        "axes": axes_of(joined("rotations", 4), joined("scales", 3)),
        "colour": joined("colors", 32).T.contiguous(),
        "opacity": joined("opacities", 1)[:, 0],
        "planes": (plane.repeat(2, 1) + offsets * forward).T.contiguous(),
    }


@torch.no_grad()
def renderer(
    checkout: Path, checkpoint: Path, tracked: Path, name: str, flame: Path, layout: str
) -> GagRenderer:
    identity = load_identity(tracked, name)
    with tempfile.TemporaryDirectory() as folder:
        shape, clay = Path(folder, "shape.npz"), Path(folder, "clay.safetensors")
        np.savez(
            shape, shape=identity["shapecode"][None], exp=np.zeros((1, 50)), pose=np.zeros((1, 6))
        )
        options = [f"--layout={layout}", f"--shape={shape}", f"--output={clay}"]
        subprocess.run([RUN, "avatar", "clay", flame.absolute(), *options], check=True)
        network = load_network(checkout, checkpoint)
        upsampler = torch.jit.trace(WithoutNoise(network.upsampler), torch.zeros(1, 32, 512, 512))
        gaussians = make_gaussians(network, identity)
        return GagRenderer(clay, gaussians, identity["transform_matrix"][:, 3], upsampler)
