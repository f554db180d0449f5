"""An autoencoder within a linear stage."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.arrays import map_rows, on_device
from sympdash.engine.compiled import compiled
from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.autoencoder import Autoencoder, LayerSummary, Weights
from sympdash.engine.networks.layers import LAYERS, Layer
from sympdash.engine.reduction.decoders.decoder import Decoder
from sympdash.engine.reduction.saved import Saved, checked_settings, module_settings, require
from sympdash.engine.reduction.stages import StageFit
from sympdash.engine.shapes import A, Amplitudes, Latents, Matrix, Vector

MAX_LAYERS = 1000

_encode = compiled(Autoencoder.encode, static=("self",))
_decode = compiled(Autoencoder.decode, static=("self",))


@compiled(static=("network",))
def _defects(network: Autoencoder, weights: Weights, form: Matrix, z: Latents) -> Vector:
    jacobians = jax.vmap(jax.jacfwd(partial(network.decode, weights)))(z)
    return jnp.abs(symplectic_residual(jacobians, form)).max(axis=(1, 2))


@dataclass(frozen=True, eq=False)
class NetworkDecoder(Decoder):
    kind = "network"

    network: Autoencoder

    @property
    def inner(self) -> Autoencoder:
        return self.network

    @property
    def symplectic(self) -> bool:
        return all(layer.kind != "coupling" for layer in self.network.decoder)

    @cached_property
    def _device_weights(self) -> Weights:
        return on_device(self.weights)

    def to_stage(self, z: Latents[A]) -> Amplitudes[A]:
        return map_rows(partial(_decode, self.network, self._device_weights), z)

    def from_stage(self, y: Amplitudes[A]) -> Latents[A]:
        return map_rows(partial(_encode, self.network, self._device_weights), y)

    def defect(self, path: Latents[np.ndarray]) -> float:
        defects = partial(_defects, self.network, self._device_weights, self.fit.form)
        return float(map_rows(defects, path).max())

    def layers(self) -> tuple[tuple[LayerSummary, ...], tuple[LayerSummary, ...]]:
        encoder, decoder = self.network.layers()
        before, after = ((), ()) if self.fit.error is None else super().layers()
        return before + encoder, decoder + after

    def saved(self) -> Saved:
        def listed(layers: tuple[Layer, ...] | None) -> Any:
            return layers and [[layer.kind, module_settings(layer)] for layer in layers]

        return Saved({"decoder": listed(self.network.decoder), "encoder": listed(self.network.encoder)}, {})

    @classmethod
    def restored(cls, saved: Saved, fit: StageFit, dim: int) -> Self:
        def layers(listed: Any) -> tuple[Layer, ...]:
            require(len(listed) <= MAX_LAYERS, "it has too many layers")
            found = tuple(LAYERS[kind](**checked_settings(settings)) for kind, settings in listed)
            inputs, outputs = [2 * layer.half_in for layer in found], [2 * layer.half for layer in found]
            require([*inputs, fit.stage.dim] == [dim, *outputs], "the sizes of its layers do not match")
            return found

        encoder = saved.values["encoder"]
        network = Autoencoder(layers(saved.values["decoder"]), None if encoder is None else layers(encoder))
        return cls(fit, network, weights=saved.weights(network.parts))
