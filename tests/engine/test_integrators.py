"""The integrators against closed forms, orders of convergence and invariants."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import ellipj

import sympdash as sd
from sympdash.engine.geometry.symplectic import j_times, symplectic_residual
from sympdash.engine.integrators.integrate import first_failure, integrate
from sympdash.engine.integrators.steppers import Factorised, Solves
from sympdash.engine.integrators.steppers.dense import dense_midpoint
from sympdash.engine.systems.parts import neighbours

STEPS = (50, 100, 200, 400)


def order(errors):
    return -np.polyfit(np.log(STEPS), np.log(errors), 1)[0]


def cayley_states(matrix, x0, h, steps, pushes=0):
    """The midpoint rule for ẋ = Ax + b, by a dense solve at every step."""
    identity, states = np.eye(len(x0)), [x0]
    for push in np.broadcast_to(pushes, (steps, len(x0))):
        right = (identity + h / 2 * matrix) @ states[-1] + h * push
        states.append(np.linalg.solve(identity - h / 2 * matrix, right))
    return np.array(states)


@pytest.mark.parametrize("integrator", ["midpoint", "verlet"])
def test_second_order_in_phase_and_energy_on_the_pendulum(pendulum, integrator):
    modulus, phase_errors, energy_errors = np.sin(0.5), [], []
    for steps in STEPS:
        system = sd.System(
            pendulum.hamiltonian,
            pendulum.initial_state,
            pendulum.parameters,
            t_end=5,
            steps=steps,
            separable=True,
        )
        run = system.solve(g=1.0, integrator=integrator)
        _, cn, dn, _ = ellipj(run.times, modulus**2)
        phase_errors.append(np.abs(run.q[:, 0] - 2 * np.arcsin(modulus * cn / dn)).max())
        energy_errors.append(np.ptp(run.p**2 / 2 + 1 - np.cos(run.q)))
    assert order(phase_errors) == pytest.approx(2, abs=0.02)
    assert order(energy_errors) == pytest.approx(2, abs=0.02)


def test_midpoint_turns_an_oscillator_by_the_known_angle():
    run = sd.TwoOscillators().solve()
    frequencies = np.sqrt([0.05, np.pi])
    angles = np.arange(10_001)[:, None] * 2 * np.arctan(frequencies * 0.01)
    np.testing.assert_allclose(run.q, np.sin(angles) * [1, 3] / frequencies, atol=1e-10)
    np.testing.assert_allclose(run.p, np.cos(angles) * [1, 3], atol=1e-10)


@pytest.mark.parametrize("solver", ["fixed-point", "broyden", "newton", "krylov", "verlet"])
def test_each_step_is_a_symplectic_map(pendulum, solver):
    def flow(x):
        return integrate(pendulum.field, x, np.linspace(0, 1, 6), np.array([1.5]), None, 1, solver)[-1]

    x, shifts = np.array([0.8, 0.3]), 1e-5 * np.eye(2)
    jacobian = np.array([flow(x + shift) - flow(x - shift) for shift in shifts]).T / 2e-5
    assert np.abs(symplectic_residual(jacobian)).max() < 1e-7


@given(st.integers(0, 10**6), st.sampled_from(["tridiagonal", "mechanical", "coupled"]), st.integers(1, 3))
def test_sparse_and_dense_linear_steps_equal_a_plain_solve(seed, structure, substeps):
    random, n = np.random.default_rng(seed), 6
    root = random.normal(size=(2 * n, 2 * n))
    hessian = root @ root.T
    if structure != "coupled":
        stiffness = hessian[:n, :n] * (neighbours(n, False).toarray() if structure == "tridiagonal" else 1)
        hessian = sparse.block_diag([stiffness, np.diag(random.uniform(0.5, 2, n))]).toarray()
    x0, pushes = random.normal(size=2 * n), random.normal(size=(5, 2 * n))
    states = np.empty((2, 6, 2 * n))
    states[:, 0] = x0
    system = sd.System(
        lambda q, p, c: c * jnp.r_[q, p] @ hessian @ jnp.r_[q, p] / 2,
        (x0[:n], x0[n:]),
        {"c": (1, 2)},
        t_end=0.5,
        steps=5,
        substeps=substeps,
        quadratic=[(lambda c: c, hessian)],
        forcing=np.eye(2 * n),
    )
    Factorised().advance(
        system, Solves(states, system.times, 0.1, np.array([[1.0], [2.0]]), np.array([pushes] * 2))
    )
    for factor, found in zip((1, 2), states, strict=True):
        matrix = j_times(factor * hessian)
        expected = cayley_states(matrix, x0, 0.1 / substeps, 5 * substeps, pushes.repeat(substeps, axis=0))
        np.testing.assert_allclose(found, expected[::substeps], atol=1e-11)
        np.testing.assert_allclose(dense_midpoint(matrix, x0, 0.1, 5, substeps, pushes), found, atol=1e-11)
    unforced = cayley_states(matrix, x0, 0.1 / substeps, 11 * substeps)[::substeps]
    np.testing.assert_allclose(dense_midpoint(matrix, x0, 0.1, 11, substeps, None), unforced, atol=1e-11)


@pytest.mark.parametrize(("nodes", "declared"), [(8, False), (40, False), (40, True), (150, False)])
def test_a_stiff_nonlinear_chain_satisfies_the_midpoint_equation(nodes, declared):
    def hamiltonian(q, p):
        return p @ p / 2 + 1e5 * jnp.sum(jnp.diff(q) ** 2) / 2 + jnp.sum(q**4)

    pattern = sparse.block_diag([neighbours(nodes, False), sparse.eye_array(nodes)]) if declared else None
    start = np.cos(np.linspace(0, 3, nodes)), np.zeros(nodes)
    states = sd.System(hamiltonian, start, t_end=0.5, steps=10, sparsity=pattern).solve().states
    q, p = np.split((states[1:] + states[:-1]) / 2, 2, axis=1)
    force = 1e5 * np.diff(np.pad(np.diff(q), ((0, 0), (1, 1)))) - 4 * q**3
    np.testing.assert_allclose(np.diff(states, axis=0) / 0.05, np.hstack([p, force]), atol=1e-6)


def test_a_small_motion_around_a_large_offset_converges():
    system = sd.System(lambda q, p: (p @ p + (q - 1e6) @ (q - 1e6)) / 2, ([1e6 + 1], [0]), t_end=2, steps=200)
    angles = np.arange(201) * 2 * np.arctan(0.005)
    np.testing.assert_allclose(system.solve().q[:, 0] - 1e6, np.cos(angles), atol=1e-7)


def test_a_blow_up_is_reported_with_its_step_and_the_states_before_it():
    # q̈ = 2q³ from q = q̇ = 1 has the solution 1 / (1 − t).
    system = sd.System(lambda q, p: jnp.sum(p**2 - q**4) / 2, ([1.0], [1.0]), t_end=2, steps=200)
    with pytest.raises(sd.Diverged, match=r"diverged at step \d+") as caught:
        system.solve()
    step, reached = caught.value.step, caught.value.trajectory
    assert 95 <= step <= 101
    assert len(reached.times) == len(reached.states) == step
    np.testing.assert_allclose(reached.q[:50, 0], 1 / (1 - reached.times[:50]), rtol=1e-3)


def test_verlet_past_its_stability_limit_diverges():
    with pytest.raises(sd.Diverged) as caught:
        sd.LinearWave(nodes=2000).solve(mu=0.6, integrator="verlet")
    assert np.isfinite(caught.value.trajectory.states).all()


def test_a_linear_overflow_is_found_at_the_step_where_the_state_overflows():
    growth = (1 + 0.45) / (1 - 0.45)
    states = dense_midpoint(np.diag([0.9, -0.9]), np.array([1e-100, 1.0]), 1.0, 2000, 1, None)
    assert first_failure(states) == np.ceil((np.log(np.finfo(float).max) + np.log(1e100)) / np.log(growth))


def test_diverged_survives_a_trip_between_processes():
    error = pickle.loads(pickle.dumps(sd.Diverged(7, 0.5, None)))
    assert (error.step, str(error)) == (7, "The solve diverged at step 7 (t = 0.5).")


def test_verlet_refuses_what_is_not_separable():
    with pytest.raises(ValueError, match="separable"):
        sd.Schroedinger(nodes=16).solve(mu=1.0, integrator="verlet")


def test_a_new_parameter_value_compiles_nothing(pendulum):
    pendulum.solve(g=1.0)
    with jax.no_tracing():
        assert pendulum.solve(g=1.7).q.min() == pytest.approx(-1, abs=0.01)
