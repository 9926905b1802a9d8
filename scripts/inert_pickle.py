"""Reads the arrays in a pickle without importing or calling anything that the pickle names."""

import pickle
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class Record:
    """Stands in for every class and function, and only notes what it is given."""

    name = ""
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


class InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Record]:
        return type("Record", (Record,), {"name": name})


def load(path: Path) -> dict[str, Any]:
    """A pickled dictionary, or one that `numpy.save` wrote. Use `array` on its values."""
    with path.open("rb") as file:
        try:
            if path.suffix == ".npy":
                np.lib.format.read_magic(file)
                np.lib.format.read_array_header_1_0(file)
            contents = InertUnpickler(file, encoding="latin1").load()
            if path.suffix == ".npy":
                (contents,) = contents.state[4]
        except Exception as error:  # Unpickling damaged bytes may raise anything.
            raise ValueError(f"{path}: is not a whole pickle") from error
    if not isinstance(contents, dict):
        raise ValueError(f"{path}: does not hold a dictionary")
    return contents


def number_type(record: Record) -> np.dtype[Any]:
    kind: np.dtype[Any] = np.dtype(record.arguments[0]).newbyteorder(record.state[1])
    if kind.kind not in "fiub":
        raise TypeError(f"{kind} is not a type of number")
    return kind


def raw_bytes(stored: Any) -> bytes:
    if isinstance(stored, Record):  # How Python 3 writes bytes in protocol 2.
        stored = stored.arguments[0]
    return stored.encode("latin1") if isinstance(stored, str) else bytes(memoryview(stored))


def array(stored: Any) -> NDArray[Any]:
    """From a list, a NumPy array, a chumpy array or SciPy's matrix of compressed columns."""
    if not isinstance(stored, Record):
        return np.array(stored)
    if stored.name == "_frombuffer":
        data, kind, shape, order = stored.arguments[:4]
    elif stored.name == "_reconstruct":
        _, shape, kind, fortran, data = stored.state
        order = "F" if fortran else "C"
    elif "x" in stored.state:
        return array(stored.state["x"])
    else:
        values, rows, starts = (array(stored.state[key]) for key in ("data", "indices", "indptr"))
        dense = np.zeros(stored.state.get("_shape") or stored.state["shape"])
        np.add.at(dense, (rows, np.repeat(np.arange(dense.shape[1]), np.diff(starts))), values)
        return dense
    return np.frombuffer(raw_bytes(data), number_type(kind)).reshape(shape, order=order)
