"""Riemannian gradients against their metrics, and the manifold optimisers against the SVD."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

import sympdash as sd
from sympdash.engine.geometry import stiefel
from sympdash.engine.geometry.symplectic import (
    j_times,
    symplectic_descent,
    symplectic_gradient,
    symplectic_residual,
)
from sympdash.engine.reduction.bases.optimized import misfit
from sympdash.engine.training.manifold import on_stiefel

randoms = st.integers(0, 10**6).map(np.random.default_rng)
retract = jax.jit(stiefel.retract, static_argnums=2)


def off_manifold(point):
    return np.linalg.norm(point.T @ point - np.eye(point.shape[1]))


def hamiltonian_matrix(random, size):
    root = random.normal(size=(size, size)) / 4
    return j_times(root + root.T)


@given(randoms)
def test_gradient_30_represents_the_derivative_in_metric_44(random):
    point, euclidean = np.linalg.qr(random.normal(size=(7, 3)))[0], random.normal(size=(7, 3))
    turn = random.normal(size=(7, 7))
    tangent, gradient = (turn - turn.T) @ point, stiefel.stiefel_gradient(point, euclidean)
    np.testing.assert_allclose(point.T @ gradient, -gradient.T @ point, atol=1e-12)
    metric = np.trace(gradient.T @ (np.eye(7) - point @ point.T / 2) @ tangent)
    assert metric == pytest.approx(np.vdot(euclidean, tangent))


@given(randoms)
def test_gradient_31_represents_the_derivative_in_metric_45(random):
    point, euclidean = expm(hamiltonian_matrix(random, 8))[:, [0, 1, 4, 5]], random.normal(size=(8, 4))
    tangent, gradient = hamiltonian_matrix(random, 8) @ point, symplectic_gradient(point, euclidean)
    j, inverse = j_times(np.eye(8)), np.linalg.inv(point.T @ point)
    np.testing.assert_allclose(gradient.T @ j @ point, -point.T @ j @ gradient, atol=1e-9)
    metric = np.trace(gradient.T @ (np.eye(8) - j.T @ point @ inverse @ point.T @ j / 2) @ tangent @ inverse)
    assert metric == pytest.approx(np.vdot(euclidean, tangent))
    assert np.abs(symplectic_residual(symplectic_descent(point, euclidean, 0.01))).max() < 1e-11
    np.testing.assert_allclose(
        (point - symplectic_descent(point, euclidean, 1e-8)) / 1e-8, gradient, atol=1e-3
    )


@given(randoms)
def test_the_misfit_of_problem_13_has_the_gradient_that_it_claims(random):
    basis, direction, snapshots = (
        random.normal(size=(6, 2)),
        random.normal(size=(6, 2)),
        random.normal(size=(6, 9)),
    )
    up, down = (misfit(basis + sign * 1e-6 * direction, snapshots)[0] for sign in (1, -1))
    assert np.vdot(misfit(basis, snapshots)[1], direction) == pytest.approx((up - down) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("retraction", stiefel.RETRACTIONS)
@pytest.mark.parametrize("shape", [(30, 4), (6, 4), (5, 5)])
@given(random=randoms, length=st.sampled_from([1e-3, 1.0, 30.0, 800.0]))
def test_retractions_equal_the_full_matrix_functions_and_stay_on_the_manifold(
    retraction, shape, random, length
):
    (size, n), step = shape, random.normal(size=shape)
    step[:n] -= step[:n].T.copy()
    step *= length / np.linalg.norm(step)
    frame, generator = np.linalg.qr(random.normal(size=(size, size)))[0], np.zeros((size, size))
    generator[:n], generator[:, :n] = -step.T, step
    cayley = np.linalg.solve(np.eye(size) - generator / 2, np.eye(size) + generator / 2)
    moved = np.asarray(retract(frame, step, retraction))
    np.testing.assert_allclose(
        moved, frame @ (cayley if retraction == "cayley" else expm(generator)), atol=1e-10
    )
    assert off_manifold(moved) < 1e-13


def minimise(optimizer, loss, weights, steps):
    def step(carry, _):
        updates, state = optimizer.update(jax.grad(loss)(carry[0]), carry[1], carry[0])
        return (optax.apply_updates(carry[0], updates), state), None

    return jax.jit(lambda w: jax.lax.scan(step, (w, optimizer.init(w)), length=steps)[0][0])(weights)


@pytest.mark.parametrize("retraction", stiefel.RETRACTIONS)
@pytest.mark.parametrize("name", ["adam", "momentum", "sgd"])
def test_each_manifold_optimiser_reaches_the_svd_optimum(name, retraction):
    random = np.random.default_rng(0)
    data = random.normal(size=(12, 40)) * 0.7 ** np.arange(12)[:, None]
    data /= np.linalg.norm(data)
    optimizer = {
        "adam": sd.manifold_adam(optax.cosine_decay_schedule(0.05, 1500), retraction),
        "momentum": on_stiefel(optax.sgd(0.1, momentum=0.9), retraction),
        "sgd": on_stiefel(optax.sgd(0.5), retraction),
    }[name]

    def loss(weights):
        return jnp.sum((data - weights["stiefel"] @ (weights["stiefel"].T @ data)) ** 2)

    found = minimise(optimizer, loss, {"stiefel": np.linalg.qr(random.normal(size=(12, 3)))[0]}, 1500)
    assert loss(found) == pytest.approx((np.linalg.svd(data, compute_uv=False)[3:] ** 2).sum(), rel=1e-8)
    assert off_manifold(found["stiefel"]) <= 1e-12


@pytest.mark.parametrize("retraction", stiefel.RETRACTIONS)
@pytest.mark.parametrize("shape", [(20, 3), (4, 4)])
def test_manifold_adam_stays_on_the_manifold_with_huge_steps(shape, retraction):
    target = np.random.default_rng(0).normal(size=shape)
    start = {"stiefel": np.eye(*shape)}
    found = minimise(sd.manifold_adam(250.0, retraction), lambda w: jnp.vdot(w["stiefel"], target), start, 49)
    assert np.linalg.norm(found["stiefel"] - start["stiefel"]) > 0.1
    assert off_manifold(found["stiefel"]) <= 1e-12


def test_manifold_adam_is_optax_adam_on_ordinary_weights():
    def loss(weights):
        return jnp.sum(jnp.sin(weights["matrix"]) ** 2) + jnp.sum(weights["stiefel"][0])

    start = {"matrix": np.random.default_rng(0).normal(size=(4, 3)), "stiefel": np.eye(4, 2)}
    ours, theirs = (
        minimise(build(0.01, b2=0.99), loss, start, 30) for build in (sd.manifold_adam, optax.adam)
    )
    np.testing.assert_array_max_ulp(np.asarray(ours["matrix"]), np.asarray(theirs["matrix"]), 16)
    assert off_manifold(ours["stiefel"]) < 1e-12 < off_manifold(theirs["stiefel"])


def test_manifold_adam_asks_for_the_weights():
    optimizer, weights = sd.manifold_adam(0.1), {"stiefel": np.eye(3, 1)}
    with pytest.raises(ValueError, match="needs the weights"):
        optimizer.update(weights, optimizer.init(weights))


TARGET = np.random.default_rng(0).normal(size=(6, 2))
START = {"stiefel": np.eye(6, 2), "bias": np.ones(3)}


def pull(point, bias):
    return jnp.vdot(point, TARGET) + bias @ bias


@pytest.fixture(scope="module")
def pulled():
    """What twenty steps make of weights in a dict."""
    found = minimise(sd.manifold_adam(0.1), lambda w: pull(w["stiefel"], w["bias"]), START, 20)
    assert off_manifold(found["stiefel"]) < 1e-12 < np.abs(found["stiefel"] - START["stiefel"]).max()
    return found["stiefel"]


class InTuple(NamedTuple):
    stiefel: jax.Array
    bias: jax.Array


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class InDataclass:
    stiefel: jax.Array
    bias: jax.Array


@pytest.mark.parametrize("container", [InTuple, InDataclass])
def test_manifold_adam_finds_a_weight_that_is_an_attribute(container, pulled):
    found = minimise(sd.manifold_adam(0.1), lambda w: pull(w.stiefel, w.bias), container(**START), 20)
    np.testing.assert_allclose(found.stiefel, pulled, atol=1e-12)


def test_manifold_adam_finds_a_weight_of_an_nnx_module(pulled):
    nnx = pytest.importorskip("flax.nnx", exc_type=ImportError, reason="NNX lags behind the newest JAX.")

    class Layer(nnx.Module):
        def __init__(self):
            self.stiefel, self.bias = (nnx.Param(jnp.asarray(array)) for array in START.values())

    def loss(layer):
        return pull(layer.stiefel[...], layer.bias[...])

    layer = Layer()
    state = minimise(sd.manifold_adam(0.1), loss, nnx.state(layer), 20)
    np.testing.assert_allclose(state.stiefel[...], pulled, atol=1e-12)
    optimizer = nnx.Optimizer(layer, sd.manifold_adam(0.1), wrt=nnx.Param)
    step = nnx.jit(lambda layer, optimizer: optimizer.update(layer, nnx.grad(loss)(layer)))
    for _ in range(20):
        step(layer, optimizer)
    np.testing.assert_allclose(layer.stiefel[...], pulled, atol=1e-12)


def test_manifold_adam_takes_injected_hyperparameters(pulled):
    optimizer = optax.inject_hyperparams(sd.manifold_adam)(learning_rate=0.1, retraction="cayley")
    found = minimise(optimizer, lambda w: pull(w["stiefel"], w["bias"]), START, 20)
    np.testing.assert_allclose(found["stiefel"], pulled, atol=1e-12)
    state = optimizer.init(START)
    state.hyperparams["learning_rate"] = 0.0
    updates, _ = jax.jit(optimizer.update)(START, state, START)
    assert max(np.abs(update).max() for update in updates.values()) < 1e-14


@jax.jit
def small_step(first, replaced):
    optimizer, weights = sd.manifold_adam(1e-3), {"stiefel": replaced}
    updates, _ = optimizer.update({"stiefel": TARGET}, optimizer.init({"stiefel": first}), weights)
    return optax.apply_updates(weights, updates)["stiefel"]


@given(randoms)
def test_manifold_adam_steps_from_weights_that_were_replaced(random):
    first = np.eye(6, 2)
    for replaced in (np.linalg.qr(random.normal(size=(6, 2)))[0], -first, np.eye(6, 2, -2)):
        found = small_step(first, replaced)
        assert np.abs(found - replaced).max() < 5e-3
        assert np.vdot(found - replaced, TARGET) < 0
        assert off_manifold(found) < 1e-12


@given(randoms)
def test_manifold_adam_brings_any_weight_onto_the_manifold_in_its_span(random):
    weight = 3 * random.normal(size=(6, 2))
    for found in (small_step(weight, weight), small_step(np.eye(6, 2), weight)):
        assert off_manifold(found) < 1e-12
        np.testing.assert_allclose(found @ found.T, weight @ np.linalg.pinv(weight), atol=1e-2)


@pytest.mark.parametrize("weight", [np.eye(2, 4), np.ones(3), np.ones((2, 3, 2)), np.eye(3, dtype=int)])
def test_manifold_adam_refuses_a_weight_that_cannot_have_orthonormal_columns(weight):
    with pytest.raises(sd.InputError, match=r"\['layer'\]\['stiefel'\].*no more columns than rows"):
        sd.manifold_adam(0.1).init({"layer": {"stiefel": weight}})
