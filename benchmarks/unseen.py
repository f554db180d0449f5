"""Default `sae` on two systems that played no part in tuning it, declared with nothing but a Hamiltonian."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import jax.numpy as jnp
import numpy as np

import sympdash as sd
from tests.support.markdown import print_table


def beam() -> sd.System:
    """A hinged beam on a hardening foundation, plucked off centre. It is stiff, and has two parameters."""
    x = jnp.linspace(0, 1, 66)[1:-1]

    def hamiltonian(q, p, rigidity, height):
        curvature = jnp.diff(jnp.pad(q, 1), 2) * 65**2
        return jnp.sum(p**2 / 2 + rigidity * curvature**2 / 2 + 5 * q**4)

    def initial_state(rigidity, height):
        return height * jnp.sin(jnp.pi * x) ** 3 * (1.5 - x), jnp.zeros(64)

    ranges = {"rigidity": (0.08, 0.12), "height": (0.5, 1.0)}
    return sd.System(hamiltonian, initial_state, ranges, t_end=1.0, steps=200, label="beam")


def condensate() -> sd.System:
    """A repulsive Gross–Pitaevskii condensate that sloshes and breathes in a trap. It is not separable."""
    x, dx = np.linspace(-8, 8, 128, retstep=True)

    def hamiltonian(q, p, repulsion):
        density = q**2 + p**2
        slopes = (jnp.diff(q) ** 2 + jnp.diff(p) ** 2) / dx**2
        return jnp.sum(slopes) / 4 + jnp.sum(x**2 * density + repulsion * density**2) / 4

    start = np.exp(-((x - 2) ** 2) / 2), np.zeros(128)
    return sd.System(hamiltonian, start, {"repulsion": (1.0, 2.0)}, t_end=5.0, steps=250, label="condensate")


def rows() -> Iterator[list[str]]:
    for system in (beam(), condensate()):
        random, data = np.random.default_rng(0), sd.snapshots(system)
        tests = sd.snapshots(
            system, **{n: random.uniform(*ends, 12) for n, ends in system.parameters.items()}
        )
        for dim, method in product((4, 8), ("psd", "sae")):
            worst = sd.reduce(data, method, dim=dim).errors(against=tests)
            figures = worst.projection, worst.reduction, worst.reduction_q, worst.reduction_p
            yield [system.label, str(dim), f"`{method}`", *(f"{figure:.2g}" for figure in figures)]


def main() -> None:
    print_table(["system", "dim", "method", "projection", "reduction", "in q", "in p"], rows())


if __name__ == "__main__":
    main()
