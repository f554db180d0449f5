"""An edited function never gets the old function's results, and an equal one shares them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.dynamics.fingerprint import fingerprint

SIZE = 200
RAMP = np.linspace(1, 2, SIZE)


def edited(scale):
    """Large enough for JAX to leave it out of the lowered code. Only its middle entry depends on `scale`."""
    return np.where(np.arange(SIZE) == SIZE // 2, scale, RAMP)


def large_constant(scale):
    array = edited(scale)
    return lambda x: array * x


def jitted_constant(scale):
    return jax.jit(large_constant(scale))


def constant_in_a_loop(scale):
    array = edited(scale)
    return lambda x: jax.lax.scan(lambda y, _: (jax.jit(lambda y: array * y)(y), None), x, length=1)[0]


def jvp_rule(scale):
    array, function = edited(scale), jax.custom_jvp(lambda x: RAMP * x)
    function.defjvp(lambda x, change: (RAMP * x[0], array * change[0]))
    return function


def vjp_rule(scale):
    array, function = edited(scale), jax.custom_vjp(lambda x: RAMP * x)
    function.defvjp(lambda x: (RAMP * x, None), lambda _, pull: (array * pull,))
    return function


def root_rule(scale):
    array = edited(scale)
    return lambda x: jax.lax.custom_root(
        lambda v: v / RAMP - x, x, lambda *_: RAMP * x, lambda _, y: array * y
    )


def callback(scale):
    array = edited(scale)

    def in_numpy(x):
        return array * np.asarray(x)

    def outside(x):
        return jax.pure_callback(
            in_numpy, jax.ShapeDtypeStruct(x.shape, x.dtype), x, vmap_method="expand_dims"
        )

    function = jax.custom_jvp(outside)
    function.defjvp(lambda x, change: (function(x[0]), outside(jnp.ones(SIZE)) * change[0]))
    return function


EDITS = [large_constant, jitted_constant, constant_in_a_loop, jvp_rule, vjp_rule, root_rule, callback]


def springs(stiffen, start=(RAMP, 0 * RAMP), **declared):
    return sd.System(lambda q, p: (p @ p + q @ stiffen(q)) / 2, start, t_end=1, steps=10, **declared)


@pytest.mark.parametrize("edit", EDITS)
def test_the_fingerprint_follows_an_edit_of_the_hamiltonian(edit):
    first, same, other = (fingerprint(springs(edit(scale))) for scale in (1.0, 1.0, 3.0))
    assert first == same != other


@pytest.mark.parametrize("edit", [large_constant, jitted_constant, callback])
def test_the_fingerprint_follows_an_edit_of_the_initial_state(edit):
    def system(scale):
        function = edit(scale)
        return sd.System(
            lambda q, p, a: p @ p + q @ q,
            lambda a: (function(a * jnp.ones(SIZE)), 0 * RAMP),
            {"a": (1, 2)},
            t_end=1,
            steps=10,
        )

    first, same, other = (fingerprint(system(scale)) for scale in (1.0, 1.0, 3.0))
    assert first == same != other


def test_the_fingerprint_follows_a_second_derivative():
    def system(curvature):
        slope, energy = jax.custom_jvp(lambda q: 2 * q), jax.custom_jvp(lambda q: q**2)
        slope.defjvp(lambda q, change: (2 * q[0], curvature * change[0]))
        energy.defjvp(lambda q, change: (q[0] ** 2, slope(q[0]) * change[0]))
        return sd.System(lambda q, p: p @ p + energy(q).sum(), ([1.0], [0.0]), t_end=1, steps=10)

    assert fingerprint(system(2.0)) != fingerprint(system(3.0))


def test_the_fingerprint_follows_the_declarations_that_choose_a_solver():
    unit = np.eye(2 * SIZE)
    declarations = [{}, {"sparsity": unit}, {"quadratic": [(1.0, unit)]}]
    assert len({fingerprint(springs(lambda q: q, **declared)) for declared in declarations}) == 3


@pytest.mark.parametrize("edit", EDITS)
def test_the_adjoint_follows_an_edit_of_the_cost(edit):
    for scale in (1.0, 3.0):
        function = edit(scale)
        found = sd.adjoint(
            lambda x, u, theta, t: 0 * x,
            terminal=lambda x, theta, function=function: function(x).sum(),
            initial_state=np.ones(SIZE),
            times=[0, 1],
        )
        assert found.cost == pytest.approx(float(function(jnp.ones(SIZE)).sum()))
        np.testing.assert_allclose(found.gradient.initial_state, edited(scale))


def test_an_array_that_is_edited_in_place_under_a_jit_counts():
    array, fingerprints = RAMP.copy(), set()
    function = jax.jit(lambda x: array * x)
    for scale in (1.0, 3.0):
        array[:] = edited(scale)
        found = sd.adjoint(
            lambda x, u, theta, t: 0 * x,
            terminal=lambda x, theta: function(x).sum(),
            initial_state=np.ones(SIZE),
            times=[0, 1],
        )
        system = springs(function)
        fingerprints.add(fingerprint(system))
        assert found.cost == pytest.approx(array.sum())
        assert system.energy(np.ones(2 * SIZE), np.zeros(0)) == pytest.approx((SIZE + array.sum()) / 2)
    assert len(fingerprints) == 2


def test_a_system_stays_as_it_was_made_when_its_variables_change():
    array, factor = RAMP.copy(), 1.0
    system = springs(lambda q: factor * array * q)
    before = fingerprint(system)
    array[:], factor = 0, 5.0
    with jax.default_matmul_precision("highest"):  # As in training. JAX traces everything again.
        energy = system.energy(np.ones(2 * SIZE), np.zeros(0))
    assert energy == pytest.approx((SIZE + RAMP.sum()) / 2)
    assert fingerprint(system) == before


def test_remembered_snapshots_follow_an_edited_initial_state():
    start = RAMP.copy()
    system = springs(lambda q: q, (start, 0 * RAMP))
    sd.reduce(system, "psd", dim=2)
    start[:] = RAMP[::-1] ** 4
    assert sd.reduce(system, "psd", dim=2).errors().reduction < 1e-8


def sweep(stiffness, store):
    """The error, and whether it was computed now."""
    system = springs(lambda q: stiffness * jax.nn.softplus(q))

    contents = {path.read_bytes() for path in store.glob("*.safetensors")}
    results = []
    sd.sweep(system, "psd", 2, store=store, on_result=results.append)
    (errors,) = results[0].errors.values()
    return errors.reduction, any(path.read_bytes() not in contents for path in store.glob("*.safetensors"))


def test_a_store_gives_an_edited_system_its_own_error(tmp_path):
    error, _ = sweep(RAMP, tmp_path)
    assert sweep(RAMP, tmp_path) == (error, False)
    assert sweep(RAMP**5, tmp_path) == sweep(RAMP**5, tmp_path / "empty")
