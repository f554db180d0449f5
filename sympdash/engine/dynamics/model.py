"""What full and reduced models share: parameters, times, and one `solve`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from sympdash.engine.arrays import finite_array, is_traced
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError, NoDynamics
from sympdash.engine.integrators.integrate import Field, first_failure
from sympdash.engine.integrators.quadratic import QuadraticForm
from sympdash.engine.integrators.steppers import STEPPERS, advance
from sympdash.engine.integrators.steppers.sparse_newton import SparseJacobian
from sympdash.engine.integrators.time_grid import MAX_STEPS, SAME_TIME, check_times, pieces, subdivided
from sympdash.engine.options import Option
from sympdash.engine.shapes import (
    A,
    Array,
    Controls,
    Indices,
    Latents,
    Matrix,
    Orbit,
    Point,
    Points,
    State,
    States,
    Theta,
    Times,
)

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System

MAX_NUMBERS = 2**30
"""The most numbers (8 GiB) in one trajectory or one set of snapshots."""
PASSING_NUMBERS = 2**22
"""The most numbers held at once of the states between output times."""

INTEGRATOR = Option(
    "integrator",
    "midpoint",
    "The time integrator.",
    str,
    tuple(dict.fromkeys(s.integrator for s in STEPPERS)),
)


def check_numbers(count: int, what: str) -> None:
    if count > MAX_NUMBERS:
        raise InputError(
            f"{what} would hold {count:,} numbers, and the limit is {MAX_NUMBERS:,}. "
            "Use fewer times, trajectories or nodes."
        )


def scalar(value: Any, name: str) -> float:
    number = finite_array(value, name)
    if number.ndim:
        raise InputError(f"{name} must be one number, not {number.size}.")
    return float(number)


class Model(ABC):
    """Something that can be solved in time.

    A model integrates in coordinates of its own: the state for a full system, a scaled latent state for a
    reduced one. `field`, `start`, `to_state`, `from_state` and `observe` use them, and JAX can trace all five.
    """

    parameters: dict[str, tuple[float, float]]
    size: int
    """N, the number of entries in each of q and p."""
    times: Times[np.ndarray]
    substeps: int
    method: str = "full"
    """How it was made."""
    horizon: float = math.inf
    """The last time that the model's data cover."""
    encodes: bool = False
    """Whether its coordinates are other than the state."""
    has_dynamics: bool = True
    """False for a regression, which knows one trajectory for each θ, over the times of its data."""

    # Structure, by which a stepper is chosen. All of it is in the model's own coordinates.
    forcing: Matrix[np.ndarray] | None = None
    """B, with a column for each input."""
    separable: bool = False
    conservative: bool = True
    """False for a field that may be dissipative."""
    quadratic: QuadraticForm | None = None
    sparse_jacobian: SparseJacobian | None = None

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
        """Gives the dense A and b for a θ, if the field without forcing is A x + b."""
        return None

    @property
    def dimension(self) -> int:
        """Of its own coordinates."""
        return 2 * self.size

    @property
    def inputs(self) -> int:
        """The number of controls."""
        return 0 if self.forcing is None else self.forcing.shape[1]

    def source_terms(self, controls: Controls[np.ndarray]) -> np.ndarray:
        """B u, for controls along the last axis."""
        assert self.forcing is not None
        return controls @ self.forcing.T

    @property
    def system(self) -> System | None:
        """The full model, where it is known. A system is its own."""
        return None

    @property
    def grid(self) -> tuple[np.ndarray, ...]:
        """The coordinates of the nodes along each axis."""
        return (np.arange(float(self.size)),) if self.system is None else self.system.grid

    def expected_miss(self, readings: Matrix[np.ndarray]) -> float | None:
        """The root mean square error that its validation suggests for these entries of a solution, if it had any."""
        return None

    @property
    @abstractmethod
    def field(self) -> Field: ...

    @abstractmethod
    def start(self, theta: Theta[A]) -> Point[A]:
        """The initial state for these parameters."""

    def to_state(self, x: Points[A]) -> States[A]:
        return x

    def from_state(self, state: States[A]) -> Points[A]:
        return state

    def to_latent(self, x: Points[A]) -> Latents[A] | None:
        return None

    def observe(self, x: Points[A], indices: Indices) -> A:
        """`to_state(x)[..., indices]`."""
        return cast(A, x[..., indices])

    @property
    def t_end(self) -> float:
        return float(self.times[-1])

    @property
    def steps(self) -> int:
        return len(self.times) - 1

    @property
    def longest_step(self) -> float:
        """The longest time that the model crosses in `substeps` integrator steps."""
        return float(np.diff(self.times).max())

    def lead_time(self, first: float) -> float:
        """How long after the model's own start that time is."""
        lead = first - self.times[0]
        if lead < -SAME_TIME * self.longest_step:
            raise InputError(
                f"times begin at {first:g}, before the model's start at {self.times[0]:g}. "
                "Give the state there as initial_state."
            )
        return float(lead) if lead > SAME_TIME * self.longest_step else 0.0

    def theta(self, /, **values: Any) -> Theta[np.ndarray]:
        """The parameters as a checked array in declared order. One whose range is a point may be left out."""
        for name in values:
            if name not in self.parameters:
                known = ", ".join(self.parameters) or "none"
                raise InputError(f"Unknown parameter {name!r}. This model's parameters: {known}.")
        for name, (low, high) in self.parameters.items():
            if name not in values and low != high:
                raise InputError(f"Give a value for {name}, for example {name}={(low + high) / 2:.4g}.")
        return np.array([scalar(values.get(name, low), name) for name, (low, _) in self.parameters.items()])

    def named(self, theta: Array) -> dict[str, Any]:
        return {name: theta[index] for index, name in enumerate(self.parameters)}

    def times_until(self, t_end: float | None) -> Times[np.ndarray]:
        """Even times up to `t_end`, with the model's mean step or, to land on `t_end`, a slightly shorter one."""
        if t_end is None or (t_end := scalar(t_end, "t_end")) == self.t_end:
            return self.times
        first = self.times[0]
        if t_end <= first:
            raise InputError(f"t_end must be later than the start, {first:g}, not {t_end:g}.")
        steps = (t_end - first) / (self.t_end - first) * self.steps
        if steps > MAX_STEPS:
            raise InputError(f"t_end = {t_end:g} needs {steps:.3g} steps, and the limit is {MAX_STEPS:,}.")
        return np.linspace(first, t_end, max(1, math.ceil(steps - 1e-6)) + 1)

    def check_controls(self, controls: Any, shape: tuple[int, ...]) -> Controls[np.ndarray] | None:
        """Controls as an array of `shape` + (inputs,)."""
        if controls is None:
            return None
        self.check_dynamics("cannot take controls or any other force")
        if not self.inputs:
            raise InputError("This model takes no controls. Declare a forcing matrix on its system.")
        checked = finite_array(controls, "controls")
        if checked.shape != (*shape, self.inputs):
            raise InputError(
                f"controls must have shape {(*shape, self.inputs)}, a row for each step, not {checked.shape}."
            )
        return checked

    def solve(
        self,
        *,
        initial_state: Any = None,
        t_end: float | None = None,
        times: Any = None,
        controls: Any = None,
        integrator: Any = "midpoint",
        **parameters: Any,
    ) -> Trajectory:
        """Solve in time.

        Args:
            initial_state: [q, p] or the pair (q, p), at the first of the times. By default, the model's own.
            t_end: the last time. The model keeps its step.
            times: output times in place of `t_end`. Between them the model keeps its own step.
            controls: (steps, inputs). Row k acts from time k to time k + 1.
            integrator: "midpoint", or "verlet" for a separable Hamiltonian.
            **parameters: a value for each. It may lie outside its range.

        Returns:
            A `Trajectory`.

        Raises:
            Diverged: a step could not be computed.

        Example:
            >>> sd.LinearWave().solve(mu=0.51, times=[0, 0.5, 1]).q.shape
            (3, 130)
        """
        self.check_solvable()
        if initial_state is not None:
            self.check_dynamics("takes no initial state, and starts from the one that its parameters give")
        theta = self.theta(**parameters)
        if INTEGRATOR.check(integrator) == "verlet" and not self.separable:
            raise InputError(
                "Störmer–Verlet needs H = T(p) + V(q), and this model is not known to be separable. "
                'Use integrator="midpoint".'
            )
        if times is not None and t_end is not None:
            raise InputError("Give either t_end or times, not both.")
        times = self.times_until(t_end) if times is None else check_times(times)
        controls = self.check_controls(controls, (len(times) - 1,))
        state = None if initial_state is None else self.check_state(initial_state)
        x0 = self.checked_start(theta) if state is None else self.start_from(state)
        check_numbers(len(times) * len(x0), "This trajectory")
        if state is None and self.lead_time(times[0]):
            lead = np.array([self.times[0], times[0]])
            x0 = self.trajectory(lead, self.evolve(x0, lead, theta, None, integrator), theta, None).path[-1]
        return self.trajectory(
            times, self.evolve(x0, times, theta, controls, integrator), theta, controls, state
        )

    def checked_start(self, theta: Theta[A]) -> Point[A]:
        """`start`, refused if it is not finite. Inside a JAX trace it cannot be checked."""
        x0 = self.start(theta)
        if not is_traced(x0):
            finite_array(x0, f"The initial state for {self._plain(theta)}")
        return x0

    def start_from(self, state: States[A]) -> Point[A]:
        """`from_state` for an initial state that a user gave."""
        return self.from_state(state)

    def initial_error(self, theta: Theta[np.ndarray], state: States[np.ndarray] | None) -> float | None:
        """How well a reduced model represents that initial state, or else its own."""
        return None

    def check_solvable(self) -> None:  # noqa: B027
        """Raise an error that says why, if `solve` cannot run."""

    def check_dynamics(self, consequence: str) -> None:
        if not self.has_dynamics:
            raise NoDynamics(consequence)

    def evolve(
        self,
        x0: Point[np.ndarray],
        times: Times[np.ndarray],
        theta: Theta[np.ndarray],
        controls: Controls[np.ndarray] | None,
        integrator: str = "midpoint",
    ) -> Orbit[np.ndarray]:
        """The solution at any output times, from checked input. It is not finite from a step that failed."""

        def stepped(x0: np.ndarray, grid: np.ndarray, held: np.ndarray | None) -> np.ndarray:
            return advance(
                self, x0[None], grid, theta[None], None if held is None else held[None], integrator
            )[0]

        counts = pieces(times, self.longest_step)
        if (counts == 1).all():
            return stepped(x0, times, controls)
        grid, places = subdivided(times, counts)
        intervals = np.arange(len(counts)).repeat(counts)
        path, length = np.full((len(times), len(x0)), np.nan), max(16, PASSING_NUMBERS // len(x0))
        for first in range(0, len(intervals), length):
            held = None if controls is None else controls[intervals[first : first + length]]
            states = stepped(x0, grid[first : first + length + 1], held)
            wanted = slice(*np.searchsorted(places, [first, first + len(states)]))
            path[wanted], x0 = states[places[wanted] - first], states[-1]
            if not np.isfinite(x0).all():
                break
        return path

    def trajectory(
        self,
        times: Times[np.ndarray],
        path: Orbit[np.ndarray],
        theta: Theta[np.ndarray],
        controls: Controls[np.ndarray] | None,
        state: States[np.ndarray] | None = None,
    ) -> Trajectory:
        """The result of `evolve` as a trajectory, or as a `Diverged` error."""
        if step := first_failure(path):
            applied = None if controls is None else controls[: step - 1]
            reached = Trajectory(times[:step], path[:step], self, self._plain(theta), applied, state)
            raise Diverged(step, float(times[step]), reached)
        return Trajectory(times, path, self, self._plain(theta), controls, state)

    def _plain(self, theta: Theta) -> dict[str, float]:
        return dict(zip(self.parameters, map(float, theta), strict=True))

    def check_state(self, given: Any) -> State[np.ndarray]:
        state = finite_array(given, "initial_state")
        if state.shape not in ((2 * self.size,), (2, self.size)):
            raise InputError(
                f"initial_state must be [q, p] with {2 * self.size} entries, not an array of shape {state.shape}."
            )
        return state.ravel()
