"""Declaring a system of one's own, sampling it, and telling it from another."""

import math

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.dynamics.fingerprint import fingerprint


def spring(q, p, k):
    return (p @ p + k * q @ q) / 2


def declare(**changes):
    usual = {
        "hamiltonian": spring,
        "initial_state": lambda k: (np.array([1.0, 0.5, 0.0]), np.zeros(3)),
        "parameters": {"k": (0.5, 2.0)},
        "t_end": 1.0,
        "steps": 10,
    }
    return sd.System(**usual | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hamiltonian": lambda q, p, k: p**2 + q**2}, r"shape \(3,\).*jnp.sum"),
        ({"hamiltonian": lambda q, p, k: jnp.log(-1 - q @ q)}, "returns nan"),
        ({"hamiltonian": lambda q, p, k: jnp.linalg.norm(p)}, "gradient.*jnp.sqrt"),
        ({"hamiltonian": lambda q, p, k: np.cos(q).sum()}, "jax.numpy in place of numpy"),
        ({"hamiltonian": lambda q, p, k: math.cos(q[0])}, "jax.numpy in place of numpy"),
        ({"hamiltonian": lambda q, p, k: p @ p if q[0] > 0 else q @ q}, "jnp.where"),
        ({"hamiltonian": lambda q, p, k: None}, "one number"),
        ({"hamiltonian": lambda q, p, k: (q + 1j * p).sum()}, "complex"),
        ({"hamiltonian": lambda q, p: p @ p}, r"function of \(q, p, k\)"),
        ({"initial_state": lambda: ([1.0], [0.0])}, r"function of \(k\)"),
        ({"initial_state": np.zeros(6)}, r"pair \(q0, p0\)"),
        ({"initial_state": (np.zeros(3), np.zeros(2))}, "one length"),
        ({"initial_state": ([np.nan], [0])}, "NaN"),
        ({"parameters": {"k": (2, 1)}}, "low ≤ high"),
        ({"parameters": {"k": 1.0}}, r"\(low, high\)"),
        ({"parameters": {"t_end": (0, 1)}}, "collides"),
        ({"parameters": {"two words": (0, 1)}}, "valid Python name"),
        ({"t_end": 0}, "positive"),
        ({"steps": 0}, "steps"),
        ({"hamiltonian": lambda q, p, k: (q @ p) ** 2, "separable": True}, "not separable"),
        ({"quadratic": [(1.0, np.eye(6))]}, "does not agree"),
        ({"quadratic": [(1.0, np.eye(3))]}, "6 × 6"),
        ({"hamiltonian": lambda q, p, k: p @ p + q[0] * q[2], "sparsity": np.eye(6)}, "leaves out"),
        ({"forcing": np.ones(6)}, "6 rows"),
        ({"grid": (np.arange(4),)}, "3 nodes"),
    ],
)
def test_a_faulty_declaration_says_what_to_change(changes, message):
    with pytest.raises(sd.InputError, match=message):
        declare(**changes)


def test_declaring_structure_does_not_change_the_solution():
    terms = [(lambda k: k, np.diag([1, 1, 1, 0, 0, 0])), (1, np.diag([0, 0, 0, 1, 1, 1]))]
    structured = declare(quadratic=terms, separable=True, sparsity=np.eye(6))
    np.testing.assert_allclose(structured.solve(k=1.3).states, declare().solve(k=1.3).states, atol=1e-13)


@pytest.fixture(scope="module")
def three_parameters():
    ranges = {"a": (0.1, 0.7), "b": (-3.0, 5.0), "c": (2.0, 2.0)}
    return sd.System(lambda q, p, a, b, c: p @ p + a * q @ q, ([1.0], [0.0]), ranges, t_end=1, steps=2)


@given(st.integers(2, 200))
def test_sampling_fills_a_users_ranges_and_never_leaves_them(three_parameters, count):
    thetas = Sampling(count=count).thetas(three_parameters)
    assert len(np.unique(thetas, axis=0)) == count
    assert thetas.min(axis=0).tolist() == [0.1, -3, 2]
    assert thetas.max(axis=0).tolist() == [0.7, 5, 2]


def test_a_margin_is_sampled_only_where_it_is_allowed():
    assert Sampling().thetas(declare())[[0, -1], 0].tolist() == [0.5, 2.0]
    np.testing.assert_allclose(Sampling().thetas(declare(margin=0.2))[[0, -1], 0], [0.2, 2.3])


def test_the_fingerprint_follows_constants_and_not_the_object():
    def with_constants(last, height=1.0):
        stiffness = np.r_[np.ones(4999), last]
        return declare(
            hamiltonian=lambda q, p, k: p @ p + k * stiffness @ q**2,
            initial_state=lambda k: (np.full(5000, height * math.sin(k)), np.zeros(5000)),
        )

    first = fingerprint(with_constants(1.0))
    assert fingerprint(with_constants(1.0)) == first
    assert fingerprint(with_constants(1.0 + 1e-12)) != first
    assert fingerprint(with_constants(1.0, height=2.0)) != first
