"""The optimisers that a user can choose. Each works with every layer type."""

from __future__ import annotations

from dataclasses import dataclass

import jax.numpy as jnp
import optax

from sympdash.engine.arrays import Array
from sympdash.engine.training.manifold import manifold_adam, with_stiefel

OPTIMIZERS = ("muon", "adam", "momentum", "sgd")
SCHEDULES = ("decay", "constant")
PAPER_ADAM = {"b1": 0.9, "b2": 0.99, "eps": 0.0, "eps_root": 1e-8}


@dataclass(frozen=True)
class Optimizer:
    """The choices that shape the compiled step. The rate and the number of steps do not."""

    name: str
    retraction: str
    schedule: str

    def build(self, peak: Array, steps: Array) -> optax.GradientTransformation:
        def rate(count: Array) -> Array:
            if self.schedule == "constant":
                return peak
            done = count / steps
            return (peak * jnp.minimum(20 * done, (1 + jnp.cos(jnp.pi * done)) / 2)).astype(peak.dtype)

        if self.name == "adam":
            optimizer = manifold_adam(rate, self.retraction, **PAPER_ADAM)
        elif self.name == "muon":
            optimizer = with_stiefel(optax.contrib.muon(rate), optax.adam(rate), self.retraction)
        else:
            descent = optax.sgd(rate, momentum=0.9 if self.name == "momentum" else None)
            optimizer = with_stiefel(descent, descent, self.retraction)
        return (
            optimizer
            if self.schedule == "constant"
            else optax.chain(optax.clip_by_global_norm(1.0), optimizer)
        )
