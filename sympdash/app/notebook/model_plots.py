"""`ReducedModel.plot`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sympdash.app.components import theme
from sympdash.app.notebook.elements import curve, draw, hv, panel, side_by_side
from sympdash.app.notebook.tables import validation_name
from sympdash.app.notebook.trajectory_plots import FEW_NODES, color_of, field_image
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.measures import Comparison, compare_snapshots
from sympdash.engine.reduction.model import ReducedModel
from sympdash.notation import number


def plot_model(rom: ReducedModel, kind: str, against: Any, settings: Mapping[str, Any]) -> Any:
    if settings and (kind != "solution" or against is not None):
        raise InputError(f"This plot takes no {', '.join(settings)}. Leave it out.")
    kinds = {
        "solution": lambda rom: _solution(rom, _comparison(rom, against, settings)),
        "training": _training,
        "spectrum": _spectrum,
    }
    return draw(kinds, kind, rom)


def _comparison(rom: ReducedModel, against: Any, settings: Mapping[str, Any]) -> Comparison:
    if isinstance(against, Snapshots):
        return compare_snapshots(rom, against, len(against) // 2)
    if isinstance(against, Trajectory):
        return rom.compare(against)
    if against is not None or rom.system is None:
        raise InputError("Pass Snapshots or a Trajectory to compare with, as against=...")
    middle = {name: (low + high) / 2 for name, (low, high) in rom.parameters.items()}
    return rom.compare(rom.system.solve(**middle | dict(settings)))


def _solution(rom: ReducedModel, found: Comparison) -> Any:
    truth, errors = found.truth, found.errors
    shown = found.projected if found.reduced is None else found.reduced
    assert shown is not None
    sides = {"full model" if rom.system else "data": truth, rom.method: shown}

    def both(values: Iterable[Any], names: tuple[str, str], title: str, x: Any = None) -> Any:
        lines = (
            curve(side.times if x is None else x, y, names, label, color=color_of(side), line_dash=dash)
            for (label, side), y, dash in zip(sides.items(), values, ["solid", "dashed"], strict=True)
        )
        return panel(lines, title)

    grid, moment = rom.grid, (len(shown) - 1) // 2
    if rom.size <= FEW_NODES:
        panels = [
            both([truth.q[:, i], shown.q[:, i]], ("t", f"q{i + 1}"), f"q{i + 1}") for i in range(rom.size)
        ]
    elif len(grid) == 2:
        panels = [field_image(side, moment, f"{label}: q") for label, side in sides.items()]
    else:
        pairs = {"q": (truth.q[moment], shown.q[moment]), "p": (truth.p[moment], shown.p[moment])}
        when = f"at t = {truth.times[moment]:.3g}"
        panels = [both(pair, ("x", half), f"{half} {when}", grid[0]) for half, pair in pairs.items()]
    if found.error_over_time is not None:
        step = errors.diverged_at
        title = f"Diverged at step {step}" if step else f"Reduction error {number(errors.reduction)}"
        line = curve(shown.times, found.error_over_time, ("t", "relative error"), color=color_of(shown))
        panels.append(panel([line], title))
    if found.energy is not None:
        title = f"Energy drift {number(errors.energy_drift)}"
        panels.append(both([found.true_energy, found.energy], ("t", "H"), title))
    values = ", ".join(f"{name} = {value:.4g}" for name, value in truth.parameters.items())
    note = " (outside the training range)" if shown.outside_range else ""
    if found.reduced is None:
        note += f" (encoded and decoded only: projection error {number(errors.projection)})"
    return side_by_side(panels).opts(backend="bokeh", title=values + note)


def _training(rom: ReducedModel) -> Any:
    if not any(checkpoint.step for checkpoint in rom.history):
        raise InputError(f'This {rom.method} model was not trained in steps. Plot "solution" or "spectrum".')
    steps, losses, errors = np.array(rom.history, float).T
    checkpoints = steps[~np.isnan(errors)], errors[~np.isnan(errors)]
    names, color = ("step", "value"), theme.color(rom.method)
    lines = [
        curve(steps, losses, names, "loss", color=theme.FULL_COLOR),
        curve(*checkpoints, names, validation_name(rom), color=color),
        # A short run has a single checkpoint, through which no line goes.
        hv.Scatter(checkpoints, *names).opts(backend="bokeh", color=color, size=7),
    ]
    return panel(lines, "Training", logy=True)


def _spectrum(rom: ReducedModel) -> Any:
    values = rom.singular_values[rom.singular_values > 0]
    if not values.size:
        raise InputError(f'This {rom.method} model has no linear stage. Plot "solution" or "training".')
    line = curve(
        np.arange(1, len(values) + 1), values, ("index", "singular value"), color=theme.color(rom.method)
    )
    return panel([line], "Singular values of the snapshots", logy=True)
