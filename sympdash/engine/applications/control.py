"""Optimal control by the optimality system: the state forward, the costate backward, and ∂𝓗/∂u = 0."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax.numpy as jnp
import numpy as np

from sympdash.engine.applications.keywords import parameters_by_name
from sympdash.engine.applications.objective import Adjoint, Objective
from sympdash.engine.applications.posing import pose
from sympdash.engine.arrays import finite_array
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.integrators.time_grid import check_times
from sympdash.engine.options import Option
from sympdash.engine.shapes import Array, Inputs, Point, Scalar

WEIGHT = Option("weight", 1e-3, "The price w of the control, in ½ w ∫|u|² dt.", float, bounds=(0, math.inf))
TOLERANCE = Option("tolerance", 1e-6, "The residual at which to stop.", float, bounds=(0, 1))
ITERATIONS = Option("max_iterations", 500, "The most iterations.", int, bounds=(1, 100_000))
REMEMBERED_STEPS = 30


@dataclass(frozen=True, eq=False)
class Iterate:
    """One iterate, on the model that is being optimised."""

    iteration: int
    cost: float
    residual: float
    """The L² norm of ∂𝓗/∂u where u is free to move, relative to that of the first guess."""
    controls: np.ndarray = field(repr=False)
    trajectory: Trajectory = field(repr=False)
    costate: np.ndarray = field(repr=False)


@dataclass(frozen=True, eq=False)
class Control:
    """What `optimal_control` returns.

    Attributes:
        cost: that of the controls on the full model.
        predicted_cost: what the model that was optimised expects. For a reduced model it is usually too low.
        energy_left: H(x(T)) / H(x(0)) of the full model, where there is a Hamiltonian.
        converged: whether the residual reached the tolerance.
        residual: the L² norm of ∂𝓗/∂u where u is free to move, relative to that of the first guess.
        iterations: how many were taken.
        controls: row k acts from time k to time k + 1.
        replay: the full model's solution under them.
        trajectory: that of the model that was optimised.
        costate: that model's, with a row for each time.
        costs: the predicted cost at each iteration.
    """

    cost: float
    predicted_cost: float
    energy_left: float | None
    converged: bool
    residual: float
    iterations: int
    controls: np.ndarray = field(repr=False)
    replay: Trajectory = field(repr=False)
    trajectory: Trajectory = field(repr=False)
    costate: np.ndarray = field(repr=False)
    costs: tuple[float, ...] = field(repr=False)


def _limits(bounds: Any, shape: tuple[int, ...]) -> np.ndarray:
    if bounds is None:
        return np.multiply.outer([-np.inf, np.inf], np.ones(shape))
    limits = finite_array(bounds, "bounds")
    if limits.shape not in ((2,), (2, shape[1])) or (limits[0] > limits[1]).any():
        raise InputError(f"bounds must be (low, high) with low ≤ high, each one number or {shape[1]}.")
    return np.array([np.broadcast_to(limit, shape) for limit in limits])


def _descend(
    objective: Objective, limits: np.ndarray, tolerance: float, most: int, report: Callable[[Iterate], Any]
) -> Iterate:
    """L-BFGS-B on the adjoint gradient, in the metric of L² and in units that make its first step a fair one."""
    from scipy.optimize import Bounds, minimize

    root_dt = np.sqrt(np.diff(objective.problem.times))[:, None]

    def evaluate(controls: np.ndarray) -> tuple[np.ndarray, Adjoint]:
        return controls, objective.differentiate(through=None, controls=controls)

    def slope(controls: np.ndarray, result: Adjoint) -> float:
        gradient = np.asarray(result.gradient.controls)
        held = np.isclose(controls, np.where(gradient > 0, *limits), rtol=1e-12, atol=0)
        return float(np.linalg.norm(gradient * ~held / root_dt))

    def accept(iteration: int) -> Iterate:
        controls, result = latest
        assert result.trajectory is not None
        assert result.costate is not None
        residual = slope(*latest) / (first_slope or 1)
        iterate = Iterate(iteration, result.cost, residual, controls, result.trajectory, result.costate)
        report(iterate)
        return iterate

    latest = evaluate(np.clip(np.asarray(objective.problem.controls), *limits))
    first_slope, first_cost = slope(*latest), latest[1].cost
    current = accept(0)
    if not first_slope:
        return current
    cost_unit = abs(first_cost) or first_slope
    unit = cost_unit / first_slope / root_dt

    def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal latest
        try:
            latest = evaluate(np.clip(point.reshape(len(unit), -1) * unit, *limits))
        except Diverged:  # A trial step that is too long. A higher cost makes the line search shorten it.
            return first_cost / cost_unit + 1, 0 * point
        return latest[1].cost / cost_unit, (latest[1].gradient.controls * unit / cost_unit).ravel()

    def record(intermediate_result: Any) -> None:
        nonlocal current
        current = accept(current.iteration + 1)
        if current.residual <= tolerance:
            raise StopIteration

    box = Bounds(*(limits / unit).reshape(2, -1)) if np.isfinite(limits).all() else None
    options = {"maxiter": most, "maxfun": 20 * most, "maxcor": REMEMBERED_STEPS, "ftol": 0, "gtol": 0}
    start = (current.controls / unit).ravel()
    minimize(scaled, start, jac=True, method="L-BFGS-B", bounds=box, callback=record, options=options)
    return current


def _full_model(dynamics: Any) -> Any:
    if not isinstance(dynamics, Model):
        return dynamics
    dynamics.check_dynamics("cannot take controls")
    if not dynamics.inputs:
        raise InputError(
            "This model takes no controls. Give its system a forcing matrix, as in "
            "sd.LinearWave(actuators=(32, 64, 96)), and reduce it from forced snapshots."
        )
    if dynamics.system is None:
        raise InputError(
            "A control is replayed on the full model. Load this one with sd.load(path, system=...)."
        )
    return dynamics.system


@parameters_by_name(pose)
def optimal_control(
    dynamics: Model | Callable[..., Point],
    /,
    *,
    weight: float = WEIGHT.default,
    terminal: Callable[..., Scalar] | None = None,
    running: Callable[..., Scalar] | None = None,
    controls: Any = None,
    bounds: Any = None,
    tolerance: float = TOLERANCE.default,
    max_iterations: int = ITERATIONS.default,
    on_progress: Callable[[Iterate], Any] | None = None,
    **problem: Any,
) -> Control:
    """The control that minimises J = S(x(T)) + ∫ ℓ dt + ½ w ∫ u² dt, replayed on the full model.

    `snapshot`, `initial_state`, `parameters`, `times`, `t_end`, `substeps` and the parameters by name in `problem` are
    as in `adjoint`.

    Args:
        dynamics: a full or reduced model with a forcing matrix, or any function f(x, u, θ, t).
        weight: w, the price of the control.
        terminal: S(x, θ). With no cost given, it is the system's energy.
        running: ℓ(x, u, θ, t).
        controls: the first guess. By default it is zero, but a function needs it.
        bounds: (low, high) for u, each a number or one for each input.
        tolerance: the relative size of ∂𝓗/∂u at which to stop.
        max_iterations: the most iterations of L-BFGS-B.
        on_progress: called with each iterate.

    Returns:
        A `Control`.

    Example:
        >>> sd.optimal_control(sd.TwoOscillators(t_end=10, dt=0.1)).energy_left < 0.001
        True
    """
    weight, tolerance = WEIGHT.check(weight), TOLERANCE.check(tolerance)
    most, full = ITERATIONS.check(max_iterations), _full_model(dynamics)
    if terminal is None and running is None and problem.get("snapshot") is None:
        if not isinstance(full, System):
            raise InputError(
                "A bare field has no energy to remove. Give terminal(x, θ) or running(x, u, θ, t)."
            )

        def terminal(x: Point, theta: dict[str, Array]) -> Scalar:
            return full.total_energy(x, jnp.array([theta[name] for name in full.parameters], float))

    if controls is None:
        if not isinstance(dynamics, Model):
            raise InputError(
                "Give a first guess as controls, such as zeros of shape (len(times) − 1, inputs)."
            )
        times = problem.get("times")
        times = dynamics.times_until(problem.get("t_end")) if times is None else check_times(times)
        controls = np.zeros((len(times) - 1, dynamics.inputs))
    price = np.full(np.shape(controls)[1:], weight / 2)  # As an array, a new weight compiles nothing.

    def priced(x: Point, u: Inputs, theta: Any, t: Scalar) -> Scalar:
        return price @ u**2 + (0.0 if running is None else running(x, u, theta, t))

    def posed(model: Any) -> Objective:
        return pose(model, terminal=terminal, running=priced, controls=controls, **problem)

    costs = []

    def report(iterate: Iterate) -> None:
        costs.append(iterate.cost)
        if on_progress is not None:
            on_progress(iterate)

    objective = posed(dynamics)
    best = _descend(objective, _limits(bounds, np.shape(controls)), tolerance, most, report)
    cost, replay = (
        (best.cost, best.trajectory) if full is dynamics else posed(full).solve(controls=best.controls)
    )
    left = None
    if isinstance(full, System):
        before, after = full.energy(replay.states[[0, -1]], objective.problem.theta)
        left = float(after / before) if before else None
    return Control(
        cost,
        best.cost,
        left,
        best.residual <= tolerance,
        best.residual,
        best.iteration,
        best.controls,
        replay,
        best.trajectory,
        best.costate,
        tuple(costs),
    )
