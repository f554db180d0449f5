"""SOAP (Vyas et al., 2024): Adam in the eigenvectors of each weight matrix's two gradient covariances.

Here a matrix holds all of a layer's weights, one row for each unit, and layers of one shape are stacked. A
whole SympNet then takes a handful of batched products.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from sympdash.engine.lapack import eigenvectors
from sympdash.engine.shapes import Array, Count

MOMENTUM = 0.95
MEMORY = 0.99
"""The decay of the second moments and of the covariances."""
REFRESH_EVERY = 100
MAX_SIDE = 256
"""A longer side of a matrix is left unrotated, since its eigenvectors would cost more than they gain."""


Sides: TypeAlias = tuple[Array | None, Array | None]
"""A square matrix for the rows and one for the columns of each layer."""


class Moments(NamedTuple):
    """What is remembered of the gradients of one stack of layers."""

    mean: Array
    squares: Array
    """In the coordinates of `bases`. Those are sorted by eigenvalue, so these stay valid when they change."""
    covariances: Sides
    bases: Sides


class SoapState(NamedTuple):
    count: Any
    moments: list[Moments]


class _Stacks:
    """Moves between a tree of weights and a few arrays of shape (layers, units, columns)."""

    def __init__(self, tree: Any, sizes: Mapping[str, float]) -> None:
        leaves, self._structure = jax.tree.flatten_with_path(tree)
        self._shapes = [leaf.shape for _, leaf in leaves]
        self._sizes = [sizes.get(getattr(path[-1], "key", ""), 1.0) if path else 1.0 for path, _ in leaves]
        matrices = defaultdict(list)
        for index, (path, leaf) in enumerate(leaves):
            matrices[path[:-1], leaf.shape[:1]].append(index)
        stacks = defaultdict(list)
        for members in matrices.values():
            stacks[tuple((self._shapes[index], self._sizes[index]) for index in members)].append(members)
        self._stacks = [np.transpose(layers) for layers in stacks.values()]

    def pack(self, tree: Any) -> list[Array]:
        leaves = jax.tree.leaves(tree)

        def block(indices: np.ndarray) -> Array:
            stacked = jnp.stack([jnp.atleast_1d(leaves[index]) for index in indices])
            return stacked.reshape(*stacked.shape[:2], -1) * self._sizes[indices[0]]

        return [jnp.concatenate([block(indices) for indices in stack], axis=-1) for stack in self._stacks]

    def unpack(self, arrays: list[Array]) -> Any:
        leaves = {}
        for stack, array in zip(self._stacks, arrays, strict=True):
            ends = np.cumsum([np.prod(self._shapes[indices[0]][1:], dtype=int) for indices in stack])
            for indices, block in zip(stack, jnp.split(array, ends[:-1], axis=-1), strict=True):
                for index, leaf in zip(indices, jnp.unstack(block), strict=True):
                    leaves[index] = leaf.reshape(self._shapes[index]) * self._sizes[index]
        return jax.tree.unflatten(self._structure, [leaves[index] for index in range(len(leaves))])


def _rotate(matrices: Array, bases: Sides, back: bool = False) -> Array:
    left, right = bases
    if left is not None:
        matrices = (left if back else left.mT) @ matrices
    return matrices if right is None else matrices @ (right.mT if back else right)


def _eigenvectors(covariances: Array) -> Array:
    scale = jnp.trace(covariances, axis1=1, axis2=2)[:, None, None] + jnp.finfo(covariances.dtype).tiny
    return jax.vmap(eigenvectors)(covariances / scale)


def _no_moments(stack: Array) -> Moments:
    left, right = (
        jnp.tile(jnp.eye(side, dtype=stack.dtype), (len(stack), 1, 1)) if 1 < side <= MAX_SIDE else None
        for side in stack.shape[1:]
    )
    zeros = jnp.zeros_like(stack)
    return Moments(zeros, zeros, jax.tree.map(jnp.zeros_like, (left, right)), (left, right))


def _step(gradient: Array, past: Moments, count: Count) -> tuple[Array, Moments]:
    mean = MOMENTUM * past.mean + (1 - MOMENTUM) * gradient
    squares = MEMORY * past.squares + (1 - MEMORY) * _rotate(gradient, past.bases) ** 2
    left, right = (
        None if covariance is None else MEMORY * covariance + rows @ rows.mT
        for covariance, rows in zip(past.covariances, (gradient, gradient.mT), strict=True)
    )
    unbiased = (jnp.sqrt(1 - MEMORY**count) / (1 - MOMENTUM**count)).astype(gradient.dtype)
    direction = unbiased * _rotate(mean, past.bases) / (jnp.sqrt(squares) + 1e-12)
    return _rotate(direction, past.bases, back=True), Moments(mean, squares, (left, right), past.bases)


def scale_by_soap(sizes: Mapping[str, float]) -> optax.GradientTransformation:
    """The direction of a SOAP step. `sizes` gives the typical size of weights, by name, where it is not 1."""

    def init(params: Any) -> SoapState:
        stacks = _Stacks(params, sizes).pack(params)
        return SoapState(jnp.zeros((), "int32"), [_no_moments(stack) for stack in stacks])

    def update(gradients: Any, state: SoapState, params: Any = None) -> tuple[Any, SoapState]:
        stacks, count = _Stacks(gradients, sizes), state.count + 1
        pairs = zip(stacks.pack(gradients), state.moments, strict=True)
        steps = [_step(gradient, past, count) for gradient, past in pairs]
        bases = jax.lax.cond(
            count % REFRESH_EVERY == 0,
            lambda: [jax.tree.map(_eigenvectors, now.covariances) for _, now in steps],
            lambda: [now.bases for _, now in steps],
        )
        moments = [now._replace(bases=new) for (_, now), new in zip(steps, bases, strict=True)]
        return stacks.unpack([direction for direction, _ in steps]), SoapState(count, moments)

    return optax.GradientTransformation(init, update)
