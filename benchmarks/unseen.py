"""Default `sae` on systems that played no part in tuning it, declared with nothing but a Hamiltonian."""

from __future__ import annotations

from collections.abc import Iterator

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


def cluster() -> sd.System:
    """Particles on a ring that attract each other through their mean field, and wind up in phase space."""
    places = np.linspace(-1.2, 1.2, 200)

    def hamiltonian(q, p, attraction):
        return p @ p / 2 - attraction * (jnp.cos(q).sum() ** 2 + jnp.sin(q).sum() ** 2) / (2 * len(places))

    start = places, 0.3 * np.sin(3 * places)
    ranges = {"attraction": (0.8, 1.4)}
    return sd.System(hamiltonian, start, ranges, t_end=20.0, steps=200, separable=True, label="cluster")


def rope() -> sd.System:
    """An elastic rope that hangs from one end, and is let go at an angle. Its deflections are large."""
    links = 32

    def hamiltonian(q, p, angle):
        x, y = jnp.pad(q.reshape(2, links), ((0, 0), (1, 0)))
        strain = links * jnp.hypot(jnp.diff(x), jnp.diff(y)) - 1
        return p @ p / 2 + 10 * strain @ strain + y.sum()

    def initial_state(angle):
        lengths = np.cumsum(1 + np.arange(links, 0, -1) / (20 * links)) / links
        return jnp.concatenate([lengths * jnp.sin(angle), -lengths * jnp.cos(angle)]), jnp.zeros(2 * links)

    span = {"t_end": 6.0, "steps": 200, "substeps": 4, "separable": True}
    return sd.System(hamiltonian, initial_state, {"angle": (0.4, 0.9)}, **span, label="rope")


def vortices() -> sd.System:
    """Two rings of smoothed point vortices that orbit each other. q is x and p is y, so there is no kinetic energy."""
    turns = np.tile(np.linspace(0, 2 * np.pi, 12, endpoint=False), 2)

    def hamiltonian(q, p, distance):
        squares = (q[:, None] - q) ** 2 + (p[:, None] - p) ** 2
        return -jnp.log(squares + 0.1).sum() / (4 * len(turns))

    def initial_state(distance):
        return 0.3 * np.cos(turns) + distance * np.repeat([-0.5, 0.5], 12), 0.3 * np.sin(turns)

    return sd.System(
        hamiltonian, initial_state, {"distance": (1.6, 2.2)}, t_end=12.0, steps=200, label="vortices"
    )


def rows() -> Iterator[list[str]]:
    for system in (condensate(), beam(), cluster(), rope(), vortices()):
        random, data = np.random.default_rng(0), sd.snapshots(system)
        tests = sd.snapshots(
            system, **{n: random.uniform(*ends, 12) for n, ends in system.parameters.items()}
        )
        psd, regression, sae = (
            sd.reduce(data, m).errors(against=tests) for m in ("psd", "regression", "sae")
        )
        figures = psd.reduction, regression.reduction, sae.reduction, psd.motion, sae.motion
        yield [system.label, *(f"{figure:#.2g}" for figure in figures)]


def main() -> None:
    print_table(["system", "`psd`", "`regression`", "`sae`", "`psd`, motion", "`sae`, motion"], rows())


if __name__ == "__main__":
    main()
