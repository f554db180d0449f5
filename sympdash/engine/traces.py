"""What a traced function computes, for caches that know a function by that and not by its identity."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr

from sympdash.engine.shapes import Array

_ENGINE = str(Path(__file__).parent)


class Description(NamedTuple):
    text: str
    """The lowered code."""
    omitted: tuple[str, ...]
    """What decides values and derivatives, and is not in that text: large constants, and derivative rules."""
    opaque: tuple[Any, ...]
    """What is known only by its identity, such as the Python functions that the code calls back."""


def _nested(jaxpr: Any) -> Iterator[Any]:
    """A jaxpr and all those inside it, as often as they occur."""
    yield jaxpr
    for equation in jaxpr.eqns:
        for value in equation.params.values():
            for inner in value if isinstance(value, tuple) else (value,):
                if isinstance(inner, Jaxpr | ClosedJaxpr):
                    yield from _nested(inner)


def equations(jaxpr: Any) -> list[Any]:
    return [equation for part in _nested(jaxpr) for equation in part.eqns]


def constants(jaxpr: Any) -> list[Array]:
    """The arrays that it and the jaxprs inside it close over, each once."""
    return list({id(c): c for part in _nested(jaxpr) for c in getattr(part, "consts", ())}.values())


def describe(jitted: Any, *arguments: Any, orders: int) -> Description:
    """Equal descriptions mean equal values and `orders` derivatives, for arguments like these."""
    traced = jitted.trace(*arguments)
    text = traced.lower().as_text()
    plain = traced.lojax.jaxpr  # With JAX's higher primitives, such as that of `custom_root`, laid open.
    # From JAX 0.12 on, large constants become extra arguments with this mark.
    omitted = tuple(map(digest, constants(plain))) if "jax.const" in text else ()
    opaque = tuple(e.params["callback"] for e in equations(plain) if "callback" in e.params)
    if orders and any(map(_has_users_rule, equations(traced.jaxpr))):
        try:
            derivative = describe(_derivative(jitted), *arguments, orders=orders - 1)
        except Exception:  # JAX cannot take this derivative, but the rules may serve one by fewer arguments.
            return Description(text, omitted, (*opaque, object()))
        omitted += (derivative.text, *derivative.omitted)
        opaque += derivative.opaque
    return Description(text, omitted, opaque)


def digest(array: Array) -> str:
    if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return hashlib.sha256(np.ascontiguousarray(array).tobytes()).hexdigest()


def _has_users_rule(equation: Any) -> bool:
    """The engine's own rules never change, and describing them would slow every cost on a network."""
    name = equation.primitive.name
    if name == "custom_vmap_call" or not name.startswith(("custom_", "call_hi_")):
        return False
    body = equation.params.get("call_jaxpr")
    source = body and getattr(body, "jaxpr", body).debug_info.func_filename
    return not (source or "").startswith(_ENGINE)


def _derivative(function: Callable[..., Any]) -> Any:
    def inexact(values: Any) -> list[Array]:
        return [leaf for leaf in jax.tree.leaves(values) if jnp.issubdtype(leaf.dtype, jnp.inexact)]

    def pulled_back(*arguments: Any) -> list[Array]:
        result, pull_back = jax.vjp(function, *arguments)
        return inexact(pull_back(result))

    return jax.jit(pulled_back, keep_unused=True)
