"""Array plumbing shared by the engine."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.errors import InputError
from sympdash.engine.shapes import A, Array

Tree = TypeVar("Tree")

BATCH_ROWS = 208
"""A usual trajectory, of about 200 states, fits in one batch with little padding."""


def array_module(*values: Any) -> ModuleType:
    """jax.numpy if any value is a JAX array or tracer, otherwise NumPy."""
    return jnp if any(isinstance(value, jax.Array) for value in values) else np


def is_traced(*values: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def real_array(values: Any, name: str) -> np.ndarray:
    """The values as float64, without a copy where they already are."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is ragged: its rows differ in length. Give rows of one length.") from error
    if array.dtype.kind == "c":
        raise InputError(
            f"{name} is complex. Give real numbers; for a complex field, q + ip is the usual split."
        )
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values.")
    return array.astype(np.float64, copy=False)


def finite_array(values: Any, name: str) -> np.ndarray:
    array = real_array(values, name)
    # The extremes reveal any NaN or infinity without a temporary of the array's size.
    if array.size and not np.isfinite([array.min(), array.max()]).all():
        where = f" at index {np.argwhere(~np.isfinite(array))[0].tolist()}" if array.ndim else ""
        raise InputError(f"{name} holds NaN or infinity{where}. Give finite numbers.")
    return array


def finite_or_traced(values: Any, name: str) -> Array:
    """Inside a JAX trace, values cannot be checked."""
    return jnp.asarray(values, float) if is_traced(values) else finite_array(values, name)


def map_rows(function: Callable[[Any], Array], rows: A) -> A:
    """Apply a compiled function of a batch of vectors to any batch shape.

    Batches are padded to a fixed height, so that a new number of rows compiles nothing.
    """
    flat = rows.reshape(-1, rows.shape[-1])
    if is_traced(rows) or len(flat) == 1:
        parts = [function(flat)]
    else:
        padded = np.pad(flat, ((0, -len(flat) % BATCH_ROWS if len(flat) else BATCH_ROWS), (0, 0)))
        parts = [function(batch) for batch in np.split(padded, len(padded) // BATCH_ROWS)]
    # Under jax.jit even plain rows give traced results.
    result = (jnp if is_traced(*parts) else np).concatenate(parts)[: len(flat)]
    return result.reshape(rows.shape[:-1] + result.shape[1:])


def on_device(tree: Tree) -> Tree:
    """For a cache. Its first use may be inside a trace, whose values must not be kept."""
    with jax.ensure_compile_time_eval():
        return jax.device_put(tree)
