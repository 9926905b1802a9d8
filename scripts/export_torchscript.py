#!/usr/bin/env python
"""Write a model's stages as TorchScript modules: by default, all of the shipped model's."""

import argparse
import json
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import exporting
import gagavatar
import renderers
import torch
import twin
from torch import Tensor, nn

SHIPPED = Path(__file__).resolve().parent.parent / "models/default"
STAGES = ["encoder", "motion", "renderer"]


def first(output: Tensor | tuple[Tensor, ...]) -> Tensor:
    return output[0] if isinstance(output, tuple) else output


class Encoder(nn.Module):
    def __init__(self, source: str, layers: list[int] | None) -> None:
        from transformers import AutoFeatureExtractor, AutoModel, logging

        super().__init__()
        logging.set_verbosity_error()
        self.normalise = AutoFeatureExtractor.from_pretrained(source).do_normalize
        self.network = AutoModel.from_pretrained(source)
        self.layers = layers or list(range(13))
        blocks = self.network.encoder.layers
        if max(self.layers) > len(blocks):
            raise ValueError(
                f"the model needs layer {max(self.layers)}, but {source} has {len(blocks)}"
            )
        if self.network.config.do_stable_layer_norm:
            raise ValueError(f"{source}: only base-style encoders are supported")
        del blocks[max(self.layers) :]

    def forward(self, samples: Tensor) -> Tensor:
        if self.normalise:
            variance, mean = torch.var_mean(samples, 1, correction=0, keepdim=True)
            samples = (samples - mean) / (variance + 1e-7).sqrt()
        # The network's own forward makes an attention mask, which a trace would tie to the CPU.
        network, encoder = self.network, self.network.encoder
        x = first(network.feature_projection(network.feature_extractor(samples).transpose(1, 2)))
        states = [encoder.layer_norm(x + encoder.pos_conv_embed(x))]
        for block in encoder.layers:
            states.append(first(block(states[-1])))
        return torch.stack([states[layer] for layer in self.layers], 1)


@torch.no_grad()
def traced_encoder(config: dict[str, Any]) -> Any:
    encoder = Encoder(config["source"], config.get("layers")).eval()
    torch.backends.cudnn.allow_tf32 = False  # A trace keeps this, and fp32 is promised.
    with warnings.catch_warnings(action="ignore"):  # What they warn of is checked below.
        traced = torch.jit.trace(encoder, torch.randn(1, 8000), check_trace=False)
    other = torch.randn(2, 13000)
    if (traced(other) - encoder(other)).abs().max() > 1e-3:
        raise ValueError("tracing this encoder fixed the length of its input")
    if "Device = prim::Constant" in str(traced.inlined_graph):
        raise ValueError("tracing this encoder tied it to the CPU")
    return traced


def make_renderer(args: argparse.Namespace, layout: str) -> nn.Module:
    if args.gagavatar:
        return gagavatar.renderer(
            args.gagavatar, args.checkpoint, args.tracked, args.identity, args.flame, layout
        )
    avatar = args.avatar or SHIPPED / "avatar.safetensors"
    if (found := renderers.metadata(avatar).get("layout")) != layout:
        raise ValueError(
            f"{avatar}: its layout is {found}, but the model's is {layout}; name another with"
            " --avatar (`embodiedhead avatar clay` makes one from FLAME), or use --gagavatar"
        )
    return renderers.AvatarRenderer(avatar)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    parser.add_argument("--model", type=Path, default=SHIPPED, help="a model's folder")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--encoder", help="a hub name or a folder, in place of the model's")
    parser.add_argument("--avatar", type=Path, help="in place of the model's")
    group = parser.add_argument_group("GAGAvatar, whose code and files are run")
    group.add_argument("--gagavatar", type=Path, help="your checkout")
    group.add_argument("--checkpoint", type=Path, help="GAGAvatar.pt")
    group.add_argument("--tracked", type=Path, help="tracked.pt")
    group.add_argument("--identity", help="the name of an image in it")
    group.add_argument("--flame", type=Path, help="from convert_flame.py")
    args = parser.parse_args()
    together = [args.gagavatar, args.checkpoint, args.tracked, args.identity, args.flame]
    if any(together) and not all(together):
        parser.error("--gagavatar, --checkpoint, --tracked, --identity and --flame go together")
    if not args.avatar and (args.model / "avatar.safetensors").exists():
        args.avatar = args.model / "avatar.safetensors"
    return args


def main() -> None:
    args = parse_arguments()
    model = json.loads((args.model / "model.json").read_text("utf-8-sig"))
    encoder = model.setdefault("encoder", {})
    if args.encoder:
        encoder |= {"source": args.encoder, "sha256": {}}
    if (local := Path("." if args.encoder else args.model, encoder.get("source", "?"))).is_dir():
        encoder["source"] = str(local.resolve())

    makers: dict[str, Callable[[], object]] = {
        "encoder": lambda: traced_encoder(encoder),
        "motion": lambda: torch.jit.script(twin.load(args.model)[0]),
        "renderer": lambda: torch.jit.script(make_renderer(args, model.get("layout", "arkit"))),
    }
    modules = model.setdefault("torchscript", {})
    with exporting.pending(args.output) as folder:
        folder.mkdir()
        for stage, make in reversed(makers.items()):
            if stage in args.stages:
                modules[stage] = f"{stage}.pt"
                torch.jit.save(make(), folder / modules[stage])
            elif modules.get(stage):
                shutil.copyfile(args.model / modules[stage], folder / Path(modules[stage]).name)
        if not modules.get("motion"):
            shutil.copyfile(args.model / "motion.safetensors", folder / "motion.safetensors")
        if args.avatar and not modules.get("renderer"):
            shutil.copyfile(args.avatar, folder / "avatar.safetensors")
        (folder / "model.json").write_text(json.dumps(model, indent=2) + "\n")


if __name__ == "__main__":
    exporting.run(main)
