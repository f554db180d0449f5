"""A sine that vectorises. On a CPU, XLA computes its own one number at a time, which triples training time."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import jax
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from sympdash.engine.compiled import compiled
from sympdash.engine.shapes import Array

DEGREES = {"float32": 5, "float64": 10}
"""Enough for an error of a few units in the last place."""


@cache
def _coefficients(degree: int) -> list[float]:
    """Of the polynomial P with sin 2πt = t P(t²) for |t| ≤ ½, highest first."""
    fit = Chebyshev.interpolate(lambda square: 2 * np.pi * np.sinc(2 * np.sqrt(square)), degree, (0, 0.25))
    return fit.convert(kind=Polynomial).coef[::-1].tolist()


def _of_turns(turns: Array) -> Array:
    turns -= jax.lax.round(turns, jax.lax.RoundingMethod.TO_NEAREST_EVEN)
    value: Any
    value, *rest = _coefficients(DEGREES[turns.dtype.name])
    square = turns * turns
    for coefficient in rest:
        value = value * square + coefficient
    return turns * value


@jax.custom_jvp
@compiled
def sine(x: Array) -> Array:
    return _of_turns(x * (1 / math.tau))


@jax.custom_jvp
@compiled
def _cosine(x: Array) -> Array:
    return _of_turns(x * (1 / math.tau) + 0.25)


sine.defjvp(lambda x, change: (sine(x[0]), _cosine(x[0]) * change[0]))
_cosine.defjvp(lambda x, change: (_cosine(x[0]), -sine(x[0]) * change[0]))
