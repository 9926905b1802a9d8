"""Renderer modules for TorchScript. They pose a rig in PyTorch, and call the C++ rasteriser."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

# Only the signature is needed to export. The library supplies the operator when it runs a module.
torch.library.define(
    "embodiedhead::rasterise",
    "(Tensor vertices, Tensor triangles, Tensor triangle, Tensor centre, Tensor axes,"
    " Tensor colour, Tensor opacity, int size, float focal, bool layered) -> Tensor",
)


def metadata(avatar: Path) -> dict[str, str]:
    with safe_open(avatar, "pt") as file:
        return dict(file.metadata() or {})


def rotation_matrices(axis_angles: Tensor) -> Tensor:
    """[n, 3] to [n, 3, 3]."""
    identity = torch.eye(3, device=axis_angles.device)
    return torch.matrix_exp(torch.cross(identity[None], axis_angles[:, None], -1))


class Rig(nn.Module):
    def __init__(self, stored: dict[str, Tensor]) -> None:
        super().__init__()
        self.parents: list[int] = stored["parents"].tolist()
        self.rest = nn.Buffer(stored["rest"].float())
        self.shapes = nn.Buffer(stored["shapes"].float())
        self.joints = nn.Buffer(stored["joints"].float())
        self.skin = nn.Buffer(stored["skin"].float())
        self.rotations = nn.Buffer(stored["rotations"].float())
        self.translations = nn.Buffer(stored["translations"].float())
        still = torch.zeros(len(self.shapes), len(self.joints), 3)
        self.joint_shapes = nn.Buffer(stored.get("joint_shapes", still).float())
        self.correctives = nn.Buffer(stored.get("correctives", self.shapes[:0]).float())

    def forward(self, motion: Tensor) -> Tensor:
        """[values] to [3, vertices]."""
        weights = motion[: len(self.shapes)]
        turns = rotation_matrices(torch.einsum("m,mjc->jc", motion, self.rotations))
        shaped = self.rest + torch.einsum("s,scv->cv", weights, self.shapes)
        if len(self.correctives) > 0:
            bends = (turns[1:] - torch.eye(3, device=motion.device)).flatten()
            shaped = shaped + torch.einsum("s,scv->cv", bends, self.correctives)
        pivots = self.joints + torch.einsum("s,sjc->jc", weights, self.joint_shapes)
        shifts = torch.einsum("m,mjc->jc", motion, self.translations)
        shifts = shifts + pivots - torch.einsum("jab,jb->ja", turns, pivots)
        posed = torch.zeros_like(shaped)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                shifts[joint] = shifts[parent] + turns[parent] @ shifts[joint]
                turns[joint] = turns[parent] @ turns[joint]
            posed += self.skin[joint] * (turns[joint] @ shaped + shifts[joint, :, None])
        return posed


class AvatarRenderer(nn.Module):
    """Any avatar file, whether its rig is ours or FLAME."""

    def __init__(self, avatar: Path) -> None:
        super().__init__()
        stored = load_file(avatar)
        self.layered = metadata(avatar)["order"] == "layered"
        self.rig = Rig(stored)
        centre_x, centre_y, side, distance = stored["view"].tolist()
        self.focal = distance / side
        self.offset = nn.Buffer(torch.tensor([[-centre_x], [centre_y], [distance]]))
        self.flip = nn.Buffer(torch.tensor([[1.0], [-1.0], [-1.0]]))
        self.triangles = nn.Buffer(stored["triangles"])
        self.triangle = nn.Buffer(stored["triangle"])
        self.centre = nn.Buffer(stored["centre"].float())
        self.axes = nn.Buffer(stored["axes"].float())
        self.colour = nn.Buffer(stored["colour"].float())
        self.opacity = nn.Buffer(stored["opacity"].float())

    def forward(self, motion: Tensor, size: int) -> Tensor:
        picture: Tensor = torch.ops.embodiedhead.rasterise(
            self.offset + self.flip * self.rig(motion),
            self.triangles,
            self.triangle,
            self.centre,
            self.axes,
            self.colour,
            self.opacity,
            size,
            size * self.focal,
            self.layered,
        )
        return picture


class GagRenderer(nn.Module):
    """GAGAvatar: Gaussians of 32 channels, the first of which sit on FLAME's vertices."""

    def __init__(
        self, clay: Path, gaussians: dict[str, Tensor], camera: Tensor, upsampler: nn.Module
    ) -> None:
        super().__init__()
        stored = load_file(clay)
        # The root and the neck turn the camera instead, so the shoulders turn with the head.
        self.head_turn = nn.Buffer(stored["rotations"][:, :2].sum(1))
        self.head_shift = nn.Buffer(stored["translations"][:, 0].clone())
        stored["rotations"][:, :2] = stored["translations"][:] = 0
        self.rig = Rig(stored)
        self.offset = nn.Buffer(camera * torch.tensor([-1.0, -1.0, 1.0]))
        self.flip = nn.Buffer(torch.tensor([1.0, -1.0, -1.0]))
        self.planes = nn.Buffer(gaussians["planes"])
        self.axes = nn.Buffer(gaussians["axes"])
        self.colour = nn.Buffer(gaussians["colour"])
        self.opacity = nn.Buffer(gaussians["opacity"])
        self.triangles = nn.Buffer(torch.tensor([[0, 1, 2]], dtype=torch.int32))
        self.triangle = nn.Buffer(torch.zeros_like(self.opacity, dtype=torch.int32))
        self.upsampler = upsampler

    def forward(self, motion: Tensor, size: int) -> Tensor:
        scale, side, focal = 5.0, 512, 3072.0
        # Every Gaussian is bound to one triangle, whose edges are the head's x and y axes.
        turn = self.flip[:, None] * rotation_matrices(motion[None] @ self.head_turn)[0]
        origin = self.offset + self.flip * scale * (motion @ self.head_shift)
        features = torch.ops.embodiedhead.rasterise(
            torch.stack([origin, origin + turn[:, 0], origin + turn[:, 1]], 1),
            self.triangles,
            self.triangle,
            torch.cat([scale * self.rig(motion), self.planes], 1),
            self.axes,
            self.colour,
            self.opacity,
            side,
            focal,
            False,
        )
        image = self.upsampler(features[None, :-1])
        image = functional.interpolate(image, [size, size], mode="bilinear", antialias=True)[0]
        return torch.cat([image, torch.ones_like(image[:1])])
