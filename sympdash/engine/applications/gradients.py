"""The adjoint method's public calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympdash.engine.adjoint.passes import MEMORY
from sympdash.engine.adjoint.rule import differentiable_solve
from sympdash.engine.applications.keywords import parameters_by_name
from sympdash.engine.applications.objective import Adjoint, Objective
from sympdash.engine.applications.posing import pose
from sympdash.engine.arrays import is_traced
from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError
from sympdash.engine.shapes import Array, Point, Scalar, States


@parameters_by_name(pose)
def adjoint(
    dynamics: Model | Callable[..., Point],
    /,
    *,
    memory: str = MEMORY.default,
    trajectories: bool = True,
    **problem: Any,
) -> Adjoint:
    """The cost J = S(x(T), θ) + ∫ ℓ(x, u, θ, t) dt + Σₖ g(xₖ, θ, k), its costate and its exact gradient.

    Args:
        dynamics: a full or reduced model, or any function f(x, u, θ, t).
        memory: "checkpoints" solves the states again during the backward pass, in fixed memory. "store" keeps
            them all. "reverse" solves them backward in time, and refuses where that is unstable.
        trajectories: False leaves out the trajectory and the costate, whose size grows with the steps.
        running: ℓ(x, u, θ, t), written with jax.numpy like the other costs. With a model, x is the whole state
            [q, p] and θ is a dict by name. u is None if there are no controls.
        terminal: S(x, θ).
        snapshot: g(x, θ, k), at each of the times.
        initial_state: as in `solve`. A function needs it.
        parameters: θ. For a function it is any tree of arrays.
        controls: as in `solve`.
        times: as in `solve`. A function needs them.
        t_end: as in `solve`.
        substeps: integrator steps from one time to the next. By default a model keeps its own step.
        **problem: a model's parameters by name, as in mu=0.51.

    Returns:
        An `Adjoint`.

    Example:
        >>> decay = lambda x, u, rate, t: -rate * x
        >>> times = np.linspace(0, 1, 101)
        >>> found = sd.adjoint(decay, terminal=lambda x, rate: x[0], initial_state=[1.0], times=times, parameters=1.0)
        >>> round(float(found.gradient.parameters), 3)  # −1/e
        -0.368
    """
    objective = _with_cost(pose(dynamics, **problem))
    if is_traced(objective.problem, objective.state):
        raise InputError("sd.adjoint returns gradients itself. Under jax.grad or jax.jit, use sd.total_cost.")
    return objective.differentiate(MEMORY.check(memory), trajectories)


@parameters_by_name(pose)
def total_cost(
    dynamics: Model | Callable[..., Point], /, *, memory: str = MEMORY.default, **problem: Any
) -> Scalar:
    """The cost of `adjoint` for use under jax.grad, jax.jit and jax.vmap. Its derivative rule is the adjoint method.

    jax.grad reaches the parameters, the initial state, the controls, the times, and whatever the functions close over.
    `dynamics`, `memory`, `running`, `terminal`, `snapshot`, `initial_state`, `parameters`, `controls`, `times`,
    `t_end`, `substeps` and the parameters by name in `problem` are as in `adjoint`.

    Returns:
        A JAX scalar, which is NaN if the solve diverges.
    """
    return _differentiable(_with_cost(pose(dynamics, **problem)), memory, states=False)


@parameters_by_name(pose)
def flow(
    dynamics: Model | Callable[..., Point], /, *, memory: str = MEMORY.default, **problem: Any
) -> States:
    """The solution, differentiable like `total_cost`.

    `dynamics`, `memory`, `running`, `terminal`, `snapshot`, `initial_state`, `parameters`, `controls`, `times`,
    `t_end`, `substeps` and the parameters by name in `problem` are as in `adjoint`. The three costs have no effect.

    Returns:
        A JAX array with the state at each time, which is NaN from a step that diverges.
    """
    objective = pose(dynamics, **problem)
    return objective.model.to_state(_differentiable(objective, memory, states=True))


def _with_cost(objective: Objective) -> Objective:
    problem = objective.problem
    if problem.running is None and problem.terminal is None and problem.snapshot is None:
        raise InputError("There is no cost. Give running(x, u, θ, t), terminal(x, θ) or snapshot(x, θ, k).")
    return objective


def _differentiable(objective: Objective, memory: str, states: bool) -> Array:
    first = objective.first(objective.problem.theta)
    return differentiable_solve(
        objective.problem, first, objective.solvers, states=states, memory=MEMORY.check(memory)
    )
