"""The adjoint method as a custom derivative rule, for use under jax.grad, jax.jit and jax.vmap.

Inside JAX nothing can be raised, so a solve that diverges gives NaN.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import jax
from jax.custom_derivatives import custom_vjp_primal_tree_values

from sympdash.engine.adjoint.blocks import IteratedBlocks
from sympdash.engine.adjoint.passes import MEMORY, Passes
from sympdash.engine.adjoint.problem import CostProblem
from sympdash.engine.compiled import compiled
from sympdash.engine.shapes import Array, Point


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _solve(passes: Passes, states: bool, problem: CostProblem, first: Point) -> Array:
    forward = passes.forward(problem, first, states)
    return forward.path if states else forward.cost


def _forward(passes: Passes, states: bool, problem: CostProblem, first: Point) -> tuple[Array, Any]:
    # A dict's keys are part of its structure, so the places reach the backward pass as plain numbers.
    wanted = {place: None for place, leaf in enumerate(jax.tree.leaves(problem)) if leaf.perturbed}
    problem, first = custom_vjp_primal_tree_values((problem, first))
    forward = passes.forward(problem, first, states)
    return forward.path if states else forward.cost, (
        problem,
        forward._replace(path=forward.path[:0]),
        wanted,
    )


def _backward(passes: Passes, states: bool, saved: Any, cotangent: Array) -> tuple[CostProblem, Array]:
    problem, forward, wanted = saved
    leaves, structure = jax.tree.flatten(problem)
    seeded, weight = (replace(problem, cotangents=cotangent), 1) if states else (problem, cotangent)
    backward = passes.backward(seeded, forward, tuple(wanted), False)
    found = {place: weight * total for place, total in zip(wanted, backward.leaves, strict=True)}
    gradients = [found[p].astype(leaf.dtype) if p in found else None for p, leaf in enumerate(leaves)]
    return jax.tree.unflatten(structure, gradients), weight * backward.initial


_solve.defvjp(_forward, _backward, symbolic_zeros=True)


@compiled(static=("states", "memory", "solvers"))
def differentiable_solve(
    problem: CostProblem,
    first: Point,
    solvers: tuple[str, ...],
    *,
    states: bool,
    memory: str = MEMORY.default,
) -> Array:
    """The cost or, with `states`, the states at the problem's times.

    Its derivative covers the first state and every array of the problem, those inside its functions too.
    """
    if states:
        problem = replace(problem, running=None, terminal=None, snapshot=None)
    passes = Passes(IteratedBlocks(solvers), memory, traced=True)
    return _solve(passes, states, problem, first)
