"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from scipy.io import matlab

from sympdash.files.snapshots.contents import MAX_NESTING, Budget, Contents

_HEADER_BYTES = 128
_COMPRESSED = 15


def read_mat(file: IO[bytes], budget: Budget) -> Contents:
    version, _ = matlab.matfile_version(file)
    if version == 2:
        from sympdash.files.snapshots.hdf5 import read_hdf5

        return read_hdf5(file, budget)
    if version == 1:
        file = _unpacked(file, budget)
    declared = Budget(budget.limit)
    for _, shape, kind in matlab.whosmat(file):
        declared.spend(() if kind == "sparse" else shape)
    variables = matlab.loadmat(file)
    arrays = {name: array for key in variables for name, array in _walk(variables[key], (key,), budget)}
    return Contents(arrays, from_matlab=True)


def _unpacked(file: IO[bytes], budget: Budget) -> IO[bytes]:
    """The file with no compression, each variable held to the size that it declares.

    `whosmat` cannot see inside a struct or a cell, and `loadmat` would unpack one of any size.
    """
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    tag = struct.Struct("<II" if header.endswith(b"IM") else ">II")
    variables = []
    while head := file.read(tag.size):
        start, (kind, stored) = file.tell(), tag.unpack(head)
        if kind == _COMPRESSED:
            head = zlib.decompressobj().decompress(file.read(min(stored, 4096)), tag.size)
        variables.append((kind == _COMPRESSED, start, stored, tag.size + tag.unpack(head)[1]))
        file.seek(start + stored)
    budget.check(sum(size for *_, size in variables), "Unpacked, it")
    if not any(packed for packed, *_ in variables):
        return file
    parts = [header]
    for packed, start, stored, size in variables:
        file.seek(start if packed else start - tag.size)
        parts.append(zlib.decompressobj().decompress(file.read(stored), size) if packed else file.read(size))
    return io.BytesIO(b"".join(parts))


def _walk(value: Any, path: tuple[str, ...], budget: Budget) -> Iterator[tuple[str, np.ndarray]]:
    # Subclasses stand for objects and function handles.
    if type(value) is not np.ndarray or not value.size or len(path) > MAX_NESTING:
        return
    if value.dtype.names:
        for name in value.dtype.names:
            yield from _walk(value[name].item() if value.size == 1 else value[name], (*path, name), budget)
    elif value.dtype.hasobject:
        for number, cell in enumerate(value.ravel(order="F"), 1):
            yield from _walk(cell, (*path, str(number)), budget)
    elif value.dtype.kind in "fiuc":
        budget.spend(value.shape)
        yield "/".join(path), value
