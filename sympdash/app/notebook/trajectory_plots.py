"""`Trajectory.plot`."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import theme
from sympdash.app.notebook.elements import IMAGE_SIDE, curve, draw, evenly_along, image, panel, side_by_side
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves

FEW_NODES = 4
MOMENTS = 4
PICTURE_PIXELS = 240


def plot_trajectory(trajectory: Trajectory, kind: str) -> Any:
    return draw({"state": _state, "phase": _phase, "energy": _energy}, kind, trajectory)


def color_of(trajectory: Trajectory) -> str:
    return theme.color("full" if trajectory.recorded else trajectory.model.method)


def field_image(trajectory: Trajectory, index: int, title: str) -> Any:
    """q on a two-dimensional grid at one time."""
    y, x = trajectory.model.grid
    rows, columns = evenly_along(y, IMAGE_SIDE), evenly_along(x, IMAGE_SIDE)
    q = halves(trajectory.states_at(index))[0].reshape(len(y), len(x))
    title = f"{title} at t = {trajectory.times[index]:.3g}"
    picture = image(x[columns], y[rows], q[np.ix_(rows, columns)], ["x", "y", "q"], title)
    sides = np.array([np.ptp(picture.range(axis)) for axis in "xy"])
    width, height = np.ceil(PICTURE_PIXELS * sides / sides.max()).astype(int).tolist()
    return picture.opts(
        backend="bokeh", responsive=False, height=None, frame_width=width, frame_height=height
    )


def _state(trajectory: Trajectory) -> Any:
    size, times, grid = trajectory.model.size, trajectory.times, trajectory.model.grid
    if size <= FEW_NODES:
        return side_by_side(
            panel((curve(times, values[:, i], ("t", name), f"{name}{i + 1}") for i in range(size)), name)
            for name, values in zip("qp", halves(trajectory.states), strict=True)
        )
    if len(grid) == 2:
        return side_by_side(field_image(trajectory, index, "q") for index in evenly_along(times, MOMENTS))
    nodes, rows = evenly_along(grid[0], IMAGE_SIDE), evenly_along(times, IMAGE_SIDE)
    return side_by_side(
        image(grid[0][nodes], times[rows], trajectory.read(nodes + first)[rows], ["x", "t", name], name)
        for name, first in (("q", 0), ("p", size))
    )


def _phase(trajectory: Trajectory) -> Any:
    latent = trajectory.latent
    q, p = halves(trajectory.states if latent is None else latent)
    # The first latent pairs matter most; the nodes of a full state are sampled across it.
    pairs = (
        evenly_along(np.arange(q.shape[1]), MOMENTS) if latent is None else range(min(q.shape[1], MOMENTS))
    )
    noun = "Node" if latent is None else "Latent pair"
    return side_by_side(
        panel(
            [curve(q[:, i], p[:, i], (f"q{i + 1}", f"p{i + 1}"), color=color_of(trajectory))],
            f"{noun} {i + 1}",
        )
        for i in pairs
    )


def _energy(trajectory: Trajectory) -> Any:
    system = trajectory.model.system
    if system is None:
        raise InputError(
            'The energy needs the system, and this trajectory has none. Plot "state" or "phase".'
        )
    energy = system.energy(trajectory.states, system.theta(**trajectory.parameters))
    return panel([curve(trajectory.times, energy, ("t", "H"), color=color_of(trajectory))], "Energy")
