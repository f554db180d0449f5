"""Whether snapshots solve the system that they are said to, and the likely cause if they do not.

A few trajectories are solved again from their first state. They may miss the solution by what their own noise and
another integrator explain. Both are measured on the system, since stiffness and chaos amplify them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.data.references import References, typical_motion
from sympdash.engine.data.svd import leading_modes
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.integrators.time_grid import pieces, subdivided
from sympdash.engine.interruption import slow_property
from sympdash.engine.shapes import Controls, Theta, Times, Vector

if TYPE_CHECKING:
    from sympdash.engine.data.snapshots import Snapshots

TRAJECTORIES = 3
MOST_STEPS = 2000
TOLERANCE = 0.03
"""Of what moves. Smaller misses always pass."""
MOST_NOISE = 0.02
"""Of the largest entry. Beyond that, roughness is taken for fast motion."""
NOISY_STARTS = 4
NOISE_MARGIN = 4.0
STEP_MARGIN = 3.0
DIFFERENCE_ORDER = 6
LEADING_MODES = 2


def check_solves(data: Snapshots, system: System) -> None:
    typical = typical_motion(data.times, data.states)
    steps = pieces(data.times, system.longest_step).cumsum()
    last = max(1, int(np.searchsorted(steps, MOST_STEPS, "right")))
    checked = np.unique(np.linspace(0, len(data) - 1, TRAJECTORIES).astype(int))
    most_noise = MOST_NOISE * max(np.abs(data.states[index]).max() for index in checked)
    for index in checked:
        controls = None if data.controls is None else data.controls[index, :last]
        states, times = data.states[index, : last + 1], data.times[: last + 1]
        record = _Recording(system, states, times, data.thetas[index], controls, typical, most_noise)
        if record.excess > 1:
            raise InputError(
                f"These snapshots do not solve their system: solved from its first state, trajectory {index} "
                f"{record.outcome}. {_likely_cause(record)} "
                "To learn the dynamics from the snapshots as they are, leave the system out."
            )


@dataclass(frozen=True, eq=False)
class _Recording:
    """One trajectory. Distances are root mean squares from the start up to each time, with four columns.

    They are for q and p, and then for each along its leading modes alone. Those stay sharp on a stiff system, which
    turns a little noise into large and rough momenta.
    """

    system: System
    states: np.ndarray
    times: Times[np.ndarray]
    theta: Theta[np.ndarray]
    controls: Controls[np.ndarray] | None
    typical: Vector[np.ndarray]
    most_noise: float

    @slow_property
    def solution(self) -> np.ndarray:
        return self.system.evolve(self.states[0], self.times, self.theta, self.controls)

    @slow_property
    def moving(self) -> np.ndarray:
        return np.tile(np.sqrt(References.of(self.times, self.states, self.typical).moving), 2)

    @slow_property
    def modes(self) -> list[np.ndarray]:
        return [_leading(half - half.mean(axis=0)) for half in halves(self.states)]

    @slow_property
    def misses(self) -> np.ndarray:
        return self._distances(self.states)

    @property
    def share(self) -> float:
        return float((self.misses[-1] / self.moving).max())

    @property
    def outcome(self) -> str:
        if not math.isfinite(self.share):
            return "diverges"
        if self.share < 1:
            return f"differs by {self.share:.0%} of its motion"
        return "comes out altogether different"

    @slow_property
    def excess(self) -> float:
        """The largest miss, over what is allowed."""
        allowed = TOLERANCE * self.moving
        if (self.misses > allowed).any():
            allowed = allowed + NOISE_MARGIN * self._noise_effect() + STEP_MARGIN * self._step_effect()
        # Where even the system's own solves diverge, nothing can be said.
        misses, allowed = np.broadcast_arrays(self.misses, allowed)
        return float(np.max(misses[judged := np.isfinite(allowed)] / allowed[judged], initial=0))

    def _distances(self, states: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            gaps = halves((states - self.solution)[1:])
            along = [gap @ modes for gap, modes in zip(gaps, self.modes, strict=True)]
            squares = np.transpose([(gap**2).sum(axis=1) for gap in (*gaps, *along)])
            means = squares.cumsum(axis=0) / np.arange(1, len(states))[:, None]
        return np.sqrt(np.where(np.isnan(means), np.inf, means))

    def _step_effect(self) -> np.ndarray:
        """How far the solution moves when the step is halved."""
        counts = 2 * pieces(self.times, self.system.longest_step)
        times, places = subdivided(self.times, counts)
        controls = None if self.controls is None else self.controls.repeat(counts, axis=0)
        return self._distances(self.system.evolve(self.states[0], times, self.theta, controls)[places])

    def _noise_effect(self) -> np.ndarray:
        """The noise itself, and how far it moves the solution from a noisy first state."""
        levels = np.array(
            [min(self.most_noise, _roughness(half), _roughness(half.T)) for half in halves(self.states)]
        )
        random, size = np.random.default_rng(0), self.system.size
        starts = self.states[0] + levels.repeat(size) * random.normal(size=(NOISY_STARTS, 2 * size))
        moved = [
            self._distances(self.system.evolve(x, self.times, self.theta, self.controls)) for x in starts
        ]
        return np.hypot(np.max(moved, axis=0), np.tile(levels, 2) * math.sqrt(size))


def _leading(rows: np.ndarray) -> np.ndarray:
    return leading_modes(lambda: [rows], (len(rows), rows.shape[1]), LEADING_MODES).vectors[:, :LEADING_MODES]


def _roughness(rows: np.ndarray) -> float:
    """The deviation of white noise that would give the rows' high differences. It bounds their real noise."""
    if len(rows) < 2 * DIFFERENCE_ORDER:
        return math.inf
    gain = math.comb(2 * DIFFERENCE_ORDER, DIFFERENCE_ORDER)
    return math.sqrt(np.mean(np.diff(rows, DIFFERENCE_ORDER, axis=0) ** 2) / gain)


def _likely_cause(record: _Recording) -> str:
    states, times = record.states, record.times
    q, p = halves(states)
    rearranged = {
        "q and p seem to be swapped: a state is all of q and then all of p.": join(p, q),
        "The entries seem to alternate, and a state is all of q and then all of p.": join(
            states[:, ::2], states[:, 1::2]
        ),
        "p seems to have the opposite sign, or time to run backward.": join(q, -p),
    }
    trials = {
        cause: replace(record, states=other, typical=typical_motion(times, other[None]))
        for cause, other in rearranged.items()
    }
    for cause, trial in trials.items():
        if trial.share < record.share / 2 and trial.excess <= 1:
            return cause
    energy, gradient = record.system.energy_and_gradient(states, record.theta)
    rates = np.diff(q, axis=0) / np.diff(times)[:, None]
    of_data, of_system = (
        np.linalg.norm(((v[1:] + v[:-1]) / 2 - rates) @ record.modes[0]) for v in (p, halves(gradient)[1])
    )
    if of_data < of_system / 2:
        return "Their second half seems to hold velocities. It must hold momenta: multiply it by the mass."
    trend = np.corrcoef(times, energy)[0, 1] if np.ptp(energy) > 0 else 0
    if record.controls is None and trend < -0.7:
        return "Their energy falls, so they seem to be damped, and the system is not."
    if record.controls is None and trend > 0.7:
        return "Their energy rises, so they seem to be forced. Pass their controls."
    return "Check the parameter values and their order, the units of time, q and p, and any controls."
