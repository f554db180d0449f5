"""The adjoint method against reverse-mode differentiation of a plain solver, differences and closed forms."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.flatten_util import ravel_pytree
from jax.tree_util import Partial
from scipy.linalg import expm

import sympdash as sd
from sympdash.engine.adjoint import problem as blocks
from sympdash.engine.adjoint.rule import differentiable_solve
from sympdash.files.shipped import shipped_model


def unrolled(field, x0, times, theta, controls, substeps=1, iterations=30):
    """The midpoint rule with a fixed number of iterations, which JAX differentiates like any other code."""

    def step(x, inputs):
        t, h, u = inputs
        improve = lambda _, following: x + h * field((x + following) / 2, u, theta, t + h / 2)  # noqa: E731
        following = jax.lax.fori_loop(0, iterations, improve, x)
        return following, following

    h = jnp.repeat(jnp.diff(times) / substeps, substeps)
    starts = times[0] + jnp.cumsum(h) - h
    held = None if controls is None else jnp.repeat(controls, substeps, axis=0)
    return jnp.concatenate([x0[None], jax.lax.scan(step, x0, (starts, h, held))[1]]), starts + h / 2, h, held


def running(x, u, theta, t):
    return jnp.cos(t) * x[0] ** 2 + theta["a"] * x[1] * u[0] + u @ u / 2


def terminal(x, theta):
    return theta["b"] * jnp.sin(x).sum()


def snapshot(x, theta, k):
    return 0.01 * (x[1] - jnp.sin(k * theta["a"])) ** 2


COSTS = {"running": running, "terminal": terminal, "snapshot": snapshot}


def plain_cost(field, times, substeps, theta, x0, controls):
    states, middles, h, held = unrolled(field, x0, times, theta, controls, substeps)
    rates = jax.vmap(running, (0, 0, None, 0))((states[1:] + states[:-1]) / 2, held, theta, middles)
    marks = jax.vmap(snapshot, (0, None, 0))(states[::substeps], theta, jnp.arange(len(times)))
    return h @ rates + marks.sum() + terminal(states[-1], theta)


def linear(x, u, theta, t):
    return jnp.array([theta["b"] * x[1], -theta["a"] * x[0] + u[0]])


def nonlinear(x, u, theta, t):
    return jnp.array(
        [x[1] + 0.1 * x[2] ** 2, -theta["a"] * jnp.sin(x[0]) + u[0] * jnp.cos(t), theta["b"] * x[0]]
    )


def damped(x, u, theta, t):
    return jnp.array([x[1], -theta["a"] * jnp.sin(x[0]) - 40 * theta["b"] * x[1] + u[0]])


def flat(tree):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(tree)])


def assert_close(found, expected, tolerance):
    for mine, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert np.abs(mine - theirs).max() <= tolerance * np.abs(theirs).max()


def assert_matches_differences(cost, point, gradient, step=1e-6):
    """Along a random direction in each of the arguments."""
    random = np.random.default_rng(1)
    for index, slope in enumerate(gradient):
        values, rebuild = ravel_pytree(point[index])
        move = step * random.normal(size=len(values))
        up, down = (cost(*point[:index], rebuild(values + s * move), *point[index + 1 :]) for s in (1, -1))
        assert (up - down) / 2 == pytest.approx(flat(slope) @ move, rel=1e-5, abs=0)


def case(field, steps=100, substeps=1):
    random = np.random.default_rng(0)
    times = np.linspace(0, 1, steps + 1) ** 1.2 * 3  # Uneven steps.
    x0 = np.array([1.0, -0.5, 0.3])[: 3 if field is nonlinear else 2]
    point = {"a": 1.3, "b": 0.7}, x0, random.normal(size=(steps, 1))

    def arguments(theta, x0, controls):
        return dict(
            parameters=theta, initial_state=x0, controls=controls, times=times, substeps=substeps, **COSTS
        )

    return point, arguments, partial(plain_cost, field, times, substeps)


def gradient_of(result):
    return result.gradient.parameters, result.gradient.initial_state, result.gradient.controls


@pytest.mark.parametrize(("field", "substeps"), [(linear, 1), (nonlinear, 7), (damped, 7)])
def test_gradients_agree_with_reverse_mode_and_with_differences(field, substeps):
    point, arguments, reference = case(field, substeps=substeps)
    cost, expected = jax.jit(jax.value_and_grad(reference, (0, 1, 2)))(*point)
    for memory in ("checkpoints", "store", "reverse")[: 2 if field is damped else 3]:
        result = sd.adjoint(field, memory=memory, **arguments(*point))
        assert result.cost == pytest.approx(float(cost), rel=1e-11)
        assert_close(gradient_of(result), expected, 1e-8)
        np.testing.assert_allclose(result.costate[0], result.gradient.initial_state)
    assert_matches_differences(
        lambda *at: sd.adjoint(field, **arguments(*at)).cost, point, gradient_of(result)
    )


def test_solving_backward_is_refused_under_strong_damping():
    point, arguments, _ = case(damped, substeps=7)
    with pytest.raises(sd.InputError, match=r'damping.*memory="checkpoints"'):
        sd.adjoint(damped, memory="reverse", **arguments(*point))


def test_the_custom_rule_serves_grad_with_more_blocks_than_checkpoints(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_STEPS", 5)  # 43 blocks, the last one short.
    point, arguments, _ = case(damped, steps=71, substeps=3)
    expected = gradient_of(sd.adjoint(damped, memory="store", **arguments(*point)))
    assert_close(gradient_of(sd.adjoint(damped, **arguments(*point))), expected, 1e-10)
    found = jax.jit(jax.grad(lambda *at: 2 * sd.total_cost(damped, **arguments(*at)), (0, 1, 2)))(*point)
    assert_close(found, jax.tree.map(lambda slope: 2 * slope, expected), 1e-10)


def test_flow_differentiates_closures_and_times_under_vmap():
    def loss(solve, stiffness, t_end):
        field = lambda x, u, theta, t: jnp.array([x[1], -stiffness * jnp.sin(x[0]) + jnp.cos(t)])  # noqa: E731
        return jnp.sum(solve(field, jnp.array([1.0, 0.0]), t_end * jnp.linspace(0, 1, 21)) ** 3)

    def gradient(solve):
        return jax.jit(jax.vmap(jax.grad(partial(loss, solve), (0, 1))))(
            np.array([1.0, 2.0]), np.array([2.0, 1.5])
        )

    found = gradient(lambda field, x0, times: sd.flow(field, initial_state=x0, times=times))
    assert_close(found, gradient(lambda field, x0, times: unrolled(field, x0, times, None, None)[0]), 1e-8)


def test_a_reduced_model_agrees_with_reverse_mode_and_with_differences():
    rom = shipped_model()
    times, costs = rom.times[:21], {"terminal": lambda x, theta: theta["mu"] * jnp.sum(jnp.sin(x[:130]))}

    def reference(mu):
        theta = mu[None]
        path = unrolled(rom.field, rom.start(theta), times, theta, None, iterations=20)[0]
        return costs["terminal"](rom.to_state(path[-1]), {"mu": mu})

    def cost(mu, state=None):
        final = rom.solve(mu=mu, times=times, initial_state=state).states[-1]
        return mu * np.sin(final[:130]).sum()

    result = sd.adjoint(rom, mu=0.51, times=times, **costs)
    assert result.gradient.parameters["mu"] == pytest.approx(
        float(jax.jit(jax.grad(reference))(0.51)), rel=1e-8
    )
    assert_matches_differences(cost, (0.51,), (result.gradient.parameters,))
    state = rom.system.start(np.array([0.51]))
    assert_matches_differences(partial(cost, 0.51), (state,), (result.gradient.initial_state,))
    assert result.costate.shape == result.trajectory.latent.shape == (21, 4)


def wave_costs():
    return {
        "running": lambda x, u, theta, t: theta["mu"] * x[5] ** 2 + u @ u,
        "snapshot": lambda x, theta, k: 0.1 * x[40] * jnp.cos(k),
        "terminal": lambda x, theta: jnp.sum(x**2),
    }


def test_the_sparse_factorisation_gives_the_gradient_that_iteration_does():
    wave = sd.LinearWave(nodes=30, actuators=(8, 20))
    arguments = {"controls": np.random.default_rng(0).normal(size=(199, 2)), "substeps": 2, **wave_costs()}

    def cost(mu, controls):
        return sd.total_cost(wave, mu=mu, **arguments | {"controls": controls})

    expected = jax.jit(jax.grad(cost, (0, 1)))(0.51, arguments["controls"])
    for memory in ("checkpoints", "reverse"):
        gradient = sd.adjoint(wave, mu=0.51, memory=memory, **arguments).gradient
        assert_close((gradient.parameters, gradient.controls), expected, 1e-8)


def test_a_large_stiff_system_needs_no_dense_matrix():
    """Its Jacobian would take 13 GB, and its steps are far too long for fixed-point iteration."""
    wave, node = sd.LinearWave(nodes=20_000), 6000
    result = sd.adjoint(wave, mu=0.51, t_end=0.1, terminal=lambda x, theta: x[node])
    assert_matches_differences(
        lambda mu: wave.solve(mu=mu, t_end=0.1).q[-1, node], (0.51,), (result.gradient.parameters,), step=1e-4
    )


def test_a_stiff_heat_equation_decays_at_the_midpoint_rules_rate():
    size, h = 300, 0.02
    mode = np.sin(np.linspace(0, np.pi, size + 2)[1:-1])
    result = sd.adjoint(
        lambda x, u, theta, t: theta * size**2 * jnp.diff(jnp.pad(x, 1), 2),
        terminal=lambda x, theta: mode @ x / (mode @ mode),
        parameters=1.0,
        initial_state=mode + np.resize([0.1, -0.1], size),
        times=[0, h, 2 * h],
    )
    half = 2 * h * (size * np.sin(np.pi / 2 / (size + 1))) ** 2
    factor = (1 - half) / (1 + half)
    assert result.cost == pytest.approx(factor**2, rel=1e-8)
    assert result.gradient.parameters == pytest.approx(-4 * half * factor / (1 + half) ** 2, rel=1e-8)


def test_an_initial_state_written_in_numpy_still_gives_the_parameter_gradient():
    system = sd.System(
        lambda q, p, k: (p @ p + k * q @ q) / 2,
        lambda k: (np.exp([k]), [0.0]),
        {"k": (1, 2)},
        t_end=1,
        steps=20,
    )
    gradient = sd.adjoint(system, k=1.5, terminal=lambda x, theta: x[0]).gradient
    assert_matches_differences(lambda k: system.solve(k=k).q[-1, 0], (1.5,), (gradient.parameters,))


@given(st.lists(st.floats(-1, 1), min_size=4, max_size=4))
def test_the_costate_of_a_linear_field_is_the_transposed_exponential(entries):
    matrix, times, weights = np.reshape(entries, (2, 2)), np.linspace(0, 1, 201), np.array([1.0, 2.0])
    result = sd.adjoint(
        lambda x, u, theta, t: matrix @ x,
        terminal=lambda x, theta: weights @ x,
        initial_state=[1, 0],
        times=times,
    )
    np.testing.assert_allclose(
        result.costate[::50], [weights @ expm(matrix * (1 - t)) for t in times[::50]], atol=1e-3
    )


def test_a_second_call_compiles_nothing_and_sees_edited_arrays(compilations):
    target = np.zeros(2)

    def call(a):
        miss = lambda x, theta: jnp.sum((x - target) ** 2)  # noqa: E731
        controls, times = np.zeros((9, 1)), np.linspace(0, 1, 10)
        return sd.adjoint(
            linear, terminal=miss, initial_state=[1, 0], times=times, controls=controls, a=a, b=1.0
        )

    call(1.0)
    assert compilations
    compilations.clear()
    target[0] = 5
    result = call(2.0)
    assert result.cost == pytest.approx(np.sum((result.trajectory.states[-1] - target) ** 2))
    assert not compilations


def test_memory_does_not_grow_with_the_steps():
    field, squares = Partial(lambda x, u, rate, t: -rate * jnp.sin(x)), Partial(lambda x, rate: x @ x)

    def temporary_bytes(substeps, memory):
        def cost(rate):
            times, first = np.linspace(0, 1, 11), np.ones(300)
            problem = blocks.CostProblem(field, rate, times, None, substeps, 300, terminal=squares)
            return differentiable_solve(problem, first, states=False, memory=memory, solvers=("fixed-point",))

        return jax.jit(jax.grad(cost)).lower(1.0).compile().memory_analysis().temp_size_in_bytes

    short, long = temporary_bytes(1024, "checkpoints"), temporary_bytes(10_240, "checkpoints")
    assert long <= 1.01 * short
    assert long < 102_400 * 300 * 8 / 20


def test_divergence_is_reported_with_its_step():
    """ẋ = x² from 1 blows up at t = 1."""
    arguments = {"terminal": lambda x, theta: x[0], "initial_state": [1.0], "times": np.linspace(0, 2, 201)}
    with pytest.raises(sd.Diverged) as caught:
        sd.adjoint(lambda x, u, theta, t: x**2, trajectories=False, **arguments)
    assert 95 <= caught.value.step <= 100
    assert np.isfinite(caught.value.trajectory.states).all()
    assert len(caught.value.trajectory) == caught.value.step


def test_a_costate_that_is_not_finite_is_reported_with_its_step():
    def kink(x, theta, k):
        return jnp.sqrt(x[0] ** 2 + (k != 3))

    with pytest.raises(sd.Diverged, match="step 3"):
        sd.adjoint(lambda x, u, theta, t: x, snapshot=kink, initial_state=[0.0], times=np.arange(6) / 10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"terminal": None}, "no cost"),
        ({"terminal": lambda x, theta: x}, "must return one number"),
        ({"terminal": lambda x: x[0]}, r"cannot trace terminal\(x, θ\)"),
        ({"initial_state": [1.0, 2.0, 3.0]}, r"returns shape \(2,\)"),
        ({"initial_state": [np.nan, 0]}, "NaN"),
        ({"times": None}, "Give initial_state and times"),
        ({"controls": np.zeros((2, 1))}, "a row for each step"),
        ({"memory": "none"}, "Unknown memory"),
    ],
)
def test_bad_input_is_named(changes, message):
    good = {
        "terminal": terminal,
        "initial_state": [1, 0],
        "times": [0, 1],
        "controls": [[0.0]],
        "a": 1,
        "b": 1,
    }
    with pytest.raises(sd.InputError, match=message):
        sd.adjoint(linear, **good | changes)
