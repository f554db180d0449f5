"""Optimisers on the Stiefel manifold, as optax transformations."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import optax

from sympdash.engine.errors import InputError
from sympdash.engine.geometry import stiefel
from sympdash.engine.networks.autoencoder import is_stiefel
from sympdash.engine.options import Option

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
        return StiefelState(
            jax.numpy.zeros((), "int32"), jax.tree.map(stiefel.section, params), inner.init(params)
        )

    def update(gradients: Any, state: StiefelState, params: Any = None) -> tuple[Any, StiefelState]:
        if params is None:
            raise InputError("A manifold optimiser needs the weights: call update(gradients, state, params).")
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


def with_stiefel(
    ordinary: optax.GradientTransformation,
    entrywise: optax.GradientTransformation,
    retraction: str = "cayley",
) -> optax.GradientTransformation:
    """`entrywise` on the manifold for every weight named "stiefel", and `ordinary` for the rest."""

    def labels(params: Any) -> Any:
        return jax.tree_util.tree_map_with_path(
            lambda path, _: "stiefel" if is_stiefel(path) else "ordinary", params
        )

    return optax.partition({"ordinary": ordinary, "stiefel": on_stiefel(entrywise, retraction)}, labels)


def manifold_adam(
    learning_rate: optax.ScalarOrSchedule, retraction: str = "cayley", **adam: Any
) -> optax.GradientTransformation:
    """`optax.adam`, with every weight named "stiefel" kept on the Stiefel manifold.

    >>> optimizer = manifold_adam(1e-2, retraction="geodesic")
    >>> state = optimizer.init({"stiefel": jnp.eye(5, 2), "bias": jnp.zeros(5)})
    """
    return with_stiefel(optax.adam(learning_rate, **adam), optax.adam(learning_rate, **adam), retraction)
