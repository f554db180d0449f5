"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

import io
import struct
import zlib
from contextlib import suppress
from typing import IO, Any

import numpy as np
from scipy.io import matlab

from sympdash.files.snapshots.contents import Budget, Contents, Found, flatten

_HEADER_BYTES, _COMPRESSED = 128, 15


def read_mat(file: IO[bytes], budget: Budget) -> Contents:
    if (version := matlab.matfile_version(file)[0]) == 2:
        from sympdash.files.snapshots.hdf5 import read_hdf5

        return read_hdf5(file, budget)
    file, heads = _unpacked(file, budget) if version else (file, [file])
    declared, contents = Budget(budget.limit), Contents(column_major=True)
    for head in heads:
        with suppress(TypeError):  # An object, such as a string or a table, has no shape.
            for _, shape, kind in matlab.whosmat(head):
                declared.spend(() if kind == "sparse" else shape)

    def follow(value: Any, path: tuple[str, ...]) -> Found:
        plain = type(value) is np.ndarray  # Subclasses stand for objects and function handles.
        budget.spend(value.shape if plain else ())
        yield from flatten(value, path, follow) if plain else [("/".join(path), None)]

    for name, value in matlab.loadmat(file, spmatrix=False).items():
        if not name.startswith("__"):
            contents.add(follow(value, (name,)))
    return contents


def _unpacked(file: IO[bytes], budget: Budget) -> tuple[IO[bytes], list[IO[bytes]]]:
    """The file with no compression, and a file of each variable's start. `loadmat` would unpack any size."""
    file.seek(0)
    data, start, total = memoryview(file.read()), _HEADER_BYTES, 0
    header, parts = bytes(data[:start]), list[bytes | memoryview]()
    tag = struct.Struct("<II" if header.endswith(b"IM") else ">II")
    while start < len(data):
        kind, size = tag.unpack_from(data, start)
        parts.append(data[start : (start := start + tag.size + size)])
        budget.spend(())
        if kind == _COMPRESSED:
            size = tag.unpack(zlib.decompressobj().decompress(parts[-1][tag.size : 4096], tag.size))[1]
            budget.check(total := total + size)
            parts[-1] = zlib.decompressobj().decompress(parts[-1][tag.size :], tag.size + size)
    heads: list[IO[bytes]] = [io.BytesIO(header + part[:4096]) for part in parts]
    return io.BytesIO(b"".join([header, *parts])) if total else file, heads
