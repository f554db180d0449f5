"""What a decoder provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from sympdash.engine.networks.autoencoder import InnerMap, LayerSummary, Weights, reverse
from sympdash.engine.reduction.saved import Saved
from sympdash.engine.reduction.stages import Stage, StageFit
from sympdash.engine.shapes import A, Amplitudes, Latents


@dataclass(frozen=True, eq=False)
class Decoder(ABC):
    """z → y → x: an `inner` map from the latent state, and then a linear stage, with an encoder for the way back."""

    kind: ClassVar[str]
    linear: ClassVar[bool] = False
    """Whether y is z itself."""
    encodes: ClassVar[bool] = True
    """False for a decoder of [t, θ], which has no way back."""

    fit: StageFit
    weights: Weights = field(kw_only=True, default_factory=dict)

    @property
    def stage(self) -> Stage:
        return self.fit.stage

    @property
    @abstractmethod
    def inner(self) -> InnerMap: ...

    @property
    @abstractmethod
    def symplectic(self) -> bool:
        """Whether it is so by construction."""

    @abstractmethod
    def to_stage(self, z: Latents[A]) -> Amplitudes[A]:
        """`inner.decode`, for any leading batch shape."""

    @abstractmethod
    def from_stage(self, y: Amplitudes[A]) -> Latents[A]: ...

    @abstractmethod
    def defect(self, path: Latents[np.ndarray]) -> float | None:
        """The largest entry of |DᵀJD − J| along a latent path, where D is the decoder's Jacobian."""

    def with_weights(self, weights: Weights) -> Self:
        """With its own part of a model's weights."""
        return replace(self, weights={part: weights[part] for part in self.weights})

    def layers(self) -> tuple[tuple[LayerSummary, ...], tuple[LayerSummary, ...]]:
        """The encoder's and the decoder's layers, each in the order in which data pass through them."""
        stage = LayerSummary("Linear stage", "stage", self.stage.dim, len(self.stage.offset), None, 0)
        return (reverse(stage),), (stage,)

    @abstractmethod
    def saved(self) -> Saved:
        """All but the stage and the weights."""

    @classmethod
    @abstractmethod
    def restored(cls, saved: Saved, fit: StageFit, dim: int) -> Self: ...
