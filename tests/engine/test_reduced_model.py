"""The public face of a reduced model, with each measure recomputed from its definition."""

import pickle
import subprocess
import sys

import jax
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.geometry.symplectic import apply_j, symplectic_residual
from sympdash.files.shipped import shipped_model

WAVE = sd.LinearWave()


@pytest.fixture(scope="module", params=["sae", "pod", "psd"])
def rom(request, paper_data):
    return shipped_model() if request.param == "sae" else sd.reduce(paper_data, request.param, dim=4)


def test_measures_follow_their_definitions(rom):
    truth, run, errors = WAVE.solve(mu=0.51).states, rom.solve(mu=0.51), rom.errors(mu=0.51)

    def relative(found, rows=slice(None)):
        return np.linalg.norm((found - truth)[:, rows]) / np.linalg.norm(truth[:, rows])

    assert errors.projection == pytest.approx(relative(rom.decode(rom.encode(truth))))
    assert errors.reduction == pytest.approx(relative(run.states))
    assert errors.reduction_q == pytest.approx(relative(run.states, slice(130)))
    assert errors.reduction_p == pytest.approx(relative(run.states, slice(130, None)))
    energy = jax.vmap(lambda x: WAVE.hamiltonian(x[:130], x[130:], 0.51))
    drift = np.abs(energy(run.states) - energy(run.states)[0]).max() / energy(truth).max()
    assert errors.energy_drift == pytest.approx(float(drift), abs=1e-12)
    defect = np.abs(symplectic_residual(jax.jit(jax.vmap(jax.jacfwd(rom.decode)))(run.latent))).max()
    assert errors.symplectic_defect == pytest.approx(float(defect), abs=1e-12)
    assert (defect <= 1e-10) == rom.symplectic


def test_the_latent_solution_is_the_midpoint_rule_for_h_after_decode():
    rom = shipped_model()
    latent = rom.solve(mu=0.6).latent
    gradient = jax.jit(jax.vmap(jax.grad(lambda z: WAVE.hamiltonian(*rom.decode(z).reshape(2, -1), 0.6))))
    expected = apply_j(gradient((latent[1:] + latent[:-1]) / 2))
    np.testing.assert_allclose(np.diff(latent, axis=0) * 199, expected, atol=1e-8 * np.abs(expected).max())


def test_shapes_and_sensors(rom):
    run = rom.solve(mu=0.5)
    assert run.latent.shape == (200, 4)
    np.testing.assert_allclose(
        rom.decode(run.latent.reshape(2, 5, 20, 4)).reshape(200, 260), run.states, atol=1e-12
    )
    np.testing.assert_allclose(rom.encode(run.states[3]), run.latent[3], atol=1e-10)
    np.testing.assert_allclose(run.read([32, 64, 200]), run.states[:, [32, 64, 200]], atol=1e-12)
    assert rom.encode(np.empty((0, 260))).shape == (0, 4)
    with pytest.raises(sd.InputError, match="260 entries"):
        rom.encode(np.zeros(130))
    with pytest.raises(sd.InputError, match="0 to 259"):
        run.read([260])


def test_a_solve_can_be_resumed_from_its_own_state(rom):
    whole = rom.solve(mu=0.5)
    rest = rom.solve(mu=0.5, initial_state=whole.states[100], t_end=whole.times[99])
    np.testing.assert_allclose(rest.states, whole.states[100:], atol=1e-8)


def test_values_beyond_the_data_are_marked(paper_data):
    rom = sd.reduce(paper_data, "psd", dim=4)
    inside, outside = rom.solve(mu=2 / 3), rom.solve(mu=0.7, t_end=2)
    assert (inside.outside_range, inside.beyond_data.any()) == ((), False)
    assert outside.outside_range == ("mu",)
    assert outside.beyond_data.tolist() == [False] * 200 + [True] * 199


def test_errors_record_a_divergence_where_solve_raises(paper_data):
    rom = sd.reduce(paper_data, "pod", dim=64)
    with pytest.raises(sd.Diverged) as caught:
        rom.solve(mu=0.625, t_end=100)
    errors = rom.errors(mu=0.625, t_end=100)
    assert (errors.reduction, errors.diverged_at) == (np.inf, caught.value.step)


def test_errors_against_snapshots_are_the_worst_of_each(rom):
    errors = rom.errors(against=sd.snapshots(WAVE, mu=[0.47, 0.625]))
    assert errors.reduction == pytest.approx(max(rom.errors(mu=mu).reduction for mu in (0.47, 0.625)))


def test_a_basis_of_full_dimension_reproduces_the_forced_full_model():
    system = sd.TwoOscillators(t_end=4)
    controls = np.random.default_rng(0).normal(size=(200, 2))
    for method in ("pod", "psd", "psd-complex"):
        rom = sd.reduce(system, method, dim=4, balance=True)
        np.testing.assert_allclose(
            rom.solve(controls=controls).states, system.solve(controls=controls).states, atol=1e-11
        )


def test_verlet_serves_the_cotangent_lift_and_refuses_the_autoencoder(paper_data):
    psd = sd.reduce(paper_data, "psd", dim=4)
    np.testing.assert_allclose(psd.solve(mu=0.5, integrator="verlet").q, psd.solve(mu=0.5).q, atol=1e-3)
    with pytest.raises(sd.InputError, match="separable"):
        shipped_model().solve(mu=0.5, integrator="verlet")


def test_without_a_system_pod_encodes_and_says_why_it_cannot_solve(paper_data):
    data = sd.Snapshots(paper_data.states, paper_data.times, paper_data.parameters)
    rom = sd.reduce(data, "pod", dim=4)
    errors = rom.errors(against=sd.snapshots(WAVE, mu=[0.51]))
    assert (round(errors.projection, 6), errors.reduction) == (0.419129, None)
    with pytest.raises(sd.InputError, match="without a Hamiltonian"):
        rom.solve(mu=0.5)


def test_importing_switches_to_float64_and_leaves_panel_alone():
    check = "import sys, sympdash, jax; print(jax.numpy.ones(1).dtype, 'panel' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == ["float64", "False"]


@pytest.mark.parametrize("hamiltonian", ["known", "learned"])
def test_the_latent_hamiltonian_generates_the_motion(paper_data, hamiltonian):
    rom = sd.reduce(paper_data, "psd", dim=2, hamiltonian=hamiltonian)
    latent = rom.solve(mu=0.5).latent
    gradient = jax.jit(jax.vmap(jax.grad(lambda z: rom.hamiltonian(z, mu=0.5))))(
        (latent[1:] + latent[:-1]) / 2
    )
    np.testing.assert_allclose(np.diff(latent, axis=0) * 199, apply_j(gradient), atol=1e-7)
    assert np.ptp(rom.hamiltonian(latent, mu=0.5)) < 1e-3 * np.abs(gradient * latent[1:]).max()


def test_a_model_of_a_built_in_system_can_be_sent_to_another_process(rom):
    sent = pickle.loads(pickle.dumps(rom))
    np.testing.assert_array_equal(sent.solve(mu=0.5).states, rom.solve(mu=0.5).states)
