"""HDF5 files, MATLAB's v7.3 among them. Nothing outside the file itself is ever opened."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import MAX_NESTING, Budget, Contents

try:
    import h5py
except ImportError as error:
    raise InputError('Reading HDF5 needs h5py. Install it with: pip install "sympdash[readers]"') from error


def read_hdf5(file: IO[bytes], budget: Budget) -> Contents:
    with h5py.File(file, "r") as root:
        found = dict(_walk(root, (), budget))  # The whole file is judged before a dataset is read.
        matlab = any("MATLAB_class" in getattr(item, "attrs", ()) for item in found.values())
        return Contents({name: _values(item, matlab) for name, item in found.items()}, from_matlab=matlab)


def _walk(item: Any, path: tuple[str, ...], budget: Budget) -> Iterator[tuple[str, Any]]:
    """Each dataset and numeric attribute, with its name."""
    budget.spend(())
    if len(path) > MAX_NESTING or isinstance(item, h5py.Datatype):
        return
    if isinstance(item, h5py.Dataset) and (item.is_virtual or item.external):
        raise _outside(path, "a virtual dataset" if item.is_virtual else "stored in another file")
    yield from _attributes(item, path, budget)
    if isinstance(item, h5py.Group):
        for name in item:
            link = item.get(name, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                raise _outside((*path, name), "a link to another file")
            # A soft link's target is read under its own name. MATLAB's "#refs#" are reached by reference.
            if isinstance(link, h5py.HardLink) and not name.startswith("#"):
                yield from _walk(item[name], (*path, name), budget)
    elif item.size and "MATLAB_empty" not in item.attrs and item.attrs.get("MATLAB_class") != b"char":
        if item.chunks:  # A chunk is unpacked whole, and may be larger than its dataset.
            budget.check(int(np.prod(item.chunks, dtype=float)) * item.dtype.itemsize, "Unpacked, it")
        budget.spend(item.shape, item.dtype.itemsize)
        yield from _dataset(item, path, budget)


def _dataset(item: Any, path: tuple[str, ...], budget: Budget) -> Iterator[tuple[str, Any]]:
    if h5py.check_ref_dtype(item.dtype) is h5py.Reference:
        for number, reference in enumerate(np.ravel(item[()]), 1):
            if reference:
                yield from _walk(item.file[reference], (*path, str(number)), budget)
    elif h5py.check_vlen_dtype(item.dtype) not in (None, str, bytes):
        raise InputError(f"{'/'.join(path)} is ragged: its rows vary in length. Save a rectangular array.")
    elif item.dtype.names == ("real", "imag") or item.dtype.kind in "fiuc":
        yield "/".join(path), item
    elif item.dtype.names:
        numeric = (name for name in item.dtype.names if item.dtype[name].base.kind in "fiuc")
        yield from (("/".join((*path, name)), item.fields(name)) for name in numeric)


def _attributes(item: Any, path: tuple[str, ...], budget: Budget) -> Iterator[tuple[str, Any]]:
    for name in item.attrs:
        declared = item.attrs.get_id(name)
        if (
            not name.startswith(("MATLAB", "_"))
            and declared.shape is not None
            and declared.dtype.kind in "fiu"
        ):
            budget.spend(declared.shape)
            yield "/".join((*path, name)), np.asarray(item.attrs[name])


def _values(item: Any, matlab: bool) -> np.ndarray:
    array = np.asarray(item[()])
    if array.dtype.names:
        array = array["real"] + 1j * array["imag"]
    return array.T if matlab else array  # MATLAB stores its axes in reverse.


def _outside(path: tuple[str, ...], kind: str) -> InputError:
    return InputError(
        f"{'/'.join(path)} is {kind}, and no other file is opened. Copy the data into this one."
    )
