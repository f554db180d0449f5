"""Optimisers on the Stiefel manifold, as optax transformations."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from sympdash.engine.errors import InputError
from sympdash.engine.geometry import stiefel
from sympdash.engine.networks.autoencoder import is_stiefel
from sympdash.engine.options import Option
from sympdash.engine.shapes import Array, Matrix

RETRACTION = Option("retraction", "cayley", "How a step returns to the manifold.", str, stiefel.RETRACTIONS)
RESTORE_EVERY = 50


class StiefelState(NamedTuple):
    count: Any
    frames: Any
    inner: optax.OptState


def on_stiefel(
    inner: optax.GradientTransformation, retraction: str = "cayley"
) -> optax.GradientTransformation:
    """Run an entrywise optimiser on weights with orthonormal columns (Brantner's generalisation).

    `inner` sees the Riemannian gradient in the coordinates of a moving frame. Moving the frame transports its
    moments. The update is Y_new − Y, so it needs `params` and nothing may rescale it afterwards.
    """
    RETRACTION.check(retraction)

    def init(params: Any) -> StiefelState:
        return StiefelState(jnp.zeros((), "int32"), jax.tree.map(stiefel.section, params), inner.init(params))

    def update(gradients: Any, state: StiefelState, params: Any = None) -> tuple[Any, StiefelState]:
        tangents = jax.tree.map(stiefel.stiefel_gradient, params, gradients)
        steps, inner_state = inner.update(
            jax.tree.map(stiefel.horizontal, state.frames, tangents), state.inner
        )
        frames = jax.tree.map(
            lambda frame, step: stiefel.retract(frame, step, retraction), state.frames, steps
        )
        count = state.count + 1
        # Rounding errors add up in the frames, quickly so in float32.
        frames = jax.lax.cond(
            count % RESTORE_EVERY == 0, lambda: jax.tree.map(stiefel.reorthogonalize, frames), lambda: frames
        )
        updates = jax.tree.map(lambda frame, point: frame[:, : point.shape[1]] - point, frames, params)
        return updates, StiefelState(count, frames, inner_state)

    return optax.GradientTransformation(init, update)


def _following(optimizer: optax.GradientTransformation) -> optax.GradientTransformation:
    """`on_stiefel` for a user's loop, where weights may start off the manifold, or be replaced between steps."""

    def init(params: Any) -> StiefelState:
        jax.tree_util.tree_map_with_path(_check_weight, params)
        state = optimizer.init(params)
        return state._replace(frames=jax.tree.map(stiefel.move_frame, state.frames, params))

    def follow(frame: Matrix, point: Matrix) -> Matrix:
        replaced = jnp.abs(frame[:, : point.shape[1]] - point).max() > 4 * jnp.finfo(point.dtype).eps
        return jax.lax.cond(replaced, stiefel.move_frame, lambda frame, _: frame, frame, point)

    def update(gradients: Any, state: StiefelState, params: Any = None) -> tuple[Any, StiefelState]:
        if params is None:
            raise InputError("A manifold optimiser needs the weights: call update(gradients, state, params).")
        frames = jax.tree.map(follow, state.frames, params)
        points = jax.tree.map(lambda frame, point: frame[:, : point.shape[1]], frames, params)
        steps, state = optimizer.update(gradients, state._replace(frames=frames), points)
        return jax.tree.map(lambda step, point, given: step + (point - given), steps, points, params), state

    return optax.GradientTransformation(init, update)


def _check_weight(path: tuple[Any, ...], weight: Array) -> None:
    shape, dtype = jnp.shape(weight), jnp.result_type(weight)
    if len(shape) != 2 or not shape[0] >= shape[1] > 0 or not jnp.issubdtype(dtype, jnp.floating):
        raise InputError(
            f"The Stiefel weight {jax.tree_util.keystr(path)} is {dtype} of shape {shape}. Orthonormal columns need "
            "a matrix of real floats with no more columns than rows. Store a wide one transposed."
        )


def with_stiefel(
    ordinary: optax.GradientTransformation, on_manifold: optax.GradientTransformation
) -> optax.GradientTransformation:
    """`on_manifold` for every weight named "stiefel", and `ordinary` for the rest."""

    def labels(params: Any) -> Any:
        return jax.tree_util.tree_map_with_path(
            lambda path, _: "stiefel" if is_stiefel(path) else "ordinary", params
        )

    return optax.partition({"ordinary": ordinary, "stiefel": on_manifold}, labels)


def manifold_adam(
    learning_rate: optax.ScalarOrSchedule,
    retraction: str = "cayley",
    *,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    mu_dtype: Any = None,
    nesterov: bool = False,
) -> optax.GradientTransformation:
    """`optax.adam`, with every weight named "stiefel" kept on the Stiefel manifold of orthonormal columns.

    `learning_rate`, `b1`, `b2`, `eps`, `eps_root`, `mu_dtype` and `nesterov` are those of `optax.adam`.

    Args:
        retraction: how a step returns to the manifold: "cayley" or "geodesic".

    Returns:
        An optax transformation. Its `update` needs the weights, and nothing may rescale its result.

    Example:
        >>> weights, optimizer = {"stiefel": jnp.eye(5, 2)}, sd.manifold_adam(0.1)
        >>> steps, state = optimizer.update({"stiefel": jnp.ones((5, 2))}, optimizer.init(weights), weights)
        >>> moved = weights["stiefel"] + steps["stiefel"]
        >>> np.allclose(moved.T @ moved, np.eye(2))
        True
    """
    adam = optax.adam(learning_rate, b1, b2, eps, eps_root, mu_dtype, nesterov=nesterov)
    return with_stiefel(adam, _following(on_stiefel(adam, retraction)))
