"""The Legendre transform, exponential families and Lagrangian systems, against closed forms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from scipy.integrate import solve_ivp

import sympdash as sd

POWER = sd.legendre(lambda v, a: abs(v) ** a / a)
GAUSSIAN = sd.ExponentialFamily.gaussian()
BERNOULLI = sd.ExponentialFamily.bernoulli()
POISSON = sd.ExponentialFamily.poisson()


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-10)


@given(st.floats(0.01, 100), st.floats(1.5, 5))
def test_a_power_transforms_into_its_conjugate_power(y, a):
    b = a / (a - 1)
    close([POWER(y, a), POWER.gradient(y, a)], [y**b / b, y ** (b - 1)])


def test_transforming_twice_gives_the_function_back():
    def function(v):
        return jnp.cosh(v).sum() + v[0] * v[1] / 2

    v = np.array([0.7, -1.2])
    close(sd.legendre(sd.legendre(function, start=0), start=0)(v), function(v))


def test_derivatives_follow_from_the_implicit_function():
    """For F = m v²/2, F* = y²/2m."""
    conjugate = sd.legendre(lambda v, mass: mass * v**2 / 2, start=0)
    close(
        jax.jit(jax.hessian(lambda at: conjugate(*at)))(np.array([3.0, 2.0])), [[0.5, -0.75], [-0.75, 1.125]]
    )


def test_a_function_that_is_not_convex_is_refused():
    with pytest.raises(sd.InputError, match="not strictly convex"):
        sd.legendre(lambda v: -(v**2))(1.0)


@given(st.floats(-30, 30), st.floats(0.01, 1000), st.floats(-3, 3), st.floats(0.1, 10))
def test_gaussian(mean, variance, other_mean, other_variance):
    moments, natural = [mean, mean**2 + variance], [mean / variance, -0.5 / variance]
    close(GAUSSIAN.natural(moments), natural)
    close(GAUSSIAN.moments(natural), moments)
    close(GAUSSIAN.covariance(natural)[0], [variance, 2 * mean * variance])
    close(GAUSSIAN.relative_entropy(moments), np.log(2 * np.pi) / 2 - stats.norm(0, variance**0.5).entropy())
    ratio = variance / other_variance
    expected = (ratio + (mean - other_mean) ** 2 / other_variance - 1 - np.log(ratio)) / 2
    close(GAUSSIAN.relative_entropy(moments, [other_mean / other_variance, -0.5 / other_variance]), expected)


@given(st.floats(1e-6, 1 - 1e-6), st.floats(0.01, 0.99))
def test_bernoulli(first, second):
    close(BERNOULLI.natural(first), special.logit(first))
    close(BERNOULLI.covariance(special.logit(first)), first * (1 - first))
    close(BERNOULLI.relative_entropy(first), -stats.bernoulli(first).entropy())
    expected = stats.entropy([first, 1 - first], [second, 1 - second])
    close(BERNOULLI.relative_entropy(first, special.logit(second)), expected)


@given(st.floats(1e-9, 1e9), st.floats(0.01, 100))
def test_poisson(rate, other):
    close(POISSON.natural(rate), np.log(rate))
    close(POISSON.relative_entropy(rate), rate * np.log(rate) - rate)
    close(POISSON.relative_entropy(rate, np.log(other)), special.kl_div(rate, other))


@pytest.mark.parametrize(
    ("family", "moments"),
    [
        *((BERNOULLI, mean) for mean in (0.0, 1.0, 1.5, -0.1)),
        *((POISSON, rate) for rate in (0.0, -1.0)),
        *((GAUSSIAN, pair) for pair in ([2.0, 4.0], [0.0, 0.0], [2.0, 3.0], [0.5, 0.25])),
    ],
)
def test_moments_on_or_beyond_the_boundary_are_refused(family, moments):
    with pytest.raises(sd.InputError, match="boundary"):
        family.natural(moments)


def test_natural_parameters_outside_the_domain_or_of_the_wrong_shape_are_refused():
    with pytest.raises(sd.InputError, match="not finite"):
        GAUSSIAN.moments([0.0, 1.0])
    with pytest.raises(sd.InputError, match=r"shape \(2,\)"):
        GAUSSIAN.natural(1.0)


def test_the_double_pendulum_follows_its_euler_lagrange_equations():
    def rates(t, state):
        (first, second), v = state[:2], state[2:]
        cosine, sine = np.cos(first - second), np.sin(first - second)
        forces = [-(v[1] ** 2) * sine - 2 * 9.81 * np.sin(first), v[0] ** 2 * sine - 9.81 * np.sin(second)]
        return np.r_[v, np.linalg.solve([[2, cosine], [cosine, 1]], forces)]

    pendulum = sd.double_pendulum(t_end=2, steps=2000)
    run = pendulum.solve(angle=0.9)
    exact = solve_ivp(rates, (0, 2), [0.9, 0.9, 0, 0], t_eval=run.times, rtol=1e-10, atol=1e-12).y.T
    np.testing.assert_allclose(run.q, exact[:, :2], atol=1e-4)
    close(pendulum.energy(run.states[0], np.array([0.9])), -3 * 9.81 * np.cos(0.9))


def test_a_relativistic_particle_keeps_its_velocity_below_the_speed_of_light():
    """Under a unit force p grows like t, and q like √(1 + p²)."""
    system = sd.System.from_lagrangian(
        lambda q, v: q[0] - jnp.sqrt(1 - v @ v), ([0.0], [0.6]), t_end=20, steps=2000
    )
    run = system.solve()
    close(run.p[:, 0], 0.75 + run.times)
    np.testing.assert_allclose(run.q[:, 0], np.hypot(1, run.p[:, 0]) - 1.25, atol=1e-5)


@pytest.mark.parametrize(
    ("lagrangian", "message"),
    [
        (lambda q, v: -(v @ v) - q @ q, "not strictly convex in the velocity"),
        (lambda q, v: jnp.sum(v**4 - v**2), "not strictly convex in the velocity"),
        (lambda q, v: v[0] ** 2 + q[0] * v[1], "not strictly convex in the velocity"),
        (lambda q, v: v**2, "returns one number"),
    ],
)
def test_a_lagrangian_without_a_hamiltonian_is_refused(lagrangian, message):
    with pytest.raises(sd.InputError, match=message):
        sd.System.from_lagrangian(lagrangian, ([0.0, 0.0], [2.0, 2.0]), t_end=1, steps=10)
