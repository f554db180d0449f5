"""The forward and the backward pass, and the three ways in which the second gets its states from the first.

- "store" keeps every state.
- "checkpoints" keeps a fixed number, and solves each block forward again. It is right for any field.
- "reverse" keeps the last, and solves backward in time, as the rule's symmetry allows. Damping makes that unstable.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.adjoint.blocks import BlockSolver
from sympdash.engine.adjoint.problem import (
    Block,
    CostProblem,
    block_cost,
    block_gradient,
    block_of,
    costate_drive,
    middles,
)
from sympdash.engine.options import Option
from sympdash.engine.shapes import Array, Count, Flag, Matrix, Orbit, Point, Scalar

MEMORY = Option(
    "memory",
    "checkpoints",
    "How the backward pass gets the states.",
    str,
    ("checkpoints", "store", "reverse"),
)
CHECKPOINTS = 32
RETURN_TOLERANCE = 1e-9


class Forward(NamedTuple):
    cost: Scalar
    path: Matrix
    """The states at the problem's times. It is empty unless they were recorded."""
    first: Point
    last: Point
    kept: Array


class Backward(NamedTuple):
    initial: Point
    """λ(0), the gradient for the first state."""
    leaves: list[Array]
    costate: Matrix
    returned: Flag
    """False if solving backward in time missed the first state. The gradients are then NaN."""


@dataclass(frozen=True)
class Passes:
    """With `traced` the loops over blocks are JAX's. Otherwise they are Python's, and arrays change in place."""

    solver: BlockSolver
    memory: str
    traced: bool

    def forward(self, problem: CostProblem, first: Point, record: bool) -> Forward:
        def advance(index: Count, carry: Any) -> Any:
            x, cost, path, kept = carry
            block = block_of(problem, index)
            states = self._xp.asarray(self.solver.states(problem, block, x))
            if memory == "store":
                kept = self._put(kept, index, states)
            elif memory == "checkpoints":
                kept = self._put(kept, self._slot(problem, index), x)
            cost = cost + self._xp.asarray(block_cost(problem, index, states))
            return states[-1], cost, self._record(path, block, states), kept

        memory = self._memory(problem)
        shapes = {"store": (problem.blocks, problem.block_steps + 1), "checkpoints": (CHECKPOINTS,)}
        kept = self._xp.zeros((*shapes.get(memory, (0,)), problem.dimension))
        start = first, self._xp.zeros(()), self._blank(problem, record), kept
        last, cost, path, kept = self._loop(0, problem.blocks, advance, start)
        cost = self._xp.where(self._xp.isfinite(last).all(), cost, np.nan)
        return Forward(cost, path[:-1], first, last, kept)

    def backward(
        self, problem: CostProblem, forward: Forward, wanted: tuple[int, ...], record: bool
    ) -> Backward:
        """The costate, and the gradient for those leaves of `problem` whose places are `wanted`."""
        xp = self._xp

        def retreat(done: Count, carry: Any) -> Any:
            x, costate, totals, path, kept = carry
            index = problem.blocks - 1 - done
            block = block_of(problem, index)
            states, kept = self._recall(problem, index, block, x, kept)
            sources, jumps = map(xp.asarray, costate_drive(problem, index, states))
            before = xp.asarray(self.solver.costates(problem, block, states, costate, sources, jumps))
            after = before + jumps
            shares = block_gradient(problem, index, states, middles(before) + jumps[1:] / 2, wanted)
            totals = [total + xp.asarray(share) for total, share in zip(totals, shares, strict=True)]
            return states[0], after[0], totals, self._record(path, block, after), kept

        leaves = jax.tree.leaves(problem)
        totals = [xp.zeros(np.shape(leaves[place])) for place in wanted]
        start = forward.last, xp.zeros(problem.dimension), totals, self._blank(problem, record), forward.kept
        first, initial, totals, path, _ = self._loop(0, problem.blocks, retreat, start)
        scale = xp.maximum(xp.abs(forward.first).max(), xp.abs(forward.last).max())
        returned = abs(first - forward.first).max() <= RETURN_TOLERANCE * scale
        initial, *totals = (xp.where(returned, gradient, np.nan) for gradient in (initial, *totals))
        return Backward(initial, totals, path[:-1], returned)

    def _recall(
        self, problem: CostProblem, index: Count, block: Block, last: Point, kept: Array
    ) -> tuple[Any, Any]:
        """The states of a block, once the later blocks are done with."""
        xp, memory = self._xp, self._memory(problem)
        if memory == "store":
            return kept[index], kept
        if memory == "reverse":
            times, controls = jax.tree.map(lambda rows: xp.asarray(rows)[::-1], (block.times, block.controls))
            backward = block._replace(times=times, controls=controls)
            return xp.asarray(self.solver.states(problem, backward, last))[::-1], kept

        def advance(index: Count, carry: Any) -> Any:
            states, kept = carry
            kept = self._put(kept, self._slot(problem, index), states[-1])
            return xp.asarray(self.solver.states(problem, block_of(problem, index), states[-1])), kept

        source = index
        if problem.blocks > CHECKPOINTS:
            source = xp.where(index == problem.blocks - 1, index, index & (index + 1))
        start = xp.tile(kept[self._slot(problem, source)], (problem.block_steps + 1, 1))
        return self._loop(source, index + 1, advance, (start, kept))

    def _slot(self, problem: CostProblem, index: Count) -> Count:
        """Where the first state of a block is kept.

        With more blocks than places, that is the number of zeros that end its index in binary. The places then
        hold a bisection of the way to the current block, and each is solved again ½ log₂(blocks) times.
        """
        if problem.blocks <= CHECKPOINTS:
            return index
        return self._xp.where(index == 0, CHECKPOINTS - 1, self._xp.bitwise_count((index & -index) - 1))

    def _memory(self, problem: CostProblem) -> str:
        return "store" if self.memory == "checkpoints" and problem.blocks == 1 else self.memory

    @property
    def _xp(self) -> ModuleType:
        return jnp if self.traced else np

    def _blank(self, problem: CostProblem, record: bool) -> Matrix:
        # The spare row takes the rows of a block that do not count.
        return self._xp.zeros((len(problem.times) + 1 if record else 0, problem.dimension))

    def _record(self, path: Matrix, block: Block, values: Orbit) -> Matrix:
        xp = self._xp
        return (
            self._put(path, xp.asarray(block.snapshots), values[xp.asarray(block.rows)])
            if len(path)
            else path
        )

    def _put(self, array: Any, place: Array, values: Array) -> Array:
        if self.traced:
            return array.at[place].set(values)
        array[place] = values
        return array

    def _loop(
        self, first: Count | int, stop: Count | int, body: Callable[[Any, Any], Any], carry: Any
    ) -> Any:
        if self.traced:
            return jax.lax.fori_loop(first, stop, body, carry)
        with np.errstate(all="ignore"):
            for index in range(first, stop):
                carry = body(index, carry)
        return carry
