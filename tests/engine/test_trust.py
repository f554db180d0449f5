"""Figures that cannot flatter, and runs and data that are not passed off as good."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import sympdash as sd
from sympdash.engine.data.references import References

X = np.linspace(0, 1, 24)


def string(mass=1.0, depth=0.0, pull=0.0, **more):
    """A string about the height `depth`. With `pull` its momenta drift uniformly, as a potential does in water."""

    def hamiltonian(q, p, a):
        slopes = 23 * jnp.diff(q)
        return jnp.sum(jnp.diff(p) ** 2 if pull else p**2) / (2 * mass) + slopes @ slopes / 2 + pull * q.sum()

    def start(a):
        return depth + a * np.exp(-30 * (X - 0.4) ** 2), 0 * X

    return sd.System(hamiltonian, start, {"a": (0.0, 1.0)}, t_end=2.0, steps=100, **more)


STRING = string(mass=2.0, forcing=np.eye(48)[:, [30]])
DATA = sd.snapshots(STRING, count=6)


@given(st.integers(0, 2**32 - 1), st.floats(0, 1e4))
def test_motion_is_relative_to_the_oscillation_whatever_the_offsets_and_drifts(seed, size):
    times = np.linspace(-np.pi, np.pi, 2001)
    offsets, drifts = size * np.random.default_rng(seed).normal(size=(2, 2))
    states = np.outer(np.cos(times), [1, 10]) + offsets + np.outer(times, drifts)
    motion = References.of(times, states, np.ones(2)).motion(np.array([0.1, 0.5]) ** 2)
    assert motion == pytest.approx(0.1 * 2**0.5, rel=1e-3)


def test_motion_shows_what_an_offset_and_a_drift_hide_and_chooses_the_checkpoint():
    system = string(depth=50.0, pull=30.0)
    data = sd.snapshots(system, a=np.linspace(0.5, 1, 6))
    rom = sd.reduce(data, "sae", 4, steps=100)
    found = rom.errors(against=data.split()[1])
    assert found.motion > 20 * found.reduction
    assert found.motion_differs
    assert min(c.validation for c in rom.history) == pytest.approx(found.motion, rel=1e-5)
    assert not sd.reduce(sd.LinearWave(), "psd", 30).errors(mu=0.51).motion_differs


def test_a_trajectory_at_rest_has_finite_figures():
    rom = sd.reduce(DATA, "sae", 4, steps=100)
    figures = [value for value in rom.errors(a=0.0).as_dict().values() if value is not None]
    assert len(figures) >= 8
    assert max(figures) < 1
    assert sd.reduce(DATA, "psd", 4).errors(a=0.0).motion == 0


def test_errors_take_controls_and_report_no_drift_under_them():
    rom, controls = sd.reduce(DATA, "psd", 16), np.sin(np.arange(100.0) / 9)[:, None]
    found = rom.errors(a=0.7, controls=controls)
    assert found == rom.compare(STRING.solve(a=0.7, controls=controls)).errors
    assert found.energy_drift is None
    assert rom.errors(a=0.7, controls=0 * controls).energy_drift < 1e-9


def test_constant_snapshots_are_refused_for_what_they_are():
    with pytest.raises(sd.InputError, match="never change"):
        sd.reduce(sd.Snapshots(np.tile(DATA.states[-1, 9], (20, 1)), np.arange(20)), "psd", 2)


@pytest.mark.parametrize("checkpoint", ["best", "last"])
def test_a_run_with_no_model_that_solves_is_an_error(monkeypatch, checkpoint):
    monkeypatch.setattr(
        sd.ReducedModel, "evolve", lambda self, x0, times, *_: np.full((len(times), 4), np.nan)
    )
    records = []
    with pytest.raises(sd.TrainingDiverged, match="no model that solves") as caught:
        sd.reduce(DATA, "sae", 4, steps=100, checkpoint=checkpoint, on_progress=records.append)
    assert caught.value.step == 100
    assert not any(record.done for record in records)


def test_a_state_that_the_model_cannot_represent_is_measured_and_warned_of():
    rom, odd = sd.reduce(DATA, "psd", 16), np.r_[np.sin(40 * X), 0 * X]
    with pytest.warns(sd.PoorStart, match="relative error"):
        run = rom.solve(a=0.7, initial_state=odd)
    assert run.initial_error == pytest.approx(np.linalg.norm(run.states[0] - odd) / np.linalg.norm(odd))
    with pytest.warns(sd.PoorStart):
        sd.flow(rom, a=0.7, initial_state=odd)
    with warnings.catch_warnings(action="error"):
        assert 0 < rom.solve(a=0.7).initial_error < 0.02
        assert rom.solve(a=0.7, initial_state=DATA.states[-1, 9]).initial_error < 0.02
    assert STRING.solve(a=0.7).initial_error is None


def test_flow_is_jitted_from_a_constant_start():
    rom = sd.reduce(DATA, "sae", 4, steps=100)
    states = jax.jit(lambda scale: scale * sd.flow(rom, a=0.7))(1.0)
    np.testing.assert_allclose(states, rom.solve(a=0.7).states, atol=1e-7)


def solved_by_scipy(system, damping=0.0):
    @jax.jit
    def field(t, x, theta):
        return system.field(x, None, theta, t) - damping * x.at[:24].set(0)

    theta = [1.0]
    span, x0 = (0, system.t_end), system.start(np.array(theta))
    states = solve_ivp(
        field, span, x0, t_eval=system.times, args=(np.array(theta),), rtol=1e-9, atol=1e-9
    ).y.T
    return states, system.times, {"a": theta}, system


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda q, p: [q, p / 2], "velocities"),
        (lambda q, p: [p, q], "swapped"),
        (lambda q, p: [q, -p], "opposite sign"),
        (lambda q, p: [np.stack([q, p], -1).reshape(6, 101, 48)], "alternate"),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.003])
def test_snapshots_that_do_not_solve_their_system_are_refused_with_the_cause(change, cause, noise):
    states = np.concatenate(change(*np.split(DATA.states, 2, axis=-1)), axis=-1)
    states = states * (1 + noise * np.random.default_rng(0).normal(size=states.shape))
    with pytest.raises(sd.InputError, match=cause):
        sd.Snapshots(states, DATA.times, DATA.parameters, STRING)


def test_damping_and_another_unit_of_time_are_refused():
    with pytest.raises(sd.InputError, match="damped"):
        sd.Snapshots(*solved_by_scipy(STRING, damping=0.5))
    with pytest.raises(sd.InputError, match="units of time"):
        sd.Snapshots(DATA.states, 1.3 * DATA.times, DATA.parameters, STRING)


@pytest.mark.parametrize("system", [STRING, sd.double_pendulum(), sd.LinearWave(nodes=64)])
@pytest.mark.parametrize("every", [1, 10])
def test_noisy_snapshots_pass(system, every):
    data = sd.snapshots(system, count=3).select(times=slice(None, None, every))
    for seed, level in enumerate([data.states.std(), np.abs(data.states).max(), data.states]):
        noisy = data.states + 0.01 * level * np.random.default_rng(seed).normal(size=data.states.shape)
        assert sd.Snapshots(noisy, data.times, data.parameters, system).system is system


def test_snapshots_from_another_integrator_pass():
    assert sd.Snapshots(*solved_by_scipy(STRING)).system is STRING


@pytest.mark.parametrize("name", ["weight", "substeps", "memory", "noise", "amplitude", "parameters"])
def test_a_parameter_is_never_taken_for_a_keyword(name):
    system = sd.System(
        lambda q, p, **named: (p @ p + named[name] * q @ q) / 2,
        ([1.0], [0.0]),
        {name: (1.0, 3.0)},
        t_end=1.0,
        steps=10,
        forcing=[[0.0], [1.0]],
    )
    truth = system.solve(**{name: 2.0})
    calls = {
        "weight": lambda **given: sd.optimal_control(system, max_iterations=1, **given).replay.parameters,
        "noise": lambda **given: sd.calibrate(system, truth.q, [0], **given),
        "amplitude": lambda **given: (
            sd.forced_snapshots(system, duration=1, **{"amplitude": 1} | given).parameters
        ),
    }
    call = calls.get(
        name, lambda **given: sd.adjoint(system, terminal=lambda x, _: x[0], **given).trajectory.parameters
    )
    with pytest.raises(sd.InputError, match=f"{name} is both a parameter"):
        call(**{name: 2})
    if name == "noise":
        assert call(noise=0.01, parameters={}).parameters["noise"] == pytest.approx(2, abs=1e-4)
    else:
        assert np.all(call(parameters={name: 2.0})[name] == 2)
