"""The symplectic quadratic manifold of Sharma, Mu, Buchfink, Geelen, Glas and Kramer (2023)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.interruption import interruptibly, working_time
from sympdash.engine.networks.autoencoder import Autoencoder
from sympdash.engine.networks.layers import QuadraticLayer
from sympdash.engine.reduction.bases.from_svd import linear_stage
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.decoders import NetworkDecoder
from sympdash.engine.reduction.fitting import Training, fit_network, galerkin, in_stage
from sympdash.engine.reduction.methods.method import HAMILTONIAN, Method
from sympdash.engine.reduction.methods.recipe import Recipe
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.validation import Validation

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

MAX_DIM = 64
RIDGES = (1e-3, 1e-8, 1e-6, 1e-5, 1e-4, 1e-2, 1e-1, np.inf)
"""Of the products' largest variance. The first starts a training, and the last is the linear basis."""


@dataclass(frozen=True)
class QuadraticManifold(Method):
    trained = False
    validates = True

    def check(self, options: dict[str, Any], dim: int, size: int, has_system: bool) -> None:
        super().check(options, dim, size, has_system)
        if dim > MAX_DIM:
            raise InputError(f"A quadratic manifold grows with dim², and its limit is {MAX_DIM}, not {dim}.")

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        prepare = partial(ScaledSnapshots, data, balance=True, normalise=True, centre=True)
        if self.learns(options, data.system is not None):
            yield from fit_network(
                data, run, Training(), prepare, lambda x, _: _decoders(x, run.dim)[0], "learned"
            )
            return
        began, held = working_time(), data.interior()
        decoders = _decoders(prepare(np.setdiff1d(np.arange(len(data)), held)), run.dim)
        stage = decoders[0].stage
        origin, dynamics = Origin.of(run, data, stage, bool(held.size)), galerkin(data, stage, True)
        models = [ReducedModel(decoder, dynamics, origin) for decoder in decoders[::-1]]
        yield Progress.finished(
            min(models, key=Validation.of(data, held, origin, stage)), working_time() - began
        )


def _decoders(data: ScaledSnapshots, dim: int) -> list[NetworkDecoder]:
    """One for each ridge. The later modes of q are regressed on products of the leading ones.

    The lift puts p along the manifold, so its later modes are regressed on the derivatives of those products.
    """
    fit = linear_stage(data, dim, Recipe.stage_tolerance, dim, max(dim, Recipe.most_modes))
    coordinates, error = in_stage(data.trajectories, fit.stage)
    n, layer = dim // 2, QuadraticLayer(fit.stage.dim // 2, dim // 2)
    first, second = np.triu_indices(n + 1)
    gram, moments = np.zeros((len(first),) * 2), np.zeros((len(first), layer.half - n))
    for q, p in map(halves, interruptibly(coordinates)):
        w, rates = np.insert(q[:, :n], n, 1, axis=1), np.insert(p[:, :n], n, 0, axis=1)
        changes = w[:, first] * rates[:, second] + rates[:, first] * w[:, second]
        products = np.vstack([w[:, first] * w[:, second], changes])
        gram, moments = gram + products.T @ products, moments + products.T @ np.vstack([q[:, n:], p[:, n:]])
    variances, axes = np.linalg.eigh(gram)
    fitted = (axes / (variances + ridge * variances[-1]) @ (axes.T @ moments) for ridge in RIDGES)
    decoder = NetworkDecoder(replace(fit, error=error), Autoencoder((layer,)))
    return [replace(decoder, weights={"decoder": [{"W": weight.T}], "encoder": []}) for weight in fitted]


QUADRATIC = QuadraticManifold(
    "quadratic",
    "Quadratic manifold",
    "Later modes as quadratic functions of the leading ones, lifted symplectically.",
    True,
    (HAMILTONIAN,),
)
