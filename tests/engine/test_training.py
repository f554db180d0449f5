"""The parts of the trainer: the sine, SOAP, the batches and the loop."""

from itertools import islice, repeat

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sympdash.engine.networks.sine import sine
from sympdash.engine.training import loop
from sympdash.engine.training.batches import lattice, shuffled
from sympdash.engine.training.loop import Plan, train
from sympdash.engine.training.optimizers import Optimizer
from sympdash.engine.training.soap import MAX_SIDE, REFRESH_EVERY, scale_by_soap


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_the_sine_and_its_derivatives_are_right_to_rounding(precision):
    x = np.linspace(-30, 30, 10_001).astype(precision)
    found = jax.jit(jax.vmap(lambda x: (sine(x), jax.grad(sine)(x), jax.grad(jax.grad(sine))(x))))(x)
    exact = x.astype(float)
    assert found[0].dtype == precision
    np.testing.assert_allclose(
        found, [np.sin(exact), np.cos(exact), -np.sin(exact)], rtol=0, atol=60 * np.finfo(precision).eps
    )


def descend(optimizer, loss, weights, steps):
    def step(_, carry):
        updates, state = optimizer.update(jax.grad(loss)(carry[0]), carry[1])
        return optax.apply_updates(carry[0], updates), state

    return jax.jit(lambda: jax.lax.fori_loop(0, steps, step, (weights, optimizer.init(weights)))[0])()


def test_soap_is_adam_until_it_has_eigenvectors_whatever_the_shapes():
    random = np.random.default_rng(0)
    layer = {"K": (4, 3), "b": (4,), "S": (2, 2), "scalar": (), "long": (MAX_SIDE + 1, 2)}
    weights = [{name: random.normal(size=shape) for name, shape in layer.items()} for _ in range(2)]

    def loss(weights):
        return sum(jnp.sum(jnp.cosh(leaf - index / 9)) for index, leaf in enumerate(jax.tree.leaves(weights)))

    optimizers = optax.chain(scale_by_soap({}), optax.scale(-0.01)), optax.adam(0.01, 0.95, 0.99, eps=0)
    found, expected = (descend(optimizer, loss, weights, REFRESH_EVERY) for optimizer in optimizers)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), found, expected)


def test_soap_solves_an_ill_conditioned_problem_on_which_adam_stalls():
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(n, n)))[0] * np.logspace(0, -1.5, n) for n in (8, 6))
    solution, rate = random.normal(size=(8, 6)), optax.linear_schedule(0.05, 0, 1000)

    def miss(optimizer):
        found = descend(
            optimizer, lambda w: jnp.linalg.norm(left.T @ (w - solution) @ right), 0 * solution, 1000
        )
        return np.linalg.norm(found - solution) / np.linalg.norm(solution)

    assert miss(optax.chain(scale_by_soap({}), optax.scale_by_learning_rate(rate))) < 1e-3
    assert miss(optax.adam(rate)) > 0.1


@given(shares=st.lists(st.floats(0.1, 10), min_size=1, max_size=8), seed=st.integers(0, 10**6))
def test_every_spread_batch_gives_trajectories_their_shares_and_covers_all_times(shares, seed):
    trajectories, times = divmod(next(lattice(np.array(shares), 80, 64, np.random.default_rng(seed))), 80)
    counts = np.bincount(trajectories, minlength=len(shares))
    np.testing.assert_allclose(counts, 64 * np.array(shares) / sum(shares), atol=1 + 1e-9)
    np.testing.assert_allclose(np.bincount(times // 10), 8, atol=2)


def test_shuffled_batches_show_each_sample_once_an_epoch():
    epochs = np.reshape(list(islice(shuffled(10, 4, np.random.default_rng(0)), 5)), (2, 10))
    np.testing.assert_array_equal(np.sort(epochs), [np.arange(10)] * 2)
    assert (epochs[0] != epochs[1]).any()


def slope(weights, limit, batch):
    """Each step of rate 1 adds 1 to the weight. Past the limit, the loss and its gradient are NaN."""
    return -weights["w"] + 0 * jnp.sqrt(limit - weights["w"])


def climb(limit=1e9, smoothing=0.0, keep_best=True):
    plan = Plan(Optimizer("sgd", "cayley", "constant"), 1.0, 450, smoothing, "float64", 100, keep_best)
    return list(train(slope, lambda w: abs(w["w"] - 190), {"w": 0.0}, limit, repeat(np.zeros(1, int)), plan))


def test_the_loop_keeps_the_checkpoint_that_validates_best_or_else_the_last():
    first, *_, last = climb()
    assert (first.step, first.history, first.done) == (0, (), False)
    assert [(c.step, c.validation) for c in last.history] == [
        (step, abs(step - 190)) for step in (100, 200, 300, 400, 450)
    ]
    assert (last.done, last.weights["w"], last.best["w"]) == (True, 450, 200)
    assert climb(keep_best=False)[-1].best["w"] == 450


def test_smoothed_weights_lag_a_steady_climb_by_the_mean_age_of_their_terms():
    assert climb(smoothing=0.9)[-1].weights["w"] == pytest.approx(450 - 0.9 / (1 - 0.9))


def test_training_that_blows_up_says_so_and_ends_with_the_best_weights():
    last = climb(limit=250.5)[-1]
    assert (last.done, last.diverged, last.weights["w"], last.best["w"]) == (True, True, 200, 200)


def test_the_pace_of_records_has_no_effect_on_the_result(monkeypatch):
    usual = climb(smoothing=0.9)
    monkeypatch.setattr(loop, "SECONDS_PER_RECORD", 0.0)
    frequent = climb(smoothing=0.9)
    assert len(frequent) == 451
    assert (frequent[-1].history, frequent[-1].best) == (usual[-1].history, usual[-1].best)


@pytest.mark.parametrize("keep_best", [True, False])
def test_whenever_training_stops_it_keeps_what_it_had_at_the_last_checkpoint(monkeypatch, keep_best):
    at_checkpoints = {r.step: r.best for r in climb(keep_best=keep_best) if r.step % loop.STRIDE == 0}
    monkeypatch.setattr(loop, "SECONDS_PER_RECORD", 0.0)
    for record in climb(keep_best=keep_best)[:-1]:
        assert record.best == at_checkpoints[record.step - record.step % loop.STRIDE]
