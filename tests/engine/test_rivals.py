"""The SVD-like basis, operator inference and the quadratic manifold, on data whose answer is known."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

import sympdash as sd
from sympdash.engine.geometry.symplectic import j_times, symplectic_residual
from sympdash.files import model_file


def random_symplectic(random, size):
    generator = random.normal(size=(size, size))
    return expm(0.3 * j_times(generator + generator.T))


def alone(data):
    return sd.Snapshots(data.states, data.times, data.parameters)


@given(st.integers(0, 1000))
def test_the_svd_like_basis_keeps_the_heaviest_pairs_of_a_known_decomposition(seed):
    random = np.random.default_rng(seed)
    pairs = random_symplectic(random, 6) * np.tile([3, 1, 0.2], 2)
    states = np.linalg.qr(random.normal(size=(20, 6)))[0] @ pairs.T
    system = sd.System(lambda q, p: q @ q + p @ p, (np.ones(3), np.ones(3)), t_end=19, steps=19)
    rom = sd.reduce(sd.Snapshots(states, system.times, system=system, _solved=True), "psd-svd-like", 4)
    weights = np.linalg.norm(pairs.T.reshape(2, 3, 6), axis=(0, 2))
    assert np.linalg.norm(rom.decode(rom.encode(states)) - states) == pytest.approx(weights.min())
    assert np.abs(symplectic_residual(rom.decode(np.eye(4)).T)).max() < 1e-12


def test_the_svd_like_basis_halves_psds_error_on_the_wave(paper_data):
    psd, svd_like = (sd.reduce(paper_data, m, 10).errors(mu=0.51).reduction for m in ("psd", "psd-svd-like"))
    assert svd_like < psd / 2


@pytest.fixture(scope="module")
def coupled():
    """Not separable, with an equilibrium away from zero, and of degree two in its two parameters."""
    root = np.random.default_rng(0).normal(size=(4, 4))

    def hamiltonian(q, p, a, b):
        x = jnp.concatenate([q, p])
        return jnp.sum((root @ x) ** 2) / 8 + a**2 * q @ q + a * b * p @ p + b * q[0]

    start = lambda a, b: ([1.0, a], [b, 0.0])  # noqa: E731
    return sd.System(
        hamiltonian, start, {"a": (1, 2), "b": (0.5, 1)}, t_end=4, steps=40, forcing=np.eye(4, 1, -2)
    )


def test_operator_inference_finds_a_quadratic_hamiltonian_exactly_and_saves_it(coupled):
    rom = sd.reduce(alone(sd.snapshots(coupled, count=16)), "operator-inference", 4)
    rom, truth = model_file.from_bytes(model_file.to_bytes(rom)), coupled.solve(a=2.3, b=0.4, t_end=8)
    run = rom.solve(a=2.3, b=0.4, t_end=8, initial_state=truth.states[0])
    np.testing.assert_allclose(run.states, truth.states, atol=1e-5)
    states = np.random.default_rng(0).normal(size=(5, 4))
    gaps = rom.hamiltonian(rom.encode(states), a=2.3, b=0.4) - coupled.energy(states, np.array([2.3, 0.4]))
    assert np.ptp(gaps) < 1e-5


def test_an_inferred_model_takes_forces_and_has_the_full_models_gradient(coupled):
    data = sd.forced_snapshots(coupled, amplitude=1, duration=0.3, count=16)
    question = {"terminal": lambda x, theta: x[0], "controls": np.ones((40, 1)), "a": 1.5, "b": 0.75}
    full, inferred = (sd.adjoint(m, **question) for m in (coupled, sd.reduce(data, "operator-inference", 4)))
    assert inferred.gradient.parameters == pytest.approx(full.gradient.parameters, rel=1e-4)
    np.testing.assert_allclose(inferred.gradient.controls, full.gradient.controls, atol=1e-6)


def test_operator_inference_is_stable_on_a_travelling_wave(paper_data):
    errors = sd.reduce(alone(paper_data), "operator-inference", 30).errors(against=paper_data.select([8]))
    assert errors.reduction < 2 * errors.projection < 0.05


def test_a_degree_that_the_data_cannot_determine_is_refused():
    with pytest.raises(sd.InputError, match="degree of at most 1"):
        sd.reduce(sd.snapshots(sd.LinearWave(nodes=8), count=2), "operator-inference", 4, degree=2)


def test_the_quadratic_manifold_follows_a_bead_in_a_parabolic_groove():
    def hamiltonian(q, p, reach):
        return p @ p / 2 + q[0] ** 2 / 2 + 5000 * (q[1] - 0.4 * q[0] ** 2) ** 2

    bead = sd.System(
        hamiltonian,
        lambda reach: ([reach, 0.4 * reach**2], [0.0, 0.0]),
        {"reach": (0.8, 1)},
        t_end=28,
        steps=700,
    )
    data = sd.snapshots(bead, count=6)
    rom = sd.reduce(data, "quadratic", 2)
    assert rom.errors(reach=0.9).projection < 0.1 * sd.reduce(data, "psd", 2).errors(reach=0.9).projection
    latent = np.random.default_rng(0).normal(size=(3, 2))
    np.testing.assert_allclose(rom.encode(rom.decode(latent)), latent, atol=1e-12)
    assert np.abs(symplectic_residual(jax.jacfwd(rom.decode)(latent[0]))).max() < 1e-12


def test_the_quadratic_manifold_beats_psd_on_a_kink():
    data = sd.snapshots(sd.SineGordon(nodes=96), count=8)
    psd, quadratic = (sd.reduce(data, method, 10).errors(mu=0.45) for method in ("psd", "quadratic"))
    assert quadratic.reduction < psd.reduction / 2
    assert quadratic.symplectic_defect < 1e-10
