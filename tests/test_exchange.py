"""Other programs' avatars, as generated stand-ins, and PLY files as a viewer would read them."""

import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import SHIPPED, frames_of, refusal, run
from safetensors.numpy import load_file
from scipy.spatial.transform import Rotation

COLOUR = 0.28209479


def numbered(prefix, values):
    return {f"{prefix}_{i}": column for i, column in enumerate(values.T)}


def random_gaussians(count, scale):
    random = np.random.default_rng(0)
    return (
        dict(zip("xyz", random.normal(0, scale, (3, count)), strict=True))
        | numbered("f_dc", random.random((count, 3)))
        | {"opacity": random.normal(1, 1, count)}
        | numbered("scale", np.log(scale * random.uniform(0.3, 1, (count, 3))))
        | numbered("rot", random.normal(size=(count, 4)))
    )


def ply_bytes(columns):
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(columns['x'])}"]
    header += [f"property float {name}" for name in columns] + ["end_header\n"]
    return "\n".join(header).encode() + np.stack(list(columns.values()), 1).astype("<f4").tobytes()


def stacked(columns, *names):
    return np.stack([columns[name] for name in names], 1)


def covariances(columns):
    turns = Rotation.from_quat(stacked(columns, "rot_1", "rot_2", "rot_3", "rot_0")).as_matrix()
    axes = turns * np.exp(stacked(columns, "scale_0", "scale_1", "scale_2"))[:, None]
    return axes @ axes.mT


def exported(avatar):
    """Its columns, then its centres and covariances with y up and z toward the viewer."""
    run("avatar", "export", avatar, "-o", "out.ply")
    header, body = Path("out.ply").read_bytes().split(b"end_header\n", 1)
    names = [line.split()[2] for line in header.decode().splitlines() if "property" in line]
    columns = np.frombuffer(body, [(name, "<f4") for name in names])
    flip = np.diag([1, -1, -1])
    return columns, stacked(columns, *"xyz") @ flip, flip @ covariances(columns) @ flip


def close(found, expected):
    sizes = np.abs(expected).max((1, 2), keepdims=True)
    return np.allclose(found / sizes, expected / sizes, atol=0.01)


def test_the_shipped_face_exports_as_a_standard_ply():
    columns, centres, _ = exported(SHIPPED / "avatar.safetensors")
    stored = load_file(SHIPPED / "avatar.safetensors")
    assert len(columns.dtype.names) == 62
    assert columns.dtype.names[-8:-6] == ("opacity", "scale_0")
    assert np.allclose(0.5 + COLOUR * columns["f_dc_1"], stored["colour"][1], atol=1e-3)
    assert np.allclose(1 / (1 + np.exp(-columns["opacity"])), stored["opacity"], atol=1e-3)
    a, b, c = stored["rest"].T[stored["triangles"][stored["triangle"]]].swapaxes(0, 1)
    along, across = stored["centre"][:2, :, None]
    assert np.allclose(centres, a + along * (b - a) + across * (c - a), atol=1e-5)


def glb_bytes(points, jaw_vertex):
    """Every vertex follows the head, and a sparse jawOpen drops one of them by 5 cm."""
    count = len(points)
    bind = np.eye(4)
    bind[3, 1] = -1.6
    arrays = [points, np.tile([1, 0, 0, 0], (count, 1)), np.tile([1.0, 0, 0, 0], (count, 1))]
    arrays += [np.stack([np.eye(4), bind]), np.array([jaw_vertex, 0]), np.array([0, -0.05, 0])]
    types = ["<f4", "u1", "<f4", "<f4", "<u2", "<f4"]
    parts = [array.astype(kind).tobytes() for array, kind in zip(arrays, types, strict=True)]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    sparse = {"indices": {"bufferView": 4, "componentType": 5123}, "values": {"bufferView": 5}}
    floats = {"componentType": 5126, "count": count}
    attributes = {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}
    scene = {
        "bufferViews": [{"byteOffset": start} for start in starts[:-1]],
        "accessors": [
            floats | {"bufferView": 0, "type": "VEC3"},
            floats | {"bufferView": 1, "type": "VEC4", "componentType": 5121},
            floats | {"bufferView": 2, "type": "VEC4"},
            floats | {"bufferView": 3, "type": "MAT4", "count": 2},
            floats | {"type": "VEC3", "sparse": sparse | {"count": 1}},
        ],
        "meshes": [
            {
                "primitives": [{"attributes": attributes, "targets": [{"POSITION": 4}]}],
                "extras": {"targetNames": ["jawOpen"]},
            }
        ],
        "nodes": [{"name": "hip"}, {"name": "head"}],
        "skins": [{"joints": [0, 1], "inverseBindMatrices": 3}],
    }
    text, data = json.dumps(scene).encode(), b"".join(parts)
    chunks = [struct.pack("<I", len(text)), b"JSON", text, struct.pack("<I", len(data)), b"BIN\0"]
    return b"glTF" + bytes(8) + b"".join(chunks) + data


def write_lam(gaussians, glb):
    with zipfile.ZipFile("lam.zip", "w") as archive:
        archive.writestr("__MACOSX/me/skin.glb", b"junk")
        archive.writestr("me/skin.glb", glb)
        archive.writestr("me/offset.ply", ply_bytes(gaussians))


POINTS = np.random.default_rng(1).normal([0, 1.68, 0], 0.04, (20, 3))


def test_a_lam_avatar_keeps_its_gaussians_and_moves_them():
    gaussians = random_gaussians(20, 0.005)
    write_lam(gaussians, glb_bytes(POINTS, 7))
    run("avatar", "import", "lam.zip", "-o", "me.safetensors")
    columns, centres, spreads = exported("me.safetensors")
    assert np.allclose(centres, POINTS + stacked(gaussians, *"xyz"), atol=1e-5)
    assert close(spreads, covariances(gaussians))
    assert np.allclose(0.5 + COLOUR * columns["f_dc_2"], gaussians["f_dc_2"], atol=1e-3)
    stored = load_file("me.safetensors")
    assert np.argwhere(stored["shapes"]).tolist() == [[17, 1, 7]]
    assert np.allclose(stored["joints"][1], [0, 1.6, 0], atol=1e-5)

    np.save("motion.npy", np.outer([0, 1], np.arange(60) == 17).astype(float))
    run("render", "--from-motion=motion.npy", "--avatar=me.safetensors", "-o", "out.mp4")
    assert np.ptp(frames_of("out.mp4"), axis=0).max() > 40


@pytest.mark.parametrize(
    ("count", "glb", "cause"),
    [
        (19, glb_bytes(POINTS, 7), "should be 19 of VEC3"),
        (20, glb_bytes(POINTS, 20), "index out of range"),
        (20, glb_bytes(POINTS, 7)[:-8], "cut short"),
        (20, b"solid cube", "not a binary glTF"),
    ],
    ids=["count", "index", "short", "other"],
)
def test_a_damaged_lam_avatar_is_refused_by_name(count, glb, cause):
    write_lam(random_gaussians(count, 0.005), glb)
    line = refusal("avatar", "import", "lam.zip", "-o", "me.safetensors")
    assert "lam.zip (skin.glb)" in line
    assert cause in line
    assert not Path("me.safetensors").exists()


def test_gaussian_avatars_lie_where_their_triangle_frames_say(flame):
    random = np.random.default_rng(2)
    identity, offsets = random.normal(size=300), random.normal(0, 1e-4, (1, 5143, 3))
    bound = np.r_[random.integers(9976, size=49), 10143]
    gaussians = random_gaussians(50, 0.5) | {"binding_0": bound}
    gaussians |= numbered("f_rest", np.tile(np.arange(45) == 16, (50, 1)) / -4)
    Path("ga").mkdir()
    Path("ga/point_cloud.ply").write_bytes(ply_bytes(gaussians))
    np.savez("ga/flame_param.npz", shape=identity, static_offset=offsets)
    assert "flame.is.tue.mpg.de" in refusal("avatar", "import", "ga", "-o", "me.safetensors")
    run("avatar", "import", "ga", "--flame", flame.path, "-o", "me.safetensors")

    stored = load_file("me.safetensors")
    vertices = stored["rest"].T
    person = flame.vertices(identity, np.zeros(100), np.zeros((5, 3)))
    assert np.allclose(vertices[:5023], person + offsets[0, :5023], atol=1e-6)
    assert stored["triangles"][[9976, -1]].tolist() == [[5023, 5054, 5053], [5141, 5142, 5082]]
    assert stored["skin"][1:3, 5023::15].T.argmax(1).tolist() == [0, 1, 0, 1, 0, 0, 1, 1]

    corners = vertices[stored["triangles"][bound]].astype(float)
    first, second = (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    a, n = (v / np.linalg.norm(v, axis=1)[:, None] for v in (first, np.cross(first, second)))
    b = np.cross(a, n)
    size = (np.linalg.norm(first, axis=1) + np.abs(np.vecdot(b, second))) / 2
    frames = size[:, None, None] * np.stack([a, n, b], 2)
    columns, centres, spreads = exported("me.safetensors")
    expected = corners.mean(1) + np.matvec(frames, stacked(gaussians, *"xyz"))
    assert np.allclose(centres, expected, atol=2e-4)
    assert close(spreads, frames @ covariances(gaussians) @ frames.mT)
    # The green channel's harmonic of z, seen from the front.
    assert np.allclose(columns["f_dc_1"], gaussians["f_dc_1"] + 0.4886 / 4 / COLOUR, atol=5e-3)
