"""The built-in systems against the motions that they are known to have."""

import jax
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.dynamics import declarations
from sympdash.engine.integrators.integrate import integrate
from sympdash.engine.systems import build_system


@pytest.mark.parametrize("name", sd.SYSTEMS)
def test_declared_structure_agrees_with_the_hamiltonian(name):
    system = build_system(name, {} if name == "oscillators" else {"nodes": 12})
    declarations.verify(system)
    np.testing.assert_allclose(jax.jit(system.start)(system.centre), system.start(system.centre), atol=1e-13)


def spline(s):
    return np.where(s <= 1, 1 - 1.5 * s**2 + 0.75 * s**3, np.where(s <= 2, (2 - s) ** 3 / 4, 0))


def test_the_wave_travels_at_its_speed():
    wave = sd.LinearWave(nodes=2000)
    run = wave.solve(mu=0.51, times=np.linspace(0, 1, 2001))
    assert run.states.shape == (2001, 4004)
    expected = spline(20 * 0.51 * np.abs(wave.grid[0] - 0.51 * run.times[:, None] + 0.255))
    np.testing.assert_allclose(run.q[0], expected[0], atol=1e-14)
    np.testing.assert_allclose(run.q, expected, atol=2e-4)


def test_the_banded_wave_equals_the_general_integrator_and_keeps_its_energy():
    wave = sd.LinearWave(actuators=(32, 64))
    controls = np.random.default_rng(0).normal(size=(199, 2))
    theta = wave.theta(mu=0.55)
    general = integrate(wave.field, wave.start(theta), wave.times, theta, controls, 1, "fixed-point")
    np.testing.assert_allclose(wave.solve(mu=0.55, controls=controls).states, general, atol=1e-10)
    energy = wave.energy(wave.solve(mu=0.55).states, theta)
    assert np.ptp(energy) < 1e-12 * energy[0]


@pytest.mark.parametrize(("ends", "sign"), [("free", 1), ("fixed", -1)])
def test_a_pulse_reflects_upright_from_a_free_end_and_inverted_from_a_fixed_one(ends, sign):
    run = sd.LinearWave(ends=ends).solve(mu=0.5, t_end=2.0)
    assert len(run.times) == 399
    assert (sign * run.q[-1]).max() == pytest.approx(1, abs=0.02)
    assert run.q[:, [0, -1]].any() == (ends == "free")


def test_the_kink_moves_at_its_speed():
    system = sd.SineGordon()
    run = system.solve(mu=0.4)
    assert np.interp(np.pi, run.q[-1, 50:200], system.grid[0][50:200]) == pytest.approx(
        -10 + 0.4 * 30, abs=0.05
    )


def test_the_soliton_moves_at_its_speed_and_keeps_its_mass():
    system = sd.Schroedinger()
    run = system.solve(mu=1.0)
    density = run.q**2 + run.p**2
    assert np.ptp(density.sum(axis=1)) < 1e-9
    assert abs(density[-1] @ system.grid[0] / density[-1].sum() + 8) == pytest.approx(10, rel=0.01)


def test_a_mode_of_the_membrane_has_its_discrete_frequency():
    membrane, mu = sd.Membrane(nodes=20), 0.5
    y, x = (axis + 0.5 for axis in membrane.grid)
    mode = np.outer(np.sin(np.pi * y), np.sin(2 * np.pi * x)).ravel()
    frequency = 2 * mu * 21 * np.hypot(np.sin(np.pi / 42), np.sin(2 * np.pi / 42))
    angles = np.arange(200) * 2 * np.arctan(frequency / 398)
    run = membrane.solve(mu=mu, initial_state=(mode, 0 * mode))
    np.testing.assert_allclose(run.q, np.outer(np.cos(angles), mode), atol=1e-11)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"mu": np.nan}, "mu holds NaN"),
        ({}, "Give a value for mu"),
        ({"mu": 0.5, "nu": 1}, "Unknown parameter 'nu'"),
        ({"mu": [0.5, 0.6]}, "one number"),
        ({"mu": "fast"}, "real numbers"),
        ({"mu": 0.5, "t_end": -1}, "later than the start"),
        ({"mu": 0.5, "t_end": 1e9}, "limit"),
        ({"mu": 0.5, "t_end": 4e4}, "limit"),
        ({"mu": 0.5, "times": [0, 1, 1]}, "must increase"),
        ({"mu": 0.5, "initial_state": np.zeros(7)}, "260 entries"),
        ({"mu": 0.5, "controls": np.zeros((199, 1))}, "no controls"),
        ({"mu": 0.5, "integrator": "euler"}, "midpoint, verlet"),
    ],
)
def test_bad_input_to_solve_names_its_cause(keywords, message):
    with pytest.raises(sd.InputError, match=message):
        sd.LinearWave().solve(**keywords)


@pytest.mark.parametrize(
    "settings",
    [{"nodes": 0}, {"nodes": 1.5}, {"nodes": 10**9}, {"ends": "open"}, {"size": 3}, {"actuators": [130]}],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(sd.InputError, match=next(iter(settings))):
        sd.LinearWave(**settings)


def test_the_sharp_pulse_crosses_the_interval_unchanged():
    system = sd.SharpWave()
    run = system.solve(mu=0.625)
    travelled = system.grid[0] + 0.5 - 0.625 * run.times[:, None]
    np.testing.assert_allclose(run.q, spline(np.abs(20 * travelled / 0.625 - 2)), atol=3e-3)


def test_the_kinks_collide_as_in_the_closed_form():
    system, speed = sd.KinkCollision(nodes=512), 0.5
    run, width = system.solve(mu=speed), np.sqrt(1 - speed**2)
    meeting = (7 + width * np.log(speed)) / speed
    ratio = np.sinh(speed * (meeting - run.times[:, None]) / width) / speed / np.cosh(system.grid[0] / width)
    assert np.linalg.norm(run.q - 4 * np.arctan(ratio)) < 0.005 * np.linalg.norm(run.q)


def test_a_low_hump_of_water_splits_as_dalembert_says():
    system = sd.ShallowWater()
    run, x = system.solve(alpha=1e-4, beta=0.2, t_end=3.0), system.grid[0]
    halves = sum(np.exp(-0.2 * (x + sign * 3) ** 2) for sign in (1, -1)) / 2
    np.testing.assert_allclose((run.q[-1] - 1) / 1e-4, halves, atol=2e-3)
    assert np.ptp(run.q.sum(axis=1)) < 1e-10
