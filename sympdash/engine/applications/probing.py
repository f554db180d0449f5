"""Snapshots that show a reduced model what the actuators can do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sympdash.engine.applications.keywords import model_parameters, parameters_by_name
from sympdash.engine.data.sampling import MAX_TRAJECTORIES, Sampling
from sympdash.engine.data.snapshots import Snapshots, sample
from sympdash.engine.dynamics.model import check_numbers
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.options import SEED, Option, check_options

OPTIONS = (
    Option("amplitude", 1.0, "The root mean square of the forces.", float, bounds=(0, math.inf)),
    Option("duration", 1.0, "How long a force takes to change.", float, bounds=(0, math.inf)),
    Option("count", 16, "The number of trajectories.", int, bounds=(1, MAX_TRAJECTORIES)),
    SEED,
)


@parameters_by_name()
def forced_snapshots(
    system: System,
    /,
    *,
    amplitude: float,
    duration: float,
    count: int = 16,
    seed: int = 0,
    t_end: float | None = None,
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Snapshots:
    """Snapshots under smooth random forces, which show a reduced model what the actuators can do.

    Choose the amplitude and the duration like those of the controls that you expect.

    Args:
        system: one with a forcing matrix.
        amplitude: the root mean square of the forces.
        duration: the forces are white noise, smoothed in time by a Gaussian of this deviation.
        count: the number of trajectories.
        seed: decides the forces.
        t_end: the last time, by default the system's.
        parameters: values at which to solve. By default the trajectories cover the ranges.
        **named: the same, by name.

    Returns:
        `Snapshots` with their controls.
    """
    from scipy.ndimage import gaussian_filter1d

    if not isinstance(system, System) or not system.inputs:
        raise InputError(
            "Give a System with a forcing matrix, such as sd.LinearWave(actuators=(32, 64, 96))."
        )
    check_options(OPTIONS, {"amplitude": amplitude, "duration": duration, "count": count, "seed": seed}, "")
    values = model_parameters(parameters, named)
    sampling = Sampling(None, None if values else count, tuple(values.items()), t_end)
    times, sets = system.times_until(t_end), len(sampling.thetas(system))
    shape = (count if sets == 1 else sets, len(times) - 1, system.inputs)
    check_numbers(shape[0] * len(times) * max(2 * system.size, system.inputs), "These snapshots")
    width = np.clip(duration / (times[1] - times[0]), 0.1, len(times))
    forces = gaussian_filter1d(np.random.default_rng(seed).normal(size=shape), width, axis=1, mode="wrap")
    return sample(system, sampling, amplitude / np.sqrt(np.mean(forces**2)) * forces)
