"""The parameter values at which a model is likely to be at its worst. Points here are scaled to the unit box."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from sympdash.engine.shapes import Indices, Matrix, Vector

MOST_CORNERS = 16
POOL = 4096


def gap_count(parameters: int) -> int:
    return 16 if parameters == 1 else 24


def most_checks(parameters: int) -> int:
    return min(2**parameters, MOST_CORNERS) + gap_count(parameters) if parameters else 0


def corners(parameters: int) -> Matrix[np.ndarray]:
    if 2**parameters <= MOST_CORNERS:
        return np.indices((2,) * parameters, float).reshape(parameters, -1).T
    return np.unique(np.random.default_rng(0).integers(0, 2, (MOST_CORNERS, parameters)), axis=0).astype(
        float
    )


def gaps(data: Matrix[np.ndarray]) -> Matrix[np.ndarray]:
    """In each of a few cells that cover the box, the point that is farthest from the data."""
    parameters = data.shape[1]
    count, pool = gap_count(parameters), np.random.default_rng(0).random((POOL, parameters))
    centres = (np.arange(count)[:, None] + 0.5) / count if parameters == 1 else pool[:count]
    cells, distances = cdist(pool, centres).argmin(axis=1), _distances(pool, data)
    return pool[[np.where(cells == cell, distances, -1).argmax() for cell in range(count)]]


def most_needed(
    points: Matrix[np.ndarray],
    errors: Vector[np.ndarray],
    data: Matrix[np.ndarray],
    count: int,
    enough: float,
) -> list[int]:
    """Up to `count` of the points, worst first. A point's error is taken to shrink as the data come nearer."""
    before = _distances(points, data)
    now, chosen = before, list[int]()
    while len(chosen) < count and (expected := errors * now / before).max() > enough:
        chosen.append(int(expected.argmax()))
        now = np.minimum(now, _distances(points, points[chosen[-1:]]))
    return chosen


def to_hold_out(data: Matrix[np.ndarray], count: int) -> Indices[np.ndarray]:
    """Trajectories that reach as near the edges as they can while the rest still span the ranges."""
    inside = np.flatnonzero(((data > 0) & (data < 1)).all(axis=1))
    if data.shape[1] == 1:
        order = inside[np.argsort(data[inside, 0], kind="stable")]
    else:
        outermost = np.argsort(-np.linalg.norm(data[inside] - 0.5, axis=1), kind="stable")
        order = inside[outermost[: max(count, len(inside) // 2)]]
    if len(order) <= count:
        return np.sort(order)
    places = np.linspace(0, len(order) - 1, count).round().astype(int) if count > 1 else [len(order) // 2]
    return np.sort(order[places])


def _distances(points: Matrix[np.ndarray], data: Matrix[np.ndarray]) -> Vector[np.ndarray]:
    return np.min([np.linalg.norm(points - row, axis=1) for row in data], axis=0)
