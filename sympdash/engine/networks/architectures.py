"""Networks built from a user's choices, and the one in Brantner and Kraus's figure 3."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sympdash.engine.networks.autoencoder import Autoencoder
from sympdash.engine.networks.layers import (
    ActivationLayer,
    CouplingLayer,
    GradientLayer,
    Layer,
    LinearLayer,
    PSDLayer,
)


def sympnet(kind: str, half: int, depth: int, width: int, activation: str) -> list[Layer]:
    """`depth` nonlinear layers that change p and q in turn.

    `kind` is "gradient", "coupling" (not symplectic) or "linear-activation", which puts two linear layers
    around each activation layer.
    """
    turns = ["pq"[index % 2] for index in range(depth)]
    if kind != "linear-activation":
        shear: Any = GradientLayer if kind == "gradient" else CouplingLayer
        return [shear(half, changes, width, activation) for changes in turns]
    linear: list[Layer] = [LinearLayer(half, changes) for changes in "pq"] if depth else []
    groups = [[*linear, ActivationLayer(half, changes, activation)] for changes in turns]
    return [layer for group in (*groups, linear) for layer in group]


def stacked(
    halves: Sequence[int], kind: str, depth: int, latent_depth: int, width: int, activation: str
) -> tuple[Layer, ...]:
    """A SympNet on the latent space, then a PSD layer and a SympNet for each larger size in `halves`."""
    layers = sympnet(kind, halves[0], latent_depth, width, activation)
    for narrow, half in pairwise(halves):
        layers += [PSDLayer(half, narrow), *sympnet(kind, half, depth, width, activation)]
    return tuple(layers)


def paper_network(latent_half: int, half: int, activation: str) -> Autoencoder:
    """Figure 3, with the layers and widths of its authors' script."""

    def gradient(size: int, changes: str, width: int) -> list[Layer]:
        return [GradientLayer(size, c, width, activation, "random") for c in changes]

    lift = PSDLayer(half, latent_half, "random")
    return Autoencoder(
        decoder=(*gradient(latent_half, "qp", 5 * latent_half), lift, *gradient(half, "q", half)),
        encoder=(lift, *gradient(half, "pqpq", 5 * half)),  # Run backward: Q, P, Q, P, then PSD.
    )
