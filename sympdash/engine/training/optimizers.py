"""The optimisers that a user can choose. Each works with every layer type."""

from __future__ import annotations

from dataclasses import dataclass

import jax.numpy as jnp
import optax

from sympdash.engine.shapes import Count, Scalar
from sympdash.engine.training.manifold import on_stiefel, with_stiefel
from sympdash.engine.training.soap import scale_by_soap

LEARNING_RATES = {"soap": 0.04, "muon": 0.01, "adam": 0.01, "momentum": 0.01, "sgd": 0.1}
"""Each optimiser, with a peak rate that suits it."""
OUTPUT_SIZES = {"a": 0.15, "W": 0.15}
"""A layer's output weights stay smaller than its other weights, and so take smaller steps."""
SCHEDULES = ("decay", "constant")
WARM_UP = 0.03
PAPER_ADAM = {"b1": 0.9, "b2": 0.99, "eps": 0.0, "eps_root": 1e-8}


@dataclass(frozen=True)
class Optimizer:
    """The choices that shape the compiled step. The rate and the number of steps do not."""

    name: str
    retraction: str
    schedule: str
    stiefel_share: float = 0.1
    """Of SOAP's rate. A step on a Stiefel weight moves every later layer's input at once."""

    def build(self, peak: Scalar, steps: Count) -> optax.GradientTransformation:
        def rate(count: Count) -> Scalar:
            if self.schedule == "constant":
                return peak
            done = count / steps
            return (peak * jnp.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP))).astype(peak.dtype)

        if self.name == "adam":
            ordinary = entrywise = optax.adam(rate, **PAPER_ADAM)
        elif self.name == "soap":
            ordinary = optax.chain(scale_by_soap(OUTPUT_SIZES), optax.scale_by_learning_rate(rate))
            entrywise = optax.adam(lambda count: self.stiefel_share * rate(count))
        elif self.name == "muon":
            ordinary, entrywise = optax.contrib.muon(rate), optax.adam(rate)
        else:
            ordinary = entrywise = optax.sgd(rate, momentum=0.9 if self.name == "momentum" else None)
        optimizer = with_stiefel(ordinary, on_stiefel(entrywise, self.retraction))
        if self.schedule == "constant":
            return optimizer
        return optax.chain(optax.clip_by_global_norm(1.0), optimizer)
