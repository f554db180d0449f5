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
from sympdash.engine.adjoint.problem import Problem
from sympdash.engine.adjoint.sweeps import MEMORY, Sweeps
from sympdash.engine.arrays import Array
from sympdash.engine.compiled import compiled


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _solve(sweeps: Sweeps, states: bool, problem: Problem, first: Array) -> Array:
    forward = sweeps.forward(problem, first, states)
    return forward.path if states else forward.cost


def _forward(sweeps: Sweeps, states: bool, problem: Problem, first: Array) -> tuple[Array, Any]:
    # A dict's keys are part of its structure, so the places reach the backward pass as plain numbers.
    wanted = {place: None for place, leaf in enumerate(jax.tree.leaves(problem)) if leaf.perturbed}
    problem, first = custom_vjp_primal_tree_values((problem, first))
    forward = sweeps.forward(problem, first, states)
    return forward.path if states else forward.cost, (problem, forward._replace(path=None), wanted)


def _backward(sweeps: Sweeps, states: bool, saved: Any, cotangent: Array) -> tuple[Problem, Array]:
    problem, forward, wanted = saved
    leaves, structure = jax.tree.flatten(problem)
    pulled, weight = (replace(problem, pulls=cotangent), 1) if states else (problem, cotangent)
    backward = sweeps.backward(pulled, forward, tuple(wanted), False)
    found = {place: weight * total for place, total in zip(wanted, backward.leaves, strict=True)}
    gradients = [found[p].astype(leaf.dtype) if p in found else None for p, leaf in enumerate(leaves)]
    return jax.tree.unflatten(structure, gradients), weight * backward.initial


_solve.defvjp(_forward, _backward, symbolic_zeros=True)


@compiled(static=("states", "memory", "solvers"))
def differentiable_solve(
    problem: Problem,
    first: Array,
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
    sweeps = Sweeps(IteratedBlocks(solvers), memory, traced=True)
    return _solve(sweeps, states, problem, first)
