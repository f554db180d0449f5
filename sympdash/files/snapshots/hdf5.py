"""HDF5, which MATLAB v7.3, JLD2, H5MD and NetCDF-4 are too. Nothing outside the file is ever opened."""

from typing import IO, Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import MAX_NESTING, Budget, Contents, Found, flatten

try:
    import h5py
except ImportError as error:
    raise InputError('Reading HDF5 needs h5py. Install it with: pip install "sympdash[readers]"') from error

_MATLAB_ARRAYS = ("double", "single", "int", "uint", "logical", "cell", "struct")
_ABOUT_STORAGE = ("_", "MATLAB", "scale_factor", "add_offset", "missing_value", "valid_", "actual_range")
_OUTSIDE = "{} is kept in another file, and no other file is opened. Copy the data into this one."


def read_hdf5(file: IO[bytes], budget: Budget) -> Contents:
    if file.read(3) == b"CDF":
        raise InputError("It is classic NetCDF. Save it as NetCDF-4, as `nccopy -k nc4` does.")
    contents = Contents(column_major=True)
    with h5py.File(file, "r") as root:
        for name, item in list(_walk(root, (), budget)):  # The whole file is judged before an array is read.
            if isinstance(item, h5py.Dataset):
                even = "h5md" in root and name.endswith("/time") and not item.ndim  # Then it is the step.
                axes, unit = _axes(item, name), _text(item, "units") * item.is_scale
                name = f"{name[:-4]}dt" if even else f"{name} ({unit})" if unit[:1].isalpha() else name
                contents.axes[name], item = axes, _values(item)
            contents.add([(name, item)])
    return contents


def _walk(item: Any, path: tuple[str, ...], budget: Budget) -> Found:
    """Each dataset and numeric attribute."""
    budget.spend(())
    attributes, is_array = item.attrs, isinstance(item, h5py.Dataset)
    if is_array and (item.is_virtual or item.external):
        raise InputError(_OUTSIDE.format("/".join(path)))
    if isinstance(item, h5py.Datatype) or path == ("h5md",) or "not a netCDF" in _text(item, "NAME"):
        return
    # MATLAB stores text, objects and sparse matrices as integers, which are not their values.
    plain = (_text(item, "MATLAB_class") or "double").startswith(_MATLAB_ARRAYS) and len(path) <= MAX_NESTING
    if not plain or {"MATLAB_sparse", "MATLAB_empty"} & set(attributes) or (is_array and not item.size):
        yield "/".join(path), None
        return
    for name in (name for name in attributes if not name.startswith(_ABOUT_STORAGE)):
        if (declared := attributes.get_id(name)).shape is not None and declared.dtype.kind in "fiu":
            budget.spend(declared.shape)
            yield "/".join((*path, name)), np.asarray(attributes[name])
    if is_array:
        if item.chunks:  # A chunk is unpacked whole, and may be larger than its dataset.
            budget.check(int(np.prod(item.chunks, dtype=float)) * item.dtype.itemsize)
        budget.spend(item.shape, item.dtype.itemsize)

        def follow(cell: Any, at: tuple[str, ...]) -> Found:
            yield from _walk(item.file[cell], at, budget) if type(cell) is h5py.Reference and cell else ()

        if item.dtype.names or h5py.check_ref_dtype(item.dtype):
            yield from flatten(_values(item), path, follow)
        else:
            yield "/".join(path), item if item.dtype.kind in "fiuc" else None
    for name in () if is_array else item:
        if isinstance(link := item.get(name, getlink=True), h5py.ExternalLink):
            raise InputError(_OUTSIDE.format("/".join((*path, name))))
        # A soft link's target is read under its own name. MATLAB's "#refs#" are reached by reference.
        if isinstance(link, h5py.HardLink) and not name.startswith("#"):
            yield from _walk(item[name], (*path, name), budget)


def _text(item: Any, attribute: str) -> str:
    text = item.attrs.get(attribute, "")
    return text.decode(errors="replace") if isinstance(text, bytes) else str(text)


def _values(item: Any) -> np.ndarray:
    array, attributes = np.asarray(item[()]), item.attrs
    if (matlab := "MATLAB_class" in attributes or "#refs#" in item.file) or array.dtype.kind not in "fiu":
        return array.T if matlab else array  # MATLAB stores its axes in reverse.
    # The CF conventions. NetCDF fills what was never written with a huge number.
    marks = [attributes[name] for name in ("_FillValue", "missing_value") if name in attributes]
    marks += [item.fillvalue] * ("DIMENSION_LIST" in attributes and abs(float(item.fillvalue)) > 1e3)
    missing = np.isin(array, np.hstack(marks)) if marks else np.False_
    if _text(item, "_Unsigned") == "true":
        array = array.view(array.dtype.str.replace("i", "u"))
    if "scale_factor" in attributes or "add_offset" in attributes:
        scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
        array = np.asarray(array * np.float64(scale).squeeze() + np.float64(offset).squeeze())
    return np.where(missing, np.nan, array) if missing.any() else array


def _axes(item: Any, name: str) -> tuple[str, ...]:
    if name.endswith("/value") and "h5md" in item.file:
        return ("time", "particle", "component")
    if "DIMENSION_LIST" not in item.attrs and "DIMENSION_LABELS" not in item.attrs:
        return (name.rpartition("/")[2],) * item.is_scale
    return tuple(axis.label or (axis[0].name.rpartition("/")[2] if len(axis) else "") for axis in item.dims)
