"""Users' functions as values, which compiled code takes as arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial

from sympdash.engine.errors import InputError, cause
from sympdash.engine.shapes import Array
from sympdash.engine.traces import Description, describe


@dataclass(frozen=True)
class _Program:
    description: Description | None
    jaxpr: Any = field(compare=False)

    def __call__(self, constants: list[Array], *arguments: Any) -> Array:
        return jax.core.eval_jaxpr(self.jaxpr, constants, *jax.tree.leaves(arguments))[0]


def staged(function: Callable[..., Array], name: str, shape: tuple[int, ...], *arguments: Any) -> Partial:
    """The function as it is now, for arguments like these, with the arrays that it closes over laid open.

    Two functions that compute the same share their compiled code. Known by its identity instead, a lambda
    written in a loop would compile each time, and a function of an edited global would keep the old value.
    """
    try:
        traced, result = jax.make_jaxpr(
            lambda *values: jnp.asarray(function(*values), float), return_shape=True
        )(*arguments)
    except Exception as error:
        raise InputError(
            f"JAX cannot trace {name}. Check its arguments, and write it with jax.numpy. It raised {cause(error)}"
        ) from error
    if result.shape != shape:
        needed = f"an array of shape {shape}" if shape else "one number; sum it, with jnp.sum for example"
        raise InputError(f"{name} returns shape {result.shape}, but must return {needed}.")
    outlines = jax.eval_shape(lambda *values: values, traced.consts, *arguments)
    unnamed = _Program(None, traced.jaxpr)
    description = describe(jax.jit(lambda *values: unnamed(*values), keep_unused=True), *outlines, orders=1)
    return Partial(_Program(description, traced.jaxpr), list(traced.consts))
