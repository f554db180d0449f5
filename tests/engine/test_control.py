"""Optimal control against the Riccati equation, and through a reduced model of the wave."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import sympdash as sd

WAVE = sd.LinearWave(actuators=(32, 64, 96))
EXPERIMENT = {"mu": 0.51, "t_end": 2}


@pytest.fixture(scope="module")
def optimum():
    return sd.optimal_control(WAVE, weight=1e-3, **EXPERIMENT)


def test_linear_quadratic_control_converges_at_second_order_to_the_riccati_solution():
    weight, t_end, first = 0.5, 3.0, np.array([0.0, 0.0, 1.0, 3.0])
    energy, forcing = np.diag([0.05, np.pi, 1, 1]), np.eye(4)[:, 2:]
    matrix = np.kron([[0, 1], [-1, 0]], np.eye(2)) @ energy
    accurate = {"rtol": 1e-11, "atol": 1e-12, "dense_output": True, "method": "DOP853"}

    def riccati(t, flat):
        p = flat.reshape(4, 4)
        return (p @ forcing @ forcing.T @ p / weight - matrix.T @ p - p @ matrix - np.eye(4)).ravel()

    gain = solve_ivp(riccati, (t_end, 0), energy.ravel(), **accurate).sol

    def feedback(t, x):
        return -forcing.T @ gain(t).reshape(4, 4) @ x / weight

    path = solve_ivp(lambda t, x: matrix @ x + forcing @ feedback(t, x), (0, t_end), first, **accurate).sol
    errors = []
    for steps in (30, 60, 120):
        times = np.linspace(0, t_end, steps + 1)
        result = sd.optimal_control(
            sd.TwoOscillators(),
            times=times,
            substeps=1,
            weight=weight,
            running=lambda x, u, theta, t: x @ x / 2,
            terminal=lambda x, theta: x @ energy @ x / 2,
            tolerance=1e-7,
        )
        controls = [feedback(t, path(t)) for t in (times[1:] + times[:-1]) / 2]
        costate = [gain(t).reshape(4, 4) @ path(t) for t in times]
        cost = first @ gain(0).reshape(4, 4) @ first / 2
        gaps = result.controls - controls, result.costate - costate, np.array(result.cost - cost)
        errors.append([np.abs(gap).max() for gap in gaps])
    np.testing.assert_allclose(-np.diff(np.log2(errors), axis=0), 2, atol=0.15)
    assert errors[-1][0] < 0.01


def test_the_oscillators_come_to_rest_where_the_control_mirrors_the_costate():
    seen = []
    result = sd.optimal_control(sd.TwoOscillators(dt=0.1), t_end=10, weight=0.01, on_progress=seen.append)
    assert result.converged
    assert result.energy_left < 1e-4
    middle = (result.costate[1:, 2:] + result.costate[:-1, 2:]) / 2
    np.testing.assert_allclose(0.01 * result.controls, -middle, atol=1e-4)
    assert [iterate.cost for iterate in seen] == sorted(result.costs, reverse=True)


def test_bounds_on_a_bare_field_give_the_bang_bang_control():
    result = sd.optimal_control(
        lambda x, u, theta, t: u * jnp.cos(t),
        terminal=lambda x, theta: x[0],
        initial_state=[0.0],
        times=np.linspace(0, np.pi, 41),
        controls=np.zeros((40, 1)),
        bounds=(-1, 1),
        weight=0,
    )
    assert result.converged
    np.testing.assert_allclose(result.controls[:, 0], np.repeat([-1, 1], 20))
    assert result.cost == pytest.approx(-2, rel=1e-3)


def test_the_full_optimum_leaves_three_thousandths_of_the_energy(optimum):
    assert optimum.converged
    assert round(optimum.energy_left, 3) == 0.003


def test_a_reduced_control_costs_within_five_percent_on_the_full_model(optimum):
    data = sd.forced_snapshots(WAVE, amplitude=50, duration=0.1, **EXPERIMENT)
    result = sd.optimal_control(sd.reduce(data, "psd", dim=34), weight=1e-3, **EXPERIMENT)
    final = WAVE.solve(controls=result.controls, **EXPERIMENT).states[-1]
    replayed = WAVE.energy(final, np.array([0.51])) + 1e-3 / 2 * np.sum(result.controls**2) / 199
    assert result.cost == pytest.approx(replayed, rel=1e-10)
    assert optimum.cost < result.cost <= 1.05 * optimum.cost


def test_a_new_weight_and_parameter_compile_nothing(optimum, compilations):
    cheaper = sd.optimal_control(WAVE, weight=1e-4, mu=0.6, t_end=2, max_iterations=3)
    assert (cheaper.converged, cheaper.iterations) == (False, 3)
    assert not compilations


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (sd.LinearWave(), {}, "takes no controls"),
        (WAVE, {"weight": -1.0}, "weight must be between"),
        (WAVE, {"bounds": (1, -1)}, "low ≤ high"),
        (WAVE, {"controls": np.zeros((5, 3))}, r"shape \(199, 3\)"),
    ],
)
def test_bad_input_is_named(model, arguments, message):
    with pytest.raises(sd.InputError, match=message):
        sd.optimal_control(model, mu=0.51, **arguments)
