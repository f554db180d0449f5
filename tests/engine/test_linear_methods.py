"""POD and the PSD family against published and independently computed values."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.data.svd import leading_modes
from sympdash.engine.geometry.symplectic import symplectic_residual


@pytest.mark.parametrize(
    ("method", "projection", "reduction"), [("pod", "0.3447", "1.195"), ("psd", "0.6027", "0.6028")]
)
def test_two_oscillators(method, projection, reduction):
    errors = sd.reduce(sd.snapshots(sd.TwoOscillators()), method, dim=2).errors()
    assert (f"{errors.projection:.4g}", f"{errors.reduction:.4g}") == (projection, reduction)


@pytest.mark.parametrize(("t_end", "largest", "digits"), [(30, 0.025, 3), (200, 0.005, 3), (1000, 0.0007, 4)])
def test_pods_reduced_field_vanishes_only_in_the_limit(t_end, largest, digits):
    basis = sd.reduce(sd.TwoOscillators(t_end=t_end), "pod", dim=2).decode(np.eye(2)).T
    field = np.block([[np.zeros((2, 2)), np.eye(2)], [-np.diag([0.05, np.pi]), np.zeros((2, 2))]])
    assert round(np.abs(basis.T @ field @ basis).max(), digits) == largest


@pytest.mark.parametrize(
    ("method", "dim", "expected"),
    [
        ("psd", 4, [0.696753, 0.813486, 0.797800, 0.908949]),
        ("psd", 10, [0.318426, 0.488104, 0.504257, 0.603378]),
        ("psd", 30, [0.018324, 0.018387, 0.019859, 0.020273]),
        ("pod", 4, [0.419129, 0.576356, 0.592257, 0.829574]),
        ("pod", 10, [0.025550, 0.526944, 0.106024, 0.657617]),
        ("pod", 64, [0.001226, 0.254015, 0.001092, 11.927683]),
    ],
)
def test_the_wave(paper_data, method, dim, expected):
    rom = sd.reduce(paper_data, method, dim=dim)
    found = [
        value for mu in (0.51, 0.625) for e in [rom.errors(mu=mu)] for value in (e.projection, e.reduction)
    ]
    np.testing.assert_allclose(found, expected, rtol=0, atol=5e-7)


def test_balancing_tames_pod(paper_data):
    assert round(sd.reduce(paper_data, "pod", dim=64, balance=True).errors(mu=0.625).reduction, 3) == 0.047


def test_toda_has_the_published_psd_error():
    data = sd.snapshots(sd.TodaLattice())
    rom = sd.reduce(data, "psd", dim=2)
    error = np.linalg.norm(rom.decode(rom.encode(data.states)) - data.states) / np.linalg.norm(data.states)
    assert error == pytest.approx(0.6946587819586, abs=1e-8)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("method", ["psd", "psd-complex", "psd-optimized", "psd-svd-like"])
def test_symplectic_bases_are_symplectic_and_keep_the_energy(paper_data, method, balance):
    rom = sd.reduce(paper_data.select(slice(0, 20, 5)), method, dim=6, balance=balance)
    assert np.abs(symplectic_residual(jax.jacfwd(rom.decode)(np.ones(6)))).max() < 1e-10
    np.testing.assert_allclose(rom.encode(rom.decode(np.eye(6))), np.eye(6), atol=1e-10)
    errors = rom.errors(mu=0.5)
    assert errors.symplectic_defect < 1e-10
    assert errors.energy_drift < 1e-10


def cloud(states):
    """Any states as snapshots, to test a basis on."""
    return sd.Snapshots(states, np.arange(len(states)), system=sd.TwoOscillators(), _solved=True)


@given(st.integers(0, 1000))
def test_richer_symplectic_bases_are_never_worse_than_the_cotangent_lift(seed):
    random = np.random.default_rng(seed)
    data = cloud(random.normal(size=(12, 4)) @ random.normal(size=(4, 4)))

    def error(method):
        rom = sd.reduce(data, method, dim=2)
        return np.linalg.norm(rom.decode(rom.encode(data.states)) - data.states)

    assert error("pod") - 1e-12 <= error("psd-optimized") <= error("psd") + 1e-12
    assert error("pod") - 1e-12 <= error("psd-complex") <= error("psd") + 1e-12


def test_optimising_finds_an_invariant_plane_that_no_cotangent_lift_holds():
    plane = np.array([[1, 0.3, 0.2, 0.8], [0.1, -0.4, 1, 0.3]])
    states = np.random.default_rng(0).normal(size=(30, 2)) @ plane
    data = cloud(states)
    assert sd.reduce(data, "psd", dim=2).errors(against=data).projection > 0.1
    assert sd.reduce(data, "psd-optimized", dim=2).errors(against=data).projection < 1e-8


def test_singular_values_agree_with_numpy(paper_data):
    expected = np.linalg.svd(paper_data.states.reshape(-1, 130), compute_uv=False)
    found = sd.reduce(paper_data, "psd", dim=4).singular_values
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 * expected[0])


@pytest.mark.parametrize("kind", [float, complex])
def test_the_randomised_svd_agrees_with_the_exact_one(kind):
    random = np.random.default_rng(1)

    def orthonormal(rows):
        draws = random.normal(size=(2, rows, 100))
        return np.linalg.qr(draws[0] + 1j * draws[1] if kind is complex else draws[0])[0]

    values, right = 1 / np.arange(1, 101), orthonormal(700)
    matrix = orthonormal(900) * values @ right.T
    found = leading_modes(lambda: np.split(matrix, 3), matrix.shape, 5)
    np.testing.assert_allclose(found.values, values[:5], rtol=1e-6)
    np.testing.assert_allclose(abs(found.vectors.conj().T @ right[:, :5]), np.eye(5), atol=1e-3)


@pytest.mark.parametrize(
    "method", ["pod", "psd", "psd-complex", "psd-optimized", "psd-svd-like", "quadratic", "sae"]
)
def test_modes_beyond_the_rank_are_refused(method):
    one_oscillator = sd.snapshots(sd.TwoOscillators(p2=0, t_end=30))
    with pytest.raises(sd.InputError, match=r"have rank \d.*Choose dim ≤ 2"):
        sd.reduce(one_oscillator, method, dim=4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dim": 3}, "even"),
        ({"dim": 0}, "at least 2"),
        ({"dim": 4.5}, "whole"),
        ({"dim": 262}, "larger than the state"),
        ({"method": "pca"}, "Unknown method 'pca'.*pod, psd"),
        ({"seed": -1}, "seed"),
        ({"method": "psd", "depth": 3}, "psd has no option 'depth'"),
        ({"method": "sae", "preset": "best"}, "quick, default, accurate"),
        ({"method": "sae", "learning_rate": np.nan}, "finite"),
        ({"method": "sae", "stages": [3]}, "even dimensions"),
    ],
)
def test_bad_requests_are_refused_at_once(paper_data, arguments, message):
    with pytest.raises(ValueError, match=message):
        sd.training(paper_data, **arguments)


def test_the_papers_network_refuses_a_large_state():
    with pytest.raises(sd.InputError, match="limit is N = 1024"):
        sd.training(sd.LinearWave(nodes=2000), "sae-paper")
