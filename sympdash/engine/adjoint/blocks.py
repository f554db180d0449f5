"""The two sequential parts of the adjoint method: a block's states, and its costates.

The midpoint rule on λ̇ = −(∂f/∂x)ᵀλ − ∂ℓ/∂x, linearised in the middle of each step, is the exact adjoint of the
midpoint rule on the states. So both use the same solvers, and no solver is ever differentiated.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.adjoint.problem import Block, CostProblem, middles
from sympdash.engine.arrays import is_traced
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics.model import Model
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.integrators.integrate import integrate
from sympdash.engine.integrators.midpoint import initial_memory, midpoint_step
from sympdash.engine.shapes import Array, Matrix, Orbit, Point, Theta


def _first_finite(attempts: Sequence[Callable[[], Array]], source: Point) -> Array:
    """The first attempt's result that is finite. Nothing is tried again if `source` is not."""
    result = attempts[0]()
    for attempt in attempts[1:]:
        xp = jnp if is_traced(result, source) else np
        failed = xp.isfinite(source).all() & ~xp.isfinite(result).all()
        if xp is jnp:
            # Under vmap a cond would always run both branches. A loop runs only if some member failed.
            again = partial(_once_more, attempt)
            result = jax.lax.while_loop(lambda state: state[0], again, (failed, result))[1]
        elif failed:
            result = attempt()
    return result


def _once_more(attempt: Callable[[], Array], _: Any) -> tuple[bool, Array]:
    return False, attempt()


@compiled(static=("solver",))
def _costates(
    problem: CostProblem, block: Block, states: Orbit, last: Point, sources: Matrix, jumps: Orbit, solver: str
) -> Orbit:
    def step(carry: Any, inputs: Any) -> tuple[Any, Array]:
        (costate, memory), (middle, u, t, h, source, jump) = carry, inputs
        pull_back = jax.vjp(lambda x: problem.field(x, u, problem.theta, t), middle)[1]
        costate, memory, converged = midpoint_step(
            lambda costate: source + pull_back(costate)[0], costate + jump, h, memory, solver
        )
        costate = jnp.where(converged, costate, jnp.nan)
        return (costate, memory), costate

    inputs = middles(states), block.controls, middles(block.times), jnp.diff(block.times), sources, jumps[1:]
    earlier = jax.lax.scan(step, (last, initial_memory(last, solver)), inputs, reverse=True)[1]
    return jnp.concatenate([earlier, last[None]])


@dataclass(frozen=True)
class IteratedBlocks:
    """For any field, with each of the midpoint `solvers` in turn. JAX can trace it."""

    solvers: tuple[str, ...]

    def states(self, problem: CostProblem, block: Block, first: Point) -> Orbit:
        def attempt(solver: str) -> Orbit:
            return integrate(problem.field, first, block.times, problem.theta, block.controls, 1, solver)

        return _first_finite([partial(attempt, solver) for solver in self.solvers], first)

    def costates(
        self, problem: CostProblem, block: Block, states: Orbit, last: Point, sources: Matrix, jumps: Orbit
    ) -> Orbit:
        """The costate at each state, before that state's own jump is added."""
        attempt = partial(_costates, problem, block, states, last, sources, jumps)
        return _first_finite([partial(attempt, solver) for solver in self.solvers], last + states[-1])


class FactorisedBlocks:
    """For a quadratic Hamiltonian and even steps, however stiff: the system's own sparse factorisation.

    Jλ obeys the system's equations of motion, so the costate is a forced solution backward in time.
    """

    def __init__(self, model: Model, theta: Theta[np.ndarray], h: float) -> None:
        assert model.quadratic is not None
        coefficients = np.asarray(model.quadratic.coefficients(model.named(theta)))[None]
        self._source_terms = model.source_terms
        self._steps = {sign: model.quadratic.step(coefficients, sign * h) for sign in (1, -1)}

    def states(self, problem: CostProblem, block: Block, first: Point) -> Orbit[np.ndarray]:
        sources = None if block.controls is None else self._source_terms(np.asarray(block.controls))
        return self._march(np.asarray(block.times), np.asarray(first), sources, None)

    def costates(
        self, problem: CostProblem, block: Block, states: Orbit, last: Point, sources: Matrix, jumps: Orbit
    ) -> Orbit[np.ndarray]:
        times, last, sources, jumps = map(np.asarray, (block.times, last, sources, jumps))
        turned = self._march(times[::-1], apply_j(last), -apply_j(sources[::-1]), apply_j(jumps[::-1]))
        return -apply_j(turned[::-1])

    def _march(
        self,
        times: np.ndarray,
        first: Point[np.ndarray],
        sources: Matrix[np.ndarray] | None,
        jumps: Orbit[np.ndarray] | None,
    ) -> np.ndarray:
        path = np.empty((len(times), len(first)))
        path[0] = first
        with np.errstate(all="ignore"):
            for k, sign in enumerate(np.sign(np.diff(times)).tolist()):
                here, following = slice(k, k + 1), path[k + 1 : k + 2]
                following[:] = path[here] if jumps is None else path[here] + jumps[here]
                if sign:
                    self._steps[sign](following, None if sources is None else sources[here], following)
        return path


BlockSolver: TypeAlias = IteratedBlocks | FactorisedBlocks
