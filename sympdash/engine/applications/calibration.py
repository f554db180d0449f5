"""The inverse problem: parameters from a few noisy sensors, through a full or a reduced model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from sympdash.engine.applications.keywords import model_parameters, parameters_by_name
from sympdash.engine.applications.misfit import Misfit
from sympdash.engine.applications.uncertainty import uncertainty
from sympdash.engine.dynamics.declarations import check_ranges
from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option

SCAN = Option("scan", None, "Points of the scan.", int, bounds=(3, 100_000))
NOISE = Option("noise", None, "Standard deviation of the noise.", float, bounds=(0, math.inf))
SCAN_POINTS = 32
"""For each unknown."""
MOST_STARTS = 4
RIVAL_LOG_LIKELIHOOD = 4.0


class Trial(NamedTuple):
    """`misfit` is the root mean square of model minus observations, and infinite where the model diverged."""

    parameters: dict[str, float]
    misfit: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """What `calibrate` returns.

    Attributes:
        parameters: the estimates, by name.
        intervals: their 95% intervals, for the noise and the model's own error together.
        misfit: the root mean square of model minus observations.
        noise: the noise's standard deviation, as given or else as estimated.
        model_error: the root mean square of the model's own error at the sensors.
        warnings: reasons to doubt the intervals.
        readings: what the fitted model's sensors read.
        scan: the parameters and the misfit at each point of the scan.
        path: each improvement on the way to the estimate, through the scan and then the refinement.
    """

    parameters: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    misfit: float
    noise: float
    model_error: float
    warnings: tuple[str, ...]
    readings: np.ndarray = field(repr=False)
    scan: tuple[Trial, ...] = field(repr=False)
    path: tuple[Trial, ...] = field(repr=False)


def _box(model: Model, bounds: Mapping[str, Any] | None, fixed: Mapping[str, Any]) -> np.ndarray:
    """A row (low, high) for each parameter. They are equal for one that is known."""
    ranges = check_ranges({} if bounds is None else bounds)
    if both := set(ranges) & set(fixed):
        raise InputError(f"{both.pop()} has both bounds and a value. Give one of them.")
    ends = model.parameters | ranges
    box = np.transpose(
        [model.theta(**{n: pair[side] for n, pair in ends.items()} | {**fixed}) for side in (0, 1)]
    )
    if not (box[:, 0] < box[:, 1]).any():
        raise InputError(
            'There is no parameter to find. The model needs one with a range, or give bounds={"name": (low, high)}.'
        )
    return box


def _scan_points(unknowns: int, count: int | None) -> np.ndarray:
    count = count or SCAN_POINTS * unknowns + 1
    if unknowns == 1:
        return np.linspace(0, 1, count)[:, None]
    from scipy.stats import qmc

    return qmc.Halton(unknowns, seed=0).random(count)


def _valleys(points: np.ndarray, values: np.ndarray) -> Iterator[tuple[int, float]]:
    """Each point of the scan that is lower than its neighbours, lowest first, and how low its valley might go."""
    for index in np.argsort(values)[: np.isfinite(values).sum()]:
        nearest = np.argsort(((points - points[index]) ** 2).sum(axis=1))[: 2 * points.shape[1] + 1]
        if values[index] <= values[nearest].min():
            yield int(index), 2 * values[index] - values[nearest].max()


def _refine(
    misfit: Misfit, point: np.ndarray, value: float, spacing: float
) -> list[tuple[np.ndarray, float]]:
    """Each iterate of L-BFGS-B on the adjoint gradient, with its mean square misfit."""
    from scipy.optimize import minimize

    path = [(point, value)]
    if not value:
        return path

    # Its first step has length 1. In these units that is half the scan's spacing, and so stays in the valley.
    def relative(moved: np.ndarray) -> tuple[float, np.ndarray]:
        mean_square, slope = misfit.with_gradient(point + spacing / 2 * moved)
        if not np.isfinite(mean_square):
            return 2.0, 0 * moved
        return mean_square / value, slope * spacing / 2 / value

    def record(intermediate_result: Any) -> None:
        path.append((point + spacing / 2 * intermediate_result.x, intermediate_result.fun * value))

    limits = np.transpose([-point, 1 - point]) * 2 / spacing
    options = {"ftol": 1e-12, "gtol": 1e-7, "maxiter": 200}
    minimize(
        relative, 0 * point, jac=True, method="L-BFGS-B", bounds=limits, callback=record, options=options
    )
    return path


@parameters_by_name()
def calibrate(
    model: Model,
    observations: Any,
    sensors: Any,
    *,
    noise: float | None = None,
    times: Any = None,
    bounds: Mapping[str, Any] | None = None,
    scan: int | None = None,
    against: Any = None,
    initial_state: Any = None,
    controls: Any = None,
    on_progress: Callable[[Trial], Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    **fixed: Any,
) -> Calibration:
    """The parameters for which the model's q at the `sensors` best fits the `observations`, by least squares.

    The ranges are scanned, since a misfit can have several minima, and the best few are refined.

    Args:
        model: a full or a reduced model.
        observations: a row for each time and a column for each sensor.
        sensors: indices of nodes.
        noise: the standard deviation of the observations' noise. By default it is estimated from the misfit.
        times: when the observations were made, by default the model's own times.
        bounds: ranges to search, by name, in place of the model's.
        scan: the number of points in the scan.
        against: held-out snapshots on which to measure a reduced model's error. By default that takes one solve
            of its system or, if it has none, its validation error.
        initial_state: as in `solve`.
        controls: as in `solve`.
        on_progress: called with the parameters and the misfit at each point of the scan.
        parameters: values for those that are known.
        **fixed: the same, by name.

    Returns:
        A `Calibration`.

    Example:
        >>> wave = sd.LinearWave(nodes=32)
        >>> seen = wave.solve(mu=0.55).read([10, 20])
        >>> round(sd.calibrate(wave, seen, [10, 20]).parameters["mu"], 4)
        0.55
    """
    if not isinstance(model, Model):
        raise InputError(f"calibrate takes a system or a reduced model, not a {type(model).__name__}.")
    model.check_solvable()
    model.check_dynamics("has no adjoint, which calibration needs")
    noise, box = NOISE.check(noise), _box(model, bounds, model_parameters(parameters, fixed))
    misfit = Misfit(model, observations, sensors, times, box, initial_state, controls)
    misfit.check_reference(against)
    points = _scan_points(len(misfit.names), SCAN.check(scan))

    def trial(point: np.ndarray, mean_square: float) -> Trial:
        return Trial(model.named(misfit.theta(point).tolist()), math.sqrt(mean_square))

    values, improvements = np.full(len(points), math.inf), []
    # Coarse to fine: the more zeros end an index in binary, the sooner it comes.
    for index in sorted(range(len(points)), key=lambda index: -(index & -index or len(points))):
        if (value := misfit(points[index])) < values.min():
            improvements.append((points[index], value))
        values[index] = value
        if on_progress is not None:
            on_progress(trial(points[index], value))
    if not np.isfinite(values).any():
        misfit.solve(points[len(points) // 2])  # Raises, with the step at which it diverges.
    spacing = len(points) ** (-1 / points.shape[1])
    paths: list[list[tuple[np.ndarray, float]]] = []
    for index, floor in islice(_valleys(points, values), MOST_STARTS):
        if all(floor <= 2 * path[-1][1] for path in paths):
            paths.append(_refine(misfit, points[index], values[index], spacing))
    path, *rivals = sorted(paths, key=lambda path: path[-1][1])
    path = [step for step in improvements if step[1] > path[0][1]] + path
    best, lowest = path[-1]

    count = misfit.observations.size
    deviation = math.sqrt(lowest * count / (count - len(best))) if noise is None else noise
    widths, model_error, poor = uncertainty(misfit, best, deviation, against)
    estimate = trial(best, lowest)
    centres = [estimate.parameters[name] for name in misfit.names]
    intervals = {n: (c - w, c + w) for n, c, w in zip(misfit.names, centres, widths.tolist(), strict=True)}
    warnings = [
        f"{name} is at the end of the range searched. Widen bounds."
        for name, share in zip(misfit.names, best, strict=True)
        if min(share, 1 - share) < 1e-9
    ]
    warnings += [
        f"These sensors do not determine {name}. Move them, or add some."
        for name, width in zip(misfit.names, widths / misfit.widths, strict=True)
        if width > 1 and not poor
    ]
    for point, value in (rival[-1] for rival in rivals):
        close = count * (value - lowest) <= 2 * RIVAL_LOG_LIKELIHOOD * max(deviation**2, lowest)
        if close and (abs(point - best) > np.maximum(widths / misfit.widths, 1e-4)).any():
            warnings.append(f"{trial(point, value).parameters} fits about as well.")
    if noise and math.sqrt(lowest) > (1 + 3 / math.sqrt(count)) * noise + model_error:
        warnings.append("The misfit is larger than the noise and the model's own error explain.")
    if poor:
        warnings.append("The model's own error is over a fifth of the signal. Use a more accurate model.")
    if misfit.times[-1] > model.horizon * (1 + 1e-9):
        warnings.append(f"The observations go beyond the model's data, which end at t = {model.horizon:g}.")
    return Calibration(
        estimate.parameters,
        intervals,
        estimate.misfit,
        deviation,
        model_error,
        tuple(warnings),
        misfit.readings(best),
        tuple(map(trial, points, values)),
        tuple(trial(*iterate) for iterate in path),
    )
