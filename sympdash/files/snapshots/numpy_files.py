"""npy and npz files. Every header is checked before any array is read, and nothing is unpickled."""

import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO

from numpy.lib import format as npy

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Budget, Contents, flatten


def read_npy(file: IO[bytes], budget: Budget) -> Contents:
    return _read({"array": lambda: file}, budget)


def read_npz(file: IO[bytes], budget: Budget) -> Contents:
    with zipfile.ZipFile(file) as archive:
        budget.check(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return _read({name[:-4]: partial(archive.open, name) for name in names}, budget)


def _read(members: Mapping[str, Callable[[], IO[bytes]]], budget: Budget) -> Contents:
    contents = Contents()
    for name, opened in members.items():
        stream = opened()
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(stream)
        if dtype.hasobject:
            cause = "NumPy makes one of a dict or of ragged lists. Save arrays of numbers only."
            raise InputError(f"{name} is a pickled array of Python objects, which is never loaded. {cause}")
        budget.spend(shape, dtype.itemsize)
        contents.column_major |= fortran_order and len(shape) > 2
    for name, opened in members.items():
        (stream := opened()).seek(0)
        contents.add(flatten(npy.read_array(stream, allow_pickle=False), (name,)))
    return contents
