"""A cost along the solution of ẋ = f(x, u, θ, t), cut into blocks of integrator steps.

Everything that does not depend on the order of the steps is evaluated for a whole block at once.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import register_dataclass

from sympdash.engine.compiled import compiled
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.shapes import Array, Controls, Count, Indices, Matrix, Orbit, Scalar, Times

BLOCK_STEPS = 256
FEWEST_BLOCK_STEPS = 16
BLOCK_NUMBERS = 2**20


@register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class CostProblem:
    """J = terminal(x(T), θ) + ∫ running(x, u, θ, t) dt + Σₖ snapshot(xₖ, θ, k).

    Each function is a jax.tree_util.Partial, so that its arrays can change without a new compilation.
    """

    field: Field
    theta: Any
    times: Times
    controls: Controls | None
    substeps: int | tuple[int, ...] = dataclasses.field(metadata={"static": True})
    """Integrator steps in every interval of the times, or in each."""
    dimension: int = dataclasses.field(metadata={"static": True})
    running: Callable[..., Scalar] | None = None
    terminal: Callable[..., Scalar] | None = None
    snapshot: Callable[..., Scalar] | None = None
    cotangents: Orbit | None = None
    """Adds Σₖ cotangentsₖ · xₖ to the cost. That is how a derivative of the states themselves enters."""

    def places(self, *names: str) -> tuple[int, ...]:
        """Where the arrays of these attributes are among the problem's leaves."""
        paths = (path for path, _ in jax.tree.leaves_with_path(self))
        return tuple(place for place, path in enumerate(paths) if path[0].name in names)

    @property
    def steps(self) -> int:
        """Integrator steps, substeps included."""
        return (len(self.times) - 1) * self.substeps if isinstance(self.substeps, int) else sum(self.substeps)

    def step_at(self, snapshots: Array) -> Array:
        """The number of steps before those times."""
        if isinstance(self.substeps, int):
            return snapshots * self.substeps
        return jnp.asarray(np.cumsum([0, *self.substeps]))[jnp.minimum(snapshots, len(self.substeps))]

    def snapshot_at(self, steps: Array) -> Array:
        """The last of the times that so many steps have reached."""
        if isinstance(self.substeps, int):
            return steps // self.substeps
        return jnp.searchsorted(np.cumsum(self.substeps), steps, side="right")

    @property
    def blocks(self) -> int:
        return -(-self.steps // min(BLOCK_STEPS, max(FEWEST_BLOCK_STEPS, BLOCK_NUMBERS // self.dimension)))

    @property
    def block_steps(self) -> int:
        return -(-self.steps // self.blocks)


class Block(NamedTuple):
    """Consecutive steps. Those past the end of the problem have length zero."""

    times: Times
    controls: Controls | None
    rows: Indices
    """Which of this block's states are at the problem's own times."""
    snapshots: Array
    """Their indices in those times. One past the last marks a row that does not count."""


@compiled
def block_of(problem: CostProblem, index: Count) -> Block:
    length, fewest, last = problem.block_steps, int(np.min(problem.substeps)), len(problem.times) - 1
    first = index * length
    steps = jnp.minimum(first + jnp.arange(length + 1), problem.steps)
    intervals = jnp.minimum(problem.snapshot_at(steps), last - 1)
    before = problem.step_at(intervals)
    share = (steps - before) / (problem.step_at(intervals + 1) - before)
    times = (1 - share) * problem.times[intervals] + share * problem.times[intervals + 1]
    # A state that two blocks share belongs to the earlier one.
    snapshots = jnp.where(index == 0, 0, problem.snapshot_at(first) + 1) + jnp.arange(length // fewest + 1)
    rows = problem.step_at(snapshots) - first
    counted = (rows <= length) & (snapshots <= last)
    controls = None if problem.controls is None else problem.controls[intervals[:-1]]
    return Block(times, controls, jnp.minimum(rows, length), jnp.where(counted, snapshots, last + 1))


def middles(values: Array) -> Array:
    return (values[1:] + values[:-1]) / 2


def _at_middles(function: Callable[..., Array], problem: CostProblem, block: Block, states: Orbit) -> Array:
    each = jax.vmap(function, (0, 0, None, 0))
    return each(middles(states), block.controls, problem.theta, middles(block.times))


def _point_costs(problem: CostProblem, index: Count, states: Orbit) -> Scalar:
    block, last = block_of(problem, index), len(problem.times) - 1
    chosen, snapshots = states[block.rows], jnp.minimum(block.snapshots, last)
    costs = jnp.zeros(len(snapshots))
    if problem.snapshot is not None:
        costs += jax.vmap(problem.snapshot, (0, None, 0))(chosen, problem.theta, snapshots)
    if problem.cotangents is not None:
        costs += (problem.cotangents[snapshots] * chosen).sum(axis=1)
    total = jnp.where(block.snapshots <= last, costs, 0).sum()
    if (terminal := problem.terminal) is not None:
        final = states[problem.steps - (problem.blocks - 1) * problem.block_steps]
        total += jax.lax.cond(
            index == problem.blocks - 1, lambda: terminal(final, problem.theta), lambda: 0.0
        )
    return total


@compiled
def block_cost(problem: CostProblem, index: Count, states: Orbit) -> Scalar:
    cost, block = _point_costs(problem, index, states), block_of(problem, index)
    if problem.running is not None:
        cost += jnp.diff(block.times) @ _at_middles(problem.running, problem, block, states)
    return cost


@compiled
def costate_drive(problem: CostProblem, index: Count, states: Orbit) -> tuple[Matrix, Matrix]:
    """∂ℓ/∂x in the middle of each step, and the costate's jump at each state."""
    jumps = jax.grad(_point_costs, 2)(problem, index, states)
    if problem.running is None:
        return jnp.zeros_like(jumps[1:]), jumps
    return _at_middles(jax.grad(problem.running), problem, block_of(problem, index), states), jumps


@compiled(static=("wanted",))
def block_gradient(
    problem: CostProblem, index: Count, states: Orbit, costates: Matrix, wanted: tuple[int, ...]
) -> list[Array]:
    """This block's share of the gradient for the `wanted` leaves of the problem.

    It is the derivative of Σ h 𝓗 and the point costs, with states and mid-step `costates` held fixed.
    """
    leaves, structure = jax.tree.flatten(problem)

    def action(values: list[Array]) -> Array:
        given = dict(zip(wanted, values, strict=True))
        varied = jax.tree.unflatten(structure, [given.get(place, leaf) for place, leaf in enumerate(leaves)])
        block = block_of(varied, index)
        work = (costates * _at_middles(varied.field, varied, block, states)).sum(axis=1)
        return block_cost(varied, index, states) + jnp.diff(block.times) @ work

    return jax.grad(action)([leaves[place] for place in wanted])
