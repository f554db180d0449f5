"""Layers and architectures are symplectic and invertible for any weights."""

from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.geometry.symplectic import symplectic_residual
from sympdash.engine.networks.architectures import paper_network, stacked
from sympdash.engine.networks.autoencoder import Autoencoder, restored
from sympdash.engine.networks.layers import ACTIVATIONS, GradientLayer, PSDLayer


@partial(jax.jit, static_argnums=0)
def inspect(network, weights, z):
    decode = partial(network.decode, weights)
    return abs(symplectic_residual(jax.jacfwd(decode)(z))).max(), network.encode(weights, decode(z))


def random_weights(network, random):
    drawn = network.initial_weights(random)
    return restored(jax.tree.map(lambda weight: weight + 0.2 * random.normal(size=weight.shape), drawn))


@pytest.mark.parametrize(
    ("kind", "activation"),
    [*(("gradient", name) for name in ACTIVATIONS), ("linear-activation", "tanh"), ("coupling", "tanh")],
)
@given(seed=st.integers(0, 10**6))
def test_stacked_networks_invert_exactly_and_only_coupling_breaks_the_form(kind, activation, seed):
    network, random = Autoencoder(stacked([2, 3, 5], kind, 2, 1, 8, activation)), np.random.default_rng(seed)
    z = random.normal(size=4)
    defect, back = inspect(network, random_weights(network, random), z)
    np.testing.assert_allclose(back, z, atol=1e-11)
    assert defect > 1e-4 if kind == "coupling" else defect < 1e-11


def test_a_gradient_layer_is_equation_25_and_initialises_like_any_flax_module():
    layer, (q, p) = GradientLayer(3, "q", 5, "tanh", "random"), np.random.default_rng(0).normal(size=(2, 3))
    variables = layer.init(jax.random.key(0), q, p)
    k, a, b = (variables["params"][name] for name in "Kab")
    found = layer.apply(variables, q, p)
    assert np.abs(found[0] - q).max() > 0.01
    np.testing.assert_allclose(found, [q + k.T @ np.diag(a) @ np.tanh(k @ p + b), p], atol=1e-14)


def test_a_psd_layer_is_the_cotangent_lift():
    layer, (q, p) = PSDLayer(5, 2, "random"), np.random.default_rng(0).normal(size=(2, 2))
    variables = layer.init(jax.random.key(1), q, p)
    modes = variables["params"]["stiefel"]
    np.testing.assert_allclose(modes.T @ modes, np.eye(2), atol=1e-14)
    np.testing.assert_allclose(layer.apply(variables, q, p), [modes @ q, modes @ p], atol=1e-14)


def test_the_papers_network_is_figure_3_and_keeps_p_in_a_subspace():
    network, random = paper_network(2, 10, "tanh"), np.random.default_rng(0)
    encoder, decoder = ([(block.label, block.width) for block in side] for side in network.layers())
    assert encoder == [("Gradient Q", 50), ("Gradient P", 50)] * 2 + [("PSD", None)]
    assert decoder == [("Gradient Q", 10), ("Gradient P", 10), ("PSD", None), ("Gradient Q", 10)]
    decoded = network.decode(random_weights(network, random), random.normal(size=(30, 4)))
    assert np.linalg.matrix_rank(decoded[:, 10:]) == 2 < np.linalg.matrix_rank(decoded[:, :10])


def test_the_decoder_is_symplectic_before_and_after_its_stiefel_weight_is_trained(paper_data):
    first, *_, last = sd.training(paper_data, "sae", dim=4, steps=200)
    before, after = (record.model.weights["decoder"][0]["stiefel"] for record in (first, last))
    assert np.linalg.norm(after - before) > 0.01
    for record, modes in ((first, before), (last, after)):
        assert np.linalg.norm(modes.T @ modes - np.eye(2)) <= 1e-12
        assert record.model.errors(mu=0.5).symplectic_defect <= 1e-10
