"""npy and npz files. Every header is checked before any array is read, and nothing is unpickled."""

from __future__ import annotations

import zipfile
from typing import IO

from numpy.lib import format as npy

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Budget, Contents


def read_npy(file: IO[bytes], budget: Budget) -> Contents:
    _check_header(file, "array", budget)
    file.seek(0)
    contents = Contents()
    _add(contents, "array", file)
    return contents


def read_npz(file: IO[bytes], budget: Budget) -> Contents:
    contents = Contents()
    with zipfile.ZipFile(file) as archive:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
        budget.check(sum(member.file_size for member in members.values()), "Unpacked, it")
        for name, member in members.items():
            with archive.open(member) as stream:
                _check_header(stream, name, budget)
        for name, member in members.items():
            with archive.open(member) as stream:
                _add(contents, name, stream)
    return contents


def _check_header(stream: IO[bytes], name: str, budget: Budget) -> None:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} is a pickled array of Python objects, which is never loaded. NumPy makes one of a dict "
            "or of ragged lists. Save only arrays of numbers, with rows of one length."
        )
    budget.spend(shape, dtype.itemsize)


def _add(contents: Contents, name: str, stream: IO[bytes]) -> None:
    array = npy.read_array(stream, allow_pickle=False)
    if array.dtype.names:
        contents.arrays |= {f"{name}/{field}": array[field] for field in array.dtype.names}
    else:
        contents.arrays[name] = array
