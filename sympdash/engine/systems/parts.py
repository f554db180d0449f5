"""Pieces that several built-in systems are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sympdash.engine.arrays import array_module
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option
from sympdash.engine.shapes import Scalar, Vector

MAX_NODES = 1_000_000
WAVE_SPEEDS = (5 / 12, 2 / 3)
SAMPLING_MARGIN = 0.1

ACTUATORS = Option("actuators", (), "Nodes at which a control pushes on p.", tuple, bounds=(0, MAX_NODES))


def nodes_option(default: int, doc: str, most: int = MAX_NODES) -> Option:
    return Option("nodes", default, doc, int, bounds=(4, most))


def spline(signed: Vector) -> tuple[Vector, Vector]:
    """The cubic spline of Brantner and Kraus's (39), which is 1 at 0 and ends at ±2, and its exact slope."""
    xp = array_module(signed)
    outer, inner = xp.maximum(2 - xp.abs(signed), 0), xp.maximum(1 - xp.abs(signed), 0)
    # Both of its branches at once, as a difference of truncated cubes.
    height = outer * outer * outer / 4 - inner * inner * inner
    return height, (3 * inner * inner - 0.75 * outer * outer) * xp.sign(signed)


def pulse(xi: Vector, mu: Scalar, sharpness: float) -> tuple[Vector, Vector]:
    """The pulse of Brantner and Kraus's (40) and (41), and its slope."""
    height, slope = spline(sharpness * mu * (xi + mu / 2))
    return height, slope * sharpness * mu


def second_difference(size: int) -> sparse.dia_array:
    """The stiffness of a chain of unit springs between fixed ends."""
    return sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size))


def neighbours(size: int, periodic: bool) -> sparse.csr_array:
    """The pattern that links each node of a chain to itself and to those beside it."""
    offsets = [-1, 0, 1, *([1 - size, size - 1] if periodic else [])]
    return sparse.diags_array([1.0] * len(offsets), offsets=offsets, shape=(size, size), format="csr")


def mechanical_form(stiffness: Any) -> list[tuple[Any, Any]]:
    """H = ½ pᵀp + ½ μ² qᵀKq as a `quadratic` declaration."""
    nothing, identity = sparse.csr_array(stiffness.shape), sparse.eye_array(stiffness.shape[0])
    return [
        (1.0, sparse.block_diag([nothing, identity])),
        (lambda mu: mu**2, sparse.block_diag([stiffness, nothing])),
    ]


def point_forces(nodes: Sequence[int], size: int) -> np.ndarray | None:
    """The forcing matrix of unit forces on p."""
    if not nodes:
        return None
    if max(nodes) >= size or len(nodes) > 256:
        raise InputError(f"actuators must be at most 256 nodes from 0 to {size - 1}, not {tuple(nodes)}.")
    forcing = np.zeros((2 * size, len(nodes)))
    forcing[size + np.array(nodes), np.arange(len(nodes))] = 1
    return forcing
