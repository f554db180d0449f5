"""The registry of methods. Pages, commands and sweeps build their controls from it."""

from __future__ import annotations

from typing import Any

from sympdash.engine.errors import InputError
from sympdash.engine.reduction.methods.auto import search_over
from sympdash.engine.reduction.methods.autoencoders import AUTOENCODER, SAE, SAE_PAPER, WEAK_AUTOENCODER
from sympdash.engine.reduction.methods.linear import POD, PSD, PSD_COMPLEX, PSD_OPTIMIZED, PSD_SVD_LIKE
from sympdash.engine.reduction.methods.method import Method
from sympdash.engine.reduction.methods.operator_inference import OPERATOR_INFERENCE
from sympdash.engine.reduction.methods.quadratic import QUADRATIC
from sympdash.engine.reduction.methods.regression import REGRESSION

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        POD,
        PSD,
        PSD_COMPLEX,
        PSD_OPTIMIZED,
        PSD_SVD_LIKE,
        OPERATOR_INFERENCE,
        QUADRATIC,
        SAE,
        SAE_PAPER,
        AUTOENCODER,
        WEAK_AUTOENCODER,
        REGRESSION,
    )
}


def find_method(name: Any) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


AUTO = METHODS["auto"] = search_over(find_method)
