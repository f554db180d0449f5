"""An uneven mass, on a stiff bar of finite elements, against a Galerkin model written out in full."""

import numpy as np
import pytest
from scipy import linalg, sparse

import sympdash as sd
from sympdash.engine.reduction.bases.from_svd import cotangent_lift
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots

N, STEPS = 60, 150
DIFFERENCE = np.eye(N) - np.eye(N, k=-1)
STIFFNESS = N**2 * DIFFERENCE.T @ DIFFERENCE
DENSITY = np.random.default_rng(0).uniform(0.5, 3, N)
MASSES = {
    "lumped": np.diag(DENSITY),
    "consistent": (np.diag(DENSITY) + abs(DIFFERENCE).T * DENSITY @ abs(DIFFERENCE)) / 5,
}
BENT = np.sin(np.linspace(0, np.pi / 2, N + 1)[1:]) ** 3


def bar(mass, declared=True):
    inverse, zero = np.linalg.inv(mass), np.zeros((N, N))
    terms = [(1.0, sparse.block_diag([zero, inverse])), (lambda k: k, sparse.block_diag([STIFFNESS, zero]))]
    return sd.System(
        lambda q, p, k: (p @ inverse @ p + k * q @ STIFFNESS @ q) / 2,
        (BENT, 0 * BENT),
        {"k": (0.9, 1.1)},
        t_end=6.0,
        steps=STEPS,
        quadratic=terms if declared else None,
    )


def galerkin(data, mass, modes, k):
    """The positions of the usual model, on the POD of q and q̇ in the mass norm."""
    q, p = (half.reshape(-1, N) for half in np.split(data.states, 2, axis=-1))
    root = linalg.cholesky(mass)
    parts = [q @ root.T, p @ np.linalg.inv(mass) @ root.T]
    rows = np.vstack([part / np.linalg.norm(part) for part in parts])
    basis = np.linalg.solve(root, np.linalg.svd(rows, full_matrices=False)[2][:modes].T)
    field = np.kron([[0, 1], [0, 0]], np.eye(modes)) - np.kron([[0, 0], [k, 0]], basis.T @ STIFFNESS @ basis)
    half_step = 3.0 / STEPS * field
    step = np.linalg.solve(np.eye(2 * modes) - half_step, np.eye(2 * modes) + half_step)
    first = np.r_[basis.T @ mass @ BENT, np.zeros(modes)]
    return np.array([basis @ (np.linalg.matrix_power(step, n) @ first)[:modes] for n in range(STEPS + 1)])


@pytest.mark.parametrize(("kind", "declared"), [("lumped", True), ("consistent", True), ("lumped", False)])
def test_psd_is_the_galerkin_model_in_the_mass_norm(kind, declared, tmp_path):
    system = bar(MASSES[kind], declared)
    data = sd.snapshots(system, count=5)
    sd.reduce(data, "psd", 8).save(tmp_path / "bar")
    rom = sd.load(tmp_path / "bar", system)
    run = rom.solve(k=1.03)
    np.testing.assert_allclose(run.q, galerkin(data, MASSES[kind], 4, 1.03), atol=1e-3)
    np.testing.assert_allclose(run.read([3, N + 7]), run.states[:, [3, N + 7]], atol=1e-12)
    assert rom.errors(k=1.03).symplectic_defect < 1e-12


@pytest.mark.parametrize("kind", MASSES)
def test_the_mass_is_found_from_snapshots_alone(kind):
    data = sd.snapshots(bar(MASSES[kind]), count=5)
    alone = sd.Snapshots(data.states, data.times, data.parameters)
    modes, momentum_modes = cotangent_lift(ScaledSnapshots(alone, np.arange(5), balance=False), 8).stage.pair
    np.testing.assert_allclose(modes.T @ momentum_modes, np.eye(4), atol=1e-12)
    assert linalg.subspace_angles(MASSES[kind] @ modes, momentum_modes).max() < 0.05


@pytest.mark.parametrize(
    ("method", "options"), [("psd-complex", {}), ("psd-optimized", {}), ("sae", {"steps": 100})]
)
def test_the_other_symplectic_methods_are_about_as_good(method, options):
    data = sd.snapshots(bar(MASSES["lumped"]), count=5)
    found = sd.reduce(data, method, 8, **options).errors(k=1.03)
    assert found.motion < 2 * sd.reduce(data, "psd", 8).errors(k=1.03).motion < 0.3
    assert found.symplectic_defect < 1e-9


def test_velocities_are_not_taken_for_momenta_even_with_noise():
    system = bar(MASSES["lumped"])
    data = sd.snapshots(system, count=2)
    states = data.states + 0.01 * np.random.default_rng(0).normal(size=data.states.shape)
    assert sd.Snapshots(states, data.times, data.parameters, system).system is system
    with pytest.raises(sd.InputError, match="velocities"):
        sd.Snapshots(states / np.r_[np.ones(N), DENSITY], data.times, data.parameters, system)


def test_an_even_mass_keeps_one_basis():
    assert sd.reduce(bar(3 * np.eye(N)), "psd", 8).stage.momentum_modes is None
