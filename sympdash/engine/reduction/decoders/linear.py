"""A basis as the whole decoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.autoencoder import Identity
from sympdash.engine.reduction.decoders.decoder import Decoder
from sympdash.engine.reduction.saved import Saved, require
from sympdash.engine.reduction.stages import StageFit
from sympdash.engine.shapes import A, Amplitudes, Latents


@dataclass(frozen=True, eq=False)
class LinearDecoder(Decoder):
    kind = "linear"
    linear = True
    inner = Identity()

    symplectic: bool = True

    def to_stage(self, z: Latents[A]) -> Amplitudes[A]:
        return z

    def from_stage(self, y: Amplitudes[A]) -> Latents[A]:
        return y

    def defect(self, path: Latents[np.ndarray]) -> float:
        return float(np.abs(symplectic_residual(np.eye(self.stage.dim), self.fit.form)).max())

    def saved(self) -> Saved:
        return Saved({"symplectic": self.symplectic}, {})

    @classmethod
    def restored(cls, saved: Saved, fit: StageFit, dim: int) -> Self:
        require(fit.stage.dim == dim, "the sizes of its layers do not match")
        return cls(fit, saved.value("symplectic", bool))
