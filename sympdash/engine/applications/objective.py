"""A cost on a model or on a bare field: checked once, and then evaluated as often as an optimiser asks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from sympdash.engine.adjoint.blocks import BlockSolver, FactorisedBlocks, IteratedBlocks
from sympdash.engine.adjoint.passes import Forward, Passes
from sympdash.engine.adjoint.problem import CostProblem
from sympdash.engine.adjoint.staging import staged
from sympdash.engine.arrays import is_traced
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics.model import Model, check_numbers
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.integrators.steppers import Factorised, steppers_for
from sympdash.engine.integrators.steppers.iterative import solvers_for
from sympdash.engine.integrators.time_grid import even_step
from sympdash.engine.interruption import interruption_point
from sympdash.engine.shapes import Array, Orbit, Point, State, Theta, Vector

DIFFERENCE_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Gradient:
    """The derivatives of a cost, each shaped like what it is taken for."""

    parameters: Any
    initial_state: np.ndarray
    controls: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Adjoint:
    """What `adjoint` returns.

    Attributes:
        cost: J.
        gradient: its derivatives by the `parameters`, the `initial_state` and the `controls`, each shaped like those.
        trajectory: the solution.
        costate: row k is the derivative of the cost from time k on, by the state there. A reduced model's belongs to
            its latent state.
    """

    cost: float
    gradient: Gradient = field(repr=False)
    trajectory: Trajectory | None
    costate: np.ndarray | None = field(repr=False)


class BareField(Model):
    """The model of a function f(x, u, θ, t). Its θ is any tree of arrays."""

    conservative = False

    def __init__(self, function: Callable[..., Array], first: Any, times: Any, substeps: int) -> None:
        self._function, self._first, self.times, self.substeps = function, first, times, substeps
        self.parameters, self.size = {}, len(first) // 2

    @property
    def dimension(self) -> int:
        return len(self._first)

    @property
    def field(self) -> Callable[..., Array]:
        return self._function

    def start(self, theta: Any) -> Any:
        return self._first

    def named(self, theta: Any) -> Any:
        return theta

    def _plain(self, theta: Any) -> dict[str, float]:
        return {}


@compiled
def _pull_back(function: Callable[[Array], Array], at: Vector, cotangent: Vector) -> Vector:
    return jax.vjp(function, at)[1](cotangent)[0]


def differences(
    function: Callable[[np.ndarray], Array], at: Vector[np.ndarray], scale: np.ndarray
) -> np.ndarray:
    """Central differences, with a row for each entry of `at`."""
    steps = DIFFERENCE_STEP * scale
    pairs = zip(steps, np.diag(steps), strict=True)
    return np.array([(function(at + move) - function(at - move)) / (2 * step) for step, move in pairs])


class Objective:
    """`problem` is in the model's own coordinates. Without a `state`, the parameters decide where it starts."""

    def __init__(self, model: Model, problem: CostProblem, state: State | None) -> None:
        self.model, self.problem, self.state = model, problem, state
        self._factorised: tuple[bytes, BlockSolver] | None = None

    @property
    def solvers(self) -> tuple[str, ...]:
        return solvers_for(self.model.dimension, self.model.conservative)

    @cached_property
    def _given_start(self) -> Point:
        assert self.state is not None
        return self.model.start_from(self.state)

    def first(self, theta: Any) -> Point:
        if self.state is not None:
            return self._given_start
        return self.model.start(theta) if is_traced(theta) else self.model.checked_start(theta)

    def solve(self, **changes: Any) -> tuple[float, Trajectory]:
        """The cost and the trajectory alone, with new `theta` or `controls` if given."""
        problem = replace(self.problem, **changes)
        forward = self._forward(problem, Passes(self._block_solver(problem), "reverse", traced=False), True)
        return float(forward.cost), self._trajectory(problem, forward.path)

    def differentiate(
        self, memory: str | None = None, record: bool = True, through: str | None = "state", **changes: Any
    ) -> Adjoint:
        """The adjoint method. By default states are stored if they are no more than the trajectory itself.

        `through` says how far λ(0) is carried back: to the "parameters" that decide the first state, to the whole
        initial "state" as well, or with None nowhere, since an optimiser needs only some of the gradient.
        """
        problem = replace(self.problem, **changes)
        memory = memory or ("store" if problem.substeps == 1 else "checkpoints")
        if memory == "store":
            check_numbers(problem.steps * problem.dimension, 'With memory="store", the states')
        passes = Passes(self._block_solver(problem), memory, traced=False)
        forward = self._forward(problem, passes, record)
        if not np.isfinite(forward.cost):
            raise InputError(
                f"The cost is {forward.cost} along a finite solution. Look in it for a division by zero, or a "
                "root or logarithm of a negative number."
            )
        structure = jax.tree.structure((problem.theta, problem.controls))
        backward = passes.backward(
            jax.device_put(problem), forward, problem.places("theta", "controls"), record
        )
        if not backward.returned:
            raise InputError(
                "Solving backward in time did not return to the initial state, as happens with damping or "
                'chaos. Use memory="checkpoints".'
            )
        if not np.isfinite(backward.initial).all():
            raise self._costate_failure(problem, passes)
        by_theta, by_controls = jax.tree.unflatten(structure, backward.leaves)
        by_state = np.asarray(backward.initial)
        if through is not None and self.state is None and len(problem.theta):
            by_theta = by_theta + self._through_start(problem.theta, by_state)
        if through == "state" and self.model.encodes:
            by_state = self._through_encoder(problem.theta, by_state)
        gradient = Gradient(self.model.named(by_theta), by_state, by_controls)
        if not record:
            return Adjoint(float(forward.cost), gradient, None, None)
        latent = self.model.to_latent(np.ones(problem.dimension))
        trajectory = self._trajectory(problem, forward.path)
        return Adjoint(
            float(forward.cost),
            gradient,
            trajectory,
            np.asarray(backward.costate) / (1 if latent is None else latent),
        )

    def _forward(self, problem: CostProblem, passes: Passes, record: bool) -> Forward:
        if record:
            check_numbers(len(problem.times) * problem.dimension, "This trajectory")
        interruption_point()
        forward = passes.forward(jax.device_put(problem), self.first(problem.theta), record)
        if not np.isfinite(forward.last).all():
            self._trajectory(problem, (forward if record else self._forward(problem, passes, True)).path)
        return forward

    def _trajectory(self, problem: CostProblem, path: Orbit) -> Trajectory:
        """Raises `Diverged` if the path is not finite."""
        times, states, controls, state = jax.device_get((problem.times, path, problem.controls, self.state))
        return self.model.trajectory(times, states, problem.theta, controls, state)

    def _costate_failure(self, problem: CostProblem, passes: Passes) -> Diverged:
        forward = self._forward(problem, passes, True)
        costate = np.asarray(passes.backward(problem, forward, (), True).costate)
        step = int(np.flatnonzero(~np.isfinite(costate).all(axis=1))[-1])
        error = Diverged(step, float(problem.times[step]), self._trajectory(problem, forward.path))
        error.add_note("It is the costate that failed. Is the cost or the field not differentiable there?")
        return error

    def _block_solver(self, problem: CostProblem) -> BlockSolver:
        step = even_step(np.asarray(problem.times), np.broadcast_to(problem.substeps, len(problem.times) - 1))
        if step is None or not isinstance(steppers_for(self.model, even=True)[0], Factorised):
            return IteratedBlocks(self.solvers)
        if self._factorised is None or self._factorised[0] != problem.theta.tobytes():
            try:
                self._factorised = problem.theta.tobytes(), FactorisedBlocks(self.model, problem.theta, step)
            except RuntimeError:  # SuperLU's report of a singular matrix
                return IteratedBlocks(self.solvers)  # It finds the step that fails.
        return self._factorised[1]

    def _through_start(self, theta: Theta[np.ndarray], costate: np.ndarray) -> np.ndarray:
        if self._start is not None:
            return np.asarray(_pull_back(self._start, theta, costate))
        scale = np.maximum(abs(theta), np.ptp(list(self.model.parameters.values()), axis=1))
        return differences(self.model.start, theta, np.where(scale > 0, scale, 1)) @ costate

    def _through_encoder(self, theta: Theta[np.ndarray], costate: np.ndarray) -> np.ndarray:
        state, system = self.state, self.model.system
        if state is None:
            state = self.model.to_state(self.first(theta)) if system is None else system.start(theta)
        encoder = staged(self.model.from_state, "the encoder", costate.shape, state)
        return np.asarray(_pull_back(encoder, state, costate))

    @cached_property
    def _start(self) -> Callable[[Array], Array] | None:
        """None for an initial state written in NumPy, which a system may have."""
        try:
            return staged(self.model.start, "initial_state", (self.problem.dimension,), self.problem.theta)
        except InputError:
            return None
