"""The baseline with no dynamics: what it gives, and what it refuses."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import sympdash as sd
from sympdash.engine.networks.surface import Surface
from sympdash.engine.training.loop import lowest_validation
from sympdash.files import model_file
from sympdash.studies.figure import ErrorFigure

TIMES = np.linspace(0, 1, 31)
WAVE = sd.LinearWave(nodes=12, actuators=[5])


def circling(rate):
    return np.column_stack([np.cos(rate * TIMES), np.sin(rate * TIMES)])


def circles(rates):
    return sd.Snapshots([circling(rate) for rate in rates], TIMES, {"rate": rates})


def pulses(delays):
    phases = 8 * (TIMES - np.array(delays)[:, None])
    return sd.Snapshots(np.stack([np.tanh(phases), 1 / np.cosh(phases)], axis=-1), TIMES, {"delay": delays})


def alone(data):
    return sd.Snapshots(data.states, data.times, data.parameters)


@pytest.fixture(scope="module")
def data():
    return sd.snapshots(WAVE, count=9)


@pytest.fixture(scope="module")
def rom(data):
    return sd.reduce(data, "regression", regressor="spline")


@pytest.fixture(scope="module")
def records():
    """Trajectories that are too far apart for a spline."""
    return list(sd.training(pulses(np.linspace(0, 1, 9)), "regression", steps=1200))


def test_the_surface_is_sine_layers_and_a_linear_one():
    random, surface = np.random.default_rng(0), Surface(2, 3, width=5, depth=2)
    first, second, last = weights = surface.initial_weights(random, np.array([3.0, 0.0]))
    x = random.normal(size=(4, 2))
    hidden = np.sin(np.sin(np.outer(x[:, 0], first["K"][:, 0]) + first["b"]) @ second["K"].T + second["b"])
    np.testing.assert_allclose(surface(weights, x), hidden @ last["W"].T + last["b"], atol=1e-12)


def test_the_spline_is_scipys_through_every_trajectory():
    data, times = circles([3.0, 1.0, 1.7, 2.2, 4.0, 3.5]), [0.21, 0.5, 0.987]
    order = np.argsort(data.parameters["rate"])
    between = CubicSpline(data.parameters["rate"][order], data.states[order], bc_type="natural")(2.6)
    run = sd.reduce(data, "regression", regressor="spline").solve(rate=2.6, times=times)
    np.testing.assert_allclose(run.states, CubicSpline(TIMES, between)(times), atol=1e-10)
    np.testing.assert_allclose(run.read([1]), run.p, atol=1e-12)


@pytest.mark.parametrize("count", [0, 2, 5])
def test_states_that_are_linear_in_any_number_of_parameters_are_exact(count):
    random = np.random.default_rng(0)
    parts, thetas = random.normal(size=(count + 1, len(TIMES), 4)), random.random((3 * count + 2, count))
    states, names = parts[0] + np.tensordot(thetas, parts[1:], 1), [f"k{k}" for k in range(count)]
    data = sd.Snapshots(states[1:], TIMES, dict(zip(names, thetas[1:].T, strict=True)))
    rom = sd.reduce(data, "regression", regressor="spline" if count else None)
    run = rom.solve(**dict(zip(names, thetas[0], strict=True)))
    np.testing.assert_allclose(run.states, states[0], atol=1e-8)


def test_a_network_that_validates_better_wins_and_then_sees_every_trajectory(records):
    rom, chosen = records[-1].best, next(record.best for record in records if record.step == 600)
    spline, *later = rom.history
    assert (rom.decoder.kind, records[-1].step, records[-1].done) == ("sine network", 1200, True)
    assert lowest_validation(rom.history) < spline.validation / 2
    assert all(checkpoint.validation is None for checkpoint in later if checkpoint.step > 600)
    held_out = pulses([0.5])
    assert rom.errors(against=held_out).reduction < chosen.errors(against=held_out).reduction / 2
    assert rom.errors(against=pulses([0.4, 0.6])).reduction < 0.02


def test_a_spline_that_validates_better_wins_with_its_held_out_error():
    data = circles(np.linspace(1, 2, 5))
    *_, last = sd.training(data, "regression", steps=20)
    assert (last.best.decoder.kind, last.step, last.steps, last.held_out) == ("spline", 10, 10, True)
    fewer, held_out = data.split()
    error = sd.reduce(fewer, "regression", regressor="spline").errors(against=held_out).motion
    assert lowest_validation(last.best.history) == pytest.approx(error, rel=1e-6)
    assert last.best.errors(against=held_out).reduction < 1e-10


def test_both_regressors_give_the_same_from_their_files(rom, records):
    for model, at in ((rom, {"mu": 0.5}), (records[-1].best, {"delay": 0.3})):
        loaded = model_file.from_bytes(saved := model_file.to_bytes(model))
        assert (loaded.run, loaded.layers(), model_file.to_bytes(loaded)) == (
            model.run,
            model.layers(),
            saved,
        )
        np.testing.assert_array_equal(loaded.solve(**at).states, model.solve(**at).states)


def test_figures_that_need_an_encoder_do_not_apply(rom):
    errors, run, truth = rom.errors(mu=0.51), rom.solve(mu=0.51), WAVE.solve(mu=0.51)
    miss = np.linalg.norm(run.states - truth.states) / np.linalg.norm(truth.states)
    assert errors.reduction == pytest.approx(miss)
    assert (errors.projection, errors.symplectic_defect, run.latent, rom.dim) == (None, None, None, 0)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda rom: rom.solve(mu=0.5, initial_state=np.ones(28)), "initial state"),
        (lambda rom: rom.solve(mu=0.5, controls=np.ones((199, 1))), "force"),
        (lambda rom: rom.solve(mu=0.5, t_end=1.01), "times beyond its data"),
        (lambda rom: rom.errors(mu=0.5, t_end=2), "times beyond its data"),
        (lambda rom: rom.errors(against=WAVE.solve(mu=0.5, controls=np.ones((199, 1)))), "force"),
        (lambda rom: rom.encode(np.ones(28)), "encoder"),
        (lambda rom: rom.decode(np.ones(2)), "latent states"),
        (lambda rom: rom.hamiltonian(np.ones(2), mu=0.5), "Hamiltonian"),
        (lambda rom: sd.adjoint(rom, terminal=lambda x, theta: x[0], mu=0.5), "adjoint"),
        (lambda rom: sd.calibrate(rom, np.ones((200, 1)), [3]), "calibration"),
        (lambda rom: sd.optimal_control(rom, terminal=lambda x, theta: x[0], mu=0.5), "controls"),
    ],
)
def test_what_needs_dynamics_is_refused(rom, ask, cause):
    with pytest.raises(sd.InputError, match=f"no dynamics.*{cause}"):
        ask(rom)


@pytest.mark.parametrize("known", [True, False])
def test_a_truth_must_start_from_the_state_that_its_parameters_give(data, known):
    rom, truth = (
        sd.reduce(data if known else alone(data), "regression", regressor="spline"),
        WAVE.solve(mu=0.51),
    )
    for own in (truth, WAVE.solve(mu=0.51, times=truth.times[100:])):
        assert rom.errors(against=own).reduction < 0.05
    with pytest.raises(sd.InputError, match="another initial state"):
        rom.errors(against=WAVE.solve(mu=0.51, initial_state=truth.states[100]))


def test_snapshots_that_the_parameters_do_not_decide_are_refused():
    with pytest.raises(sd.InputError, match="do not decide the initial state"):
        sd.reduce(sd.Snapshots([circling(1), 2 * circling(1)], TIMES), "regression")
    with pytest.raises(sd.InputError, match="snapshots with controls"):
        sd.reduce(sd.snapshots(WAVE, mu=0.5, controls=np.ones((1, 199, 1))), "regression")


def test_a_sweep_runs_it_once_and_draws_it_level():
    results = sd.sweep(WAVE, ["psd", "regression:regressor=spline"], [4, 6], at={"mu": [0.51]})
    assert [(row["method"], row["dim"]) for row in results.rows] == [
        ("psd", 4),
        ("psd", 6),
        ("regression", None),
    ]
    (panel,) = ErrorFigure.of(results).panels.values()
    marks = [(m.place, m.median) for curve in panel if curve.label != "psd" for m in curve.marks]
    assert marks == [(dim, results.rows[-1]["reduction"]) for dim in (4, 6)]
    assert ErrorFigure.of(sd.sweep(WAVE, "regression:regressor=spline", [4, 6], at={"mu": [0.51]})).ladder
