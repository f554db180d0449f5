"""Systems that several of these tests share."""

import pytest

import sympdash as sd


@pytest.fixture(scope="session")
def unstable_under_pod():
    """Two oscillators, bounded for k² < 0.05. POD keeps (q₁, p₂), and so solves dq₁/dt = k q₁."""

    def hamiltonian(q, p, k):
        return (p @ p + 0.05 * q[0] ** 2 + 3 * q[1] ** 2) / 2 + k * q[0] * p[0]

    return sd.System(hamiltonian, ([1.0, 0], [1.0, 3]), {"k": (0, 0.01)}, t_end=4000, steps=2000)
