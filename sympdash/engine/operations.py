"""The arithmetic that a function takes, counted from its trace."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, Var

from sympdash.engine.shapes import Array

TRANSCENDENTAL = 20
"""Operations in one sine, exponential or the like."""
_TRANSCENDENTALS = {"sin", "cos", "tan", "tanh", "sinh", "cosh", "atan", "atan2", "erf", "logistic", "pow"}
_TRANSCENDENTALS |= {"exp", "expm1", "log", "log1p"}


def count_operations(function: Callable[..., Any], x: Array, *fixed: Any) -> float:
    """Of `function(x, *fixed)` in a loop over x: what depends on x, and is needed for the result."""
    jaxpr = jax.make_jaxpr(function)(x, *fixed).jaxpr
    varying, depending = {jaxpr.invars[0]}, []
    for equation in jaxpr.eqns:
        if varying & _variables(equation.invars):
            varying.update(equation.outvars)
            depending.append(equation)
    needed, total = _variables(jaxpr.outvars), 0.0
    for equation in reversed(depending):
        if needed & set(equation.outvars):
            needed |= _variables(equation.invars)
            total += _operations(equation)
    return total


def _variables(atoms: Any) -> set[Any]:
    return {atom for atom in atoms if isinstance(atom, Var)}


def _operations(equation: Any) -> float:
    """The body of a loop whose length is not known counts once."""
    values = (
        v for value in equation.params.values() for v in (value if isinstance(value, tuple) else [value])
    )
    if inner := [value for value in values if isinstance(value, Jaxpr | ClosedJaxpr)]:
        return equation.params.get("length", 1) * sum(_operations(e) for jaxpr in inner for e in jaxpr.eqns)
    sizes = [math.prod(getattr(atom.aval, "shape", ())) for atom in (*equation.invars, *equation.outvars)]
    if equation.primitive.name == "dot_general":
        (contracted, _), _ = equation.params["dimension_numbers"]
        return 2 * sizes[-1] * math.prod(equation.invars[0].aval.shape[axis] for axis in contracted)
    return max(sizes, default=0) * (TRANSCENDENTAL if equation.primitive.name in _TRANSCENDENTALS else 1)
