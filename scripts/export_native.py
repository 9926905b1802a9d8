#!/usr/bin/env python
"""Turn an exported transformer back into safetensors. The model's other stages are copied."""

import argparse
import json
import shutil
from pathlib import Path

import exporting
import torch
import twin
from safetensors.torch import save_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a TorchScript transformer")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    args = parser.parse_args()
    model = json.loads((args.model / "model.json").read_text("utf-8-sig"))
    module = model.get("torchscript", {}).pop("motion", "")
    if not module:
        raise ValueError(f"{args.model}: its transformer is already native")
    weights = torch.jit.load(args.model / module, "cpu").state_dict()
    with exporting.pending(args.output) as folder:
        shutil.copytree(args.model, folder, ignore=shutil.ignore_patterns(module, ".*"))
        save_file(
            {name: t.contiguous() for name, t in weights.items()}, folder / "motion.safetensors"
        )
        (folder / "model.json").write_text(json.dumps(model, indent=2) + "\n")
        try:
            twin.load(folder)
        except (KeyError, RuntimeError) as error:
            raise ValueError(
                f"{module}: is not the transformer that model.json describes"
            ) from error


if __name__ == "__main__":
    exporting.run(main)
