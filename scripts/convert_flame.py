#!/usr/bin/env python
"""Turn FLAME 2020, 2023 or 2023 Open into one safetensors file. No code in a pickle is run.

FLAME comes from https://flame.is.tue.mpg.de. The result stays under its licence.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import exporting
import inert_pickle
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

VERTICES, TRIANGLES, JOINTS = 5023, 9976, 5
Arrays = dict[str, NDArray[Any]]


class Source:
    """One of the user's files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.contents: Mapping[str, Any] = (
            np.load(path) if path.suffix == ".npz" else inert_pickle.load(path)
        )

    def read(self, key: str, *shape: int, below: int | None = None) -> NDArray[Any]:
        """A size of -1 matches any. With `below`, the values are indices."""
        if key not in self.contents:
            raise ValueError(f"{self.path}: has no {key}")
        try:
            values = inert_pickle.array(self.contents[key]).astype(np.float64)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{self.path}: {key} is not an array of numbers") from error
        if values.ndim == len(shape) + 1 and len(values) == 1:
            values = values[0]
        sizes = zip(shape, values.shape, strict=False)
        if values.ndim != len(shape) or any(wanted not in (-1, found) for wanted, found in sizes):
            raise ValueError(f"{self.path}: {key} should have shape {shape} but has {values.shape}")
        if not np.isfinite(values).all() or (below and ((values < 0) | (values >= below)).any()):
            raise ValueError(f"{self.path}: {key} has a value out of range")
        return values.astype(np.int64 if below else np.float32)


def read_model(source: Source) -> Arrays:
    parents = source.read("kintree_table", 2, JOINTS)[0]
    if parents[1:].tolist() != [0, 1, 1, 1]:
        raise ValueError(f"{source.path}: its joints are not FLAME's")
    return {
        "mean": source.read("v_template", VERTICES, 3).T,
        "shapes": source.read("shapedirs", VERTICES, 3, 400).T,
        "correctives": source.read("posedirs", VERTICES, 3, 9 * (JOINTS - 1)).T,
        "regressor": source.read("J_regressor", JOINTS, VERTICES),
        "skin": source.read("weights", VERTICES, JOINTS).T,
        "parents": np.array([-1, *parents[1:]], np.int64),
        "triangles": source.read("f", TRIANGLES, 3, below=VERTICES),
    }


def read_points(source: Source, faces: str, weights: str, triangles: NDArray[Any]) -> Arrays:
    corners = triangles[source.read(faces, -1, below=TRIANGLES)]
    return {"corners": corners, "weights": source.read(weights, len(corners), 3)}


def convert(args: argparse.Namespace) -> Arrays:
    arrays = read_model(Source(args.model))
    if args.masks:
        masks = Source(args.masks)
        for name in {"lips", "eye_region", "forehead", *masks.contents}:
            arrays[f"masks.{name}"] = masks.read(name, -1, below=VERTICES)
    if args.landmarks:
        source = Source(args.landmarks)
        points = read_points(
            source, "full_lmk_faces_idx", "full_lmk_bary_coords", arrays["triangles"]
        )
        arrays |= {f"landmarks.{name}": values[:68] for name, values in points.items()}
    if args.mediapipe:
        source = Source(args.mediapipe)
        points = read_points(source, "lmk_face_idx", "lmk_b_coords", arrays["triangles"])
        points["indices"] = source.read("landmark_indices", len(points["corners"]), below=478)
        arrays |= {f"mediapipe.{name}": values for name, values in points.items()}
    return {name: np.ascontiguousarray(values) for name, values in arrays.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="such as generic_model.pkl")
    parser.add_argument("--masks", type=Path, help="FLAME_masks.pkl, which eval needs")
    parser.add_argument("--landmarks", type=Path, help="landmark_embedding.npy")
    parser.add_argument("--mediapipe", type=Path, help="mediapipe_landmark_embedding.npz")
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    with exporting.pending(args.output) as path:
        save_file(convert(args), path, {"embodiedhead_flame": "1"})


if __name__ == "__main__":
    exporting.run(main)
