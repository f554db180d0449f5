"""The linear methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.interruption import working_time
from sympdash.engine.options import Option
from sympdash.engine.reduction.bases import from_svd
from sympdash.engine.reduction.bases.optimized import optimized_basis
from sympdash.engine.reduction.bases.scaled import SUMMARY_MODES, ScaledSnapshots
from sympdash.engine.reduction.bases.svd_like import svd_like
from sympdash.engine.reduction.decoders import LinearDecoder
from sympdash.engine.reduction.fitting import Training, fit_network, galerkin
from sympdash.engine.reduction.methods.method import HAMILTONIAN, Method
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.origin import Origin
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.stages import StageFit

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

BALANCE = Option("balance", False, "Scale q and p to the same size first, by a symplectic map.", bool)


@dataclass(frozen=True)
class LinearMethod(Method):
    basis: Callable[[ScaledSnapshots, int], StageFit]
    trained = False

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        def design(scaled: ScaledSnapshots, _: Any = None) -> LinearDecoder:
            return LinearDecoder(self.basis(scaled, run.dim), self.symplectic)

        if self.learns(options, data.system is not None):
            prepare = partial(ScaledSnapshots, data, balance=options["balance"], normalise=True)
            yield from fit_network(data, run, Training(), prepare, design, "learned")
            return
        began = working_time()
        decoder = design(ScaledSnapshots(data, np.arange(len(data)), options["balance"]))
        stage = decoder.stage
        model = ReducedModel(decoder, galerkin(data, stage, self.symplectic), Origin.of(run, data, stage))
        yield Progress.finished(model, working_time() - began)


POD = LinearMethod(
    "pod", "POD", "The best orthonormal basis. It ignores the structure.", False, (BALANCE,), from_svd.pod
)
PSD = LinearMethod(
    "psd",
    "PSD",
    "The cotangent lift: one basis for both q and p, weighted by the mass if that is uneven.",
    True,
    (BALANCE, HAMILTONIAN),
    from_svd.cotangent_lift,
)
PSD_COMPLEX = LinearMethod(
    "psd-complex",
    "PSD, complex SVD",
    "The best basis for q + ip.",
    True,
    PSD.options,
    partial(from_svd.in_mass_norm, from_svd.complex_svd),
)
PSD_OPTIMIZED = LinearMethod(
    "psd-optimized",
    "PSD, optimised",
    "The cotangent lift, improved on the symplectic Stiefel manifold.",
    True,
    PSD.options,
    partial(from_svd.in_mass_norm, optimized_basis),
    extra_modes=SUMMARY_MODES,
)
PSD_SVD_LIKE = LinearMethod(
    "psd-svd-like",
    "PSD, SVD-like",
    "The conjugate pairs that carry most of the data. They need not be orthogonal.",
    True,
    PSD.options,
    partial(from_svd.in_mass_norm, svd_like),
    extra_modes=SUMMARY_MODES,
)
