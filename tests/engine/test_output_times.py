"""Times are output times: between them every model keeps its own step."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.dynamics import model

WAVE = sd.LinearWave(nodes=32, actuators=(5,))
PENDULUM = sd.System(
    lambda q, p, g: p @ p / 2 - g * jnp.cos(q).sum(),
    ([1.0], [0.0]),
    {"g": (1.0, 2.0)},
    t_end=4.0,
    steps=40,
    substeps=2,
    separable=True,
    forcing=[[0.0], [1.0]],
)


@given(st.sets(st.integers(1, 199), min_size=1, max_size=6))
def test_some_of_the_models_times_give_those_states_of_its_solution(chosen):
    rows = [0, *sorted(chosen)]
    whole = WAVE.solve(mu=0.51)
    np.testing.assert_allclose(
        WAVE.solve(mu=0.51, times=whole.times[rows]).states, whole.states[rows], atol=1e-9
    )


def test_any_times_follow_the_closed_form():
    times = np.array([0, 0.013, 7.77, 31.4])
    w = np.sqrt([0.05, np.pi])
    exact = np.array([1, 3]) / w * np.sin(np.outer(times, w))
    np.testing.assert_allclose(sd.TwoOscillators().solve(times=times).q, exact, atol=0.01)


@pytest.mark.parametrize("integrator", ["midpoint", "verlet"])
def test_a_control_holds_for_its_whole_interval_and_long_solves_go_in_parts(monkeypatch, integrator):
    monkeypatch.setattr(model, "PASSING_NUMBERS", 1)
    controls = np.array([[0.3], [-0.2]])
    whole = PENDULUM.solve(g=1.5, controls=controls.repeat([7, 33], axis=0), integrator=integrator)
    few = PENDULUM.solve(g=1.5, times=[0, 0.7, 4], controls=controls, integrator=integrator)
    np.testing.assert_allclose(few.states, whole.states[[0, 7, 40]], atol=1e-9)


def test_the_models_own_initial_state_belongs_to_its_own_start():
    whole = PENDULUM.solve(g=1.5)
    np.testing.assert_allclose(PENDULUM.solve(g=1.5, times=[2, 4]).states, whole.states[[20, 40]], atol=1e-9)
    given_state = PENDULUM.solve(g=1.5, times=[2, 4], initial_state=[1, 0])
    np.testing.assert_allclose(given_state.states, whole.states[[0, 20]], atol=1e-9)
    with pytest.raises(sd.InputError, match="before the model's start"):
        PENDULUM.solve(g=1.5, times=[-1, 1])
    with pytest.raises(sd.InputError, match="after the model's start"):
        sd.flow(PENDULUM, g=1.5, times=[2, 4])
    with pytest.raises(sd.InputError, match="limit"):
        PENDULUM.solve(g=1.5, times=[0, 1e12])


@pytest.mark.parametrize(("system", "name", "value"), [(PENDULUM, "g", 1.5), (WAVE, "mu", 0.5)])
def test_the_adjoint_keeps_the_models_step_too(system, name, value):
    rows, controls = np.array([0, 3, 4, system.steps]), np.array([[0.3], [-0.2], [0.1]])
    problem = {"terminal": lambda x, theta: x @ x, "running": lambda x, u, theta, t: t * u @ u, name: value}
    few = sd.adjoint(system, times=system.times[rows], controls=controls, **problem)
    whole = sd.adjoint(system, controls=controls.repeat(np.diff(rows), axis=0), **problem)
    assert few.cost == pytest.approx(whole.cost, rel=1e-9)
    assert few.gradient.parameters[name] == pytest.approx(whole.gradient.parameters[name], rel=1e-7)
    np.testing.assert_allclose(
        few.gradient.controls, np.add.reduceat(whole.gradient.controls, rows[:-1]), 1e-7
    )
    np.testing.assert_allclose(few.costate, whole.costate[rows], atol=1e-7)


def test_traced_times_keep_the_step_or_give_no_number():
    def last(times):
        return sd.flow(PENDULUM, g=1.5, times=times)[-1, 0]

    ends, whole = jnp.array([0.0, 4.0]), PENDULUM.solve(g=1.5)
    position, slopes = jax.value_and_grad(last)(ends)
    assert position == pytest.approx(whole.q[-1, 0], abs=1e-9)
    assert slopes[1] == pytest.approx(whole.p[-1, 0], rel=0.01)
    assert np.isnan(jax.jit(last)(ends))


@pytest.mark.parametrize("rows", [slice(None, None, 10), [0, 1, 5, 30, 31, 90, 140, 199]])
def test_thinned_snapshots_give_a_model_that_steps_as_the_system_does(rows):
    data = sd.snapshots(WAVE)
    thinned = sd.Snapshots(data.states[:, rows], data.times[rows], data.parameters, WAVE)
    rom, truth = sd.reduce(thinned, "psd", 60), WAVE.solve(mu=0.51)
    covered = truth.times <= rom.t_end
    solution = rom.solve(mu=0.51, times=truth.times[covered]).states
    error = np.linalg.norm(solution - truth.states[covered]) / np.linalg.norm(truth.states[covered])
    assert error < 0.1
    assert rom.errors(mu=0.51).reduction == pytest.approx(error, rel=1e-6)
    np.testing.assert_allclose(rom.solve(mu=0.51).states, solution[rows], atol=1e-9)


def test_a_network_is_trained_on_the_systems_steps_between_thinned_snapshots():
    data = sd.snapshots(PENDULUM, count=6)
    thinned = sd.reduce(data.select(times=slice(None, None, 10)), "psd", 2, hamiltonian="learned")
    assert thinned.errors(g=1.45).motion < 0.02


def test_a_model_of_later_snapshots_starts_from_them():
    rom = sd.reduce(sd.snapshots(PENDULUM).select(times=slice(15, None)), "psd", 2)
    np.testing.assert_allclose(rom.solve(g=1.45).states, PENDULUM.solve(g=1.45).states[15:], atol=1e-4)
    assert rom.errors(g=1.45).reduction < 1e-8
