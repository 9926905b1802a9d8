"""A generated model with FLAME's shapes, the forms that FLAME is published in, and its sums."""

import pickle
import struct
import sys
import types
from collections import OrderedDict
from unittest import mock

import numpy as np
import scipy.sparse
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

VERTICES = 5023
PARENTS = [-1, 0, 1, 1, 1]


class Python2Pickler(pickle._Pickler):
    """Writes bytes as Python 2's `str`."""

    dispatch = dict(pickle._Pickler.dispatch)  # noqa: RUF012
    dispatch[bytes] = lambda self, data: self.write(b"T" + struct.pack("<i", len(data)) + data)


class Ch:
    __module__ = "chumpy.ch"

    def __init__(self, x):
        self.x, self._dirty_vars = x, set()


class StandIn:
    def __init__(self):
        random = np.random.default_rng(0)
        height = np.linspace(-1, 1, VERTICES)
        angle = 2.399963 * np.arange(VERTICES)
        ball = np.c_[
            np.sqrt(1 - height**2) * np.cos(angle), height, np.sqrt(1 - height**2) * np.sin(angle)
        ]
        faces = ConvexHull(ball).simplices
        inward = np.linalg.det(ball[faces]) < 0
        faces[inward] = faces[inward, ::-1]
        faces = faces[np.argsort(-ball[faces, 1].sum(1))][:9976]

        def smooth(count, size):
            waves = np.sin(
                ball @ random.normal(0, 3, (3, 3 * count)) + random.uniform(0, 6, 3 * count)
            )
            return size * waves.reshape(VERTICES, 3, count)

        regressor = random.random((5, VERTICES)) * (random.random((5, VERTICES)) < 0.002)
        weights = np.exp(3 * ball @ random.normal(size=(3, 5))) * [0.1, 3, 1, 0.1, 0.1]
        self.model = {
            "v_template": ball * [0.08, 0.12, 0.09],
            "f": faces.astype(np.uint32),
            "shapedirs": smooth(400, 4e-4),
            "posedirs": np.asfortranarray(smooth(36, 2e-3)),
            "J_regressor": scipy.sparse.csc_matrix(regressor / regressor.sum(1, keepdims=True)),
            "weights": weights / weights.sum(1, keepdims=True),
            "kintree_table": np.array([[4294967295, *PARENTS[1:]], range(5)]),
            "bs_style": "lbs",
        }
        self.masks = {
            "lips": np.arange(900, 1154),
            "eye_region": np.arange(3000, 3751),
            "forehead": np.arange(3700, 3833),
        }
        self.landmarks = random.integers(9976, size=70), random.dirichlet([1] * 3, 70)
        self.mediapipe = random.integers(9976, size=105), random.dirichlet([1] * 3, 105)
        self.mediapipe_indices = random.permutation(468)[:105]

    def pickled(self, version, file):
        if version == "open":
            file.write(pickle.dumps(self.model | {"supr_expression_metadata": {}}, 5))
            return
        chumpy = types.SimpleNamespace(Ch=Ch)
        with mock.patch.dict(sys.modules, {"chumpy": chumpy, "chumpy.ch": chumpy}):
            pickler = Python2Pickler if version == "2020" else pickle.Pickler
            pickler(file, 2).dump(self.model | {"shapedirs": Ch(self.model["shapedirs"])})

    def write(self, folder, version):
        """Returns the converter's arguments."""
        with open(folder / "model.pkl", "wb") as file:
            self.pickled(version, file)
        (folder / "masks.pkl").write_bytes(pickle.dumps(self.masks, 2))
        embedding = {
            "full_lmk_faces_idx": self.landmarks[0][None],
            "full_lmk_bary_coords": self.landmarks[1][None],
            "dynamic_lmk_faces_idx": OrderedDict(unread=1),
        }
        np.save(folder / "landmarks.npy", embedding)
        np.savez(
            folder / "mediapipe.npz",
            lmk_face_idx=self.mediapipe[0].astype(np.uint32),
            lmk_b_coords=np.asfortranarray(self.mediapipe[1]),
            landmark_indices=self.mediapipe_indices,
        )
        extras = ("masks.pkl", "landmarks.npy", "mediapipe.npz")
        return [
            folder / "model.pkl",
            *(f"--{name.split('.')[0]}={folder / name}" for name in extras),
        ]

    def vertices(self, identity, expression, angles, translation=0):
        """One frame, [vertices, 3]. `angles` is [5, 3]: root, neck, jaw and both eyes."""
        model = self.model
        shaped = model["v_template"] + model["shapedirs"][..., : len(identity)] @ identity
        shaped += model["shapedirs"][..., 300 : 300 + len(expression)] @ expression
        joints = model["J_regressor"] @ shaped
        turns = Rotation.from_rotvec(angles).as_matrix()
        bent = shaped + model["posedirs"] @ (turns[1:] - np.eye(3)).ravel()
        chain, posed = [], np.zeros_like(bent) + translation
        for joint, parent in enumerate(PARENTS):
            local = np.eye(4)
            local[:3] = np.c_[turns[joint], joints[joint] - (joints[parent] if parent >= 0 else 0)]
            chain.append(chain[parent] @ local if parent >= 0 else local)
            moved = (bent - joints[joint]) @ chain[joint][:3, :3].T + chain[joint][:3, 3]
            posed += model["weights"][:, [joint]] * moved
        return posed

    def dualtalk_vertices(self, identity, frame):
        angles = np.zeros((5, 3))
        angles[1], angles[2] = frame[53:], frame[50:53]
        return self.vertices(identity, frame[:50], angles)

    def inner_lips(self, vertices):
        faces, weights = (part[[62, 66]] for part in self.landmarks)
        return np.einsum("...pkc,pk->...pc", vertices[..., self.model["f"][faces], :], weights)
