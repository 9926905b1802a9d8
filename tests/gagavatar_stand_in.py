"""GAGAvatar's interface and sizes, with just one visible Gaussian in each of its three parts."""

import torch
from torch import nn

VERTEX = 1234
PLANE_POINT = (100, 180)
OFFSET = 0.4
CHANNELS = [31, 7, 16]


def gaussians(count, visible, channel):
    part = {
        "colors": torch.zeros(1, count, 32),
        "opacities": torch.zeros(1, count, 1),
        "scales": torch.full((1, count, 3), 0.025),
        "rotations": torch.zeros(1, count, 4),
        "positions": torch.full((1, count, 1), OFFSET),
    }
    part["opacities"][0, visible] = part["colors"][0, visible, channel] = 1
    return part


class Upsampler(nn.Module):
    def forward(self, x, randomize_noise=True):
        return x[:, CHANNELS] + (torch.rand(1, 3, 512, 512) if randomize_noise else 0)


class GAGAvatar(nn.Module):
    def __init__(self):
        super().__init__()
        self.head_base = nn.Parameter(torch.zeros(5023, 256))
        self.upsampler = Upsampler()

    def base_model(self, image):
        assert image.shape == (1, 3, 518, 518)
        return torch.empty(1, 256, 296, 296), torch.zeros(1, 768)

    def harmo_encoder(self, direction):
        assert direction.shape == (1, 3)
        return torch.zeros(1, 27)

    def gs_generator_g(self, features, direction):
        assert (features.shape, direction.shape) == ((1, 5023, 1024), (1, 27))
        return gaussians(5023, VERTEX, CHANNELS[0])

    def gs_generator_l0(self, features, direction):
        return gaussians(296**2, 296 * PLANE_POINT[0] + PLANE_POINT[1], CHANNELS[1])

    def gs_generator_l1(self, features, direction):
        return gaussians(296**2, 296 * PLANE_POINT[0] + PLANE_POINT[1], CHANNELS[2])
