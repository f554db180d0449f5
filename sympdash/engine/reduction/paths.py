"""Training trajectories in a linear stage's coordinates, at the steps that the solver will take."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.model import check_numbers
from sympdash.engine.integrators.time_grid import pieces, subdivided
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Controls, Indices, Orbits, Thetas, Times
from sympdash.engine.training.losses import Samples


class Paths(NamedTuple):
    states: Orbits[np.ndarray]
    times: Times[np.ndarray]
    thetas: Thetas[np.ndarray]
    controls: Controls[np.ndarray] | None

    @classmethod
    def of(cls, data: Snapshots, used: Indices[np.ndarray], y: Orbits[np.ndarray], stage: Stage) -> Paths:
        """From the `used` trajectories' coordinates `y`. A known system fills in where snapshots are far apart."""
        system, thetas = data.system, data.thetas[used]
        controls = None if data.controls is None else data.controls[used]
        if system is None or ((counts := pieces(data.times, system.longest_step)) == 1).all():
            return cls(y, data.times, thetas, controls)
        times, places = subdivided(data.times, counts)
        check_numbers(
            len(y) * len(times) * stage.dim, "With the system's steps between them, these snapshots"
        )
        controls = None if controls is None else controls.repeat(counts, axis=1)
        filled = np.empty((len(y), len(times), stage.dim))
        filled[:, places] = y
        for row, index in enumerate(used):
            for k in np.flatnonzero(counts > 1):
                first, last = places[k : k + 2]
                held = None if controls is None else controls[row, first : last - 1]
                between = system.evolve(data.states[index, k], times[first:last], thetas[row], held)
                reached = system.trajectory(times[first:last], between, thetas[row], held)
                filled[row, first + 1 : last] = stage.project(reached.states[1:])
        return cls(filled, times, thetas, controls)

    def samples(self, substeps: int, dynamics: bool) -> Samples:
        """The states and, for a loss on the dynamics, their changes over one integrator step."""
        from scipy.interpolate import make_interp_spline  # Slow to import, and only training needs it.

        y, times, controls = self.states, self.times, None
        if not dynamics:
            states, changes, starts, lengths = y, y[..., :0], times, np.ones(len(times))
        elif substeps == 1 or self.controls is not None:  # No curve fits where a control jumps.
            states, changes, starts, lengths = y[:, :-1], np.diff(y, axis=1), times[:-1], np.diff(times)
            controls = None if self.controls is None else np.concatenate(self.controls)
        else:
            curve = make_interp_spline(times, y, k=min(5, len(times) - 1), axis=1)
            starts = np.union1d(times[:-1], (times[1:] + times[:-1]) / 2)
            lengths = np.diff(times).repeat(2) / substeps
            states = curve(starts)
            changes = curve(starts + lengths) - states
        thetas = self.thetas.repeat(len(lengths), axis=0)
        instants = np.tile(starts + lengths / 2, len(y))
        lengths, starts = np.tile([lengths, starts - (times[0] + times[-1]) / 2], len(y))[..., None]
        return Samples(
            np.concatenate(states), np.concatenate(changes), lengths, starts, instants, thetas, controls
        )
