"""Compiled code is bounded, the code in use stays, and a system's goes with the system."""

import gc
import importlib
import pkgutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine import compiled as memory
from sympdash.engine.compiled import compiled


@compiled(static=("power",))
def total(x, power=1):
    return (x**power).sum()


@pytest.fixture
def room_for_four(monkeypatch):
    monkeypatch.setattr(memory, "_kept", {})
    monkeypatch.setattr(memory, "CAPACITY", 4 * memory.LEAST_SIZE)
    monkeypatch.setattr(memory, "LARGEST_AT_ONCE", 1)


def executables():
    gc.collect()
    return len(jax.devices()[0].client.live_executables())


def test_it_computes_like_jit_under_every_transformation():
    x = np.arange(3.0)
    assert (total(x), total(x, 2), total(x, power=3), total(power=2, x=x)) == (3, 5, 9, 5)
    np.testing.assert_array_equal(jax.jit(jax.vmap(jax.grad(lambda x: total(x, 2))))(x[None]), [2 * x])


def test_idle_code_is_freed_and_code_in_use_is_not(room_for_four, compilations):
    before = executables()
    for length in range(2, 14):
        assert (total(np.ones(1)), total(np.ones(length))) == (1, length)
    assert len(compilations) == 13
    assert executables() - before <= 4


def test_code_that_was_come_back_to_outlasts_a_stream_of_new_code(room_for_four, compilations, monkeypatch):
    monkeypatch.setattr(memory, "LASTING", 2)
    for length in [1, 2, 3, 1, *range(4, 12)]:
        total(np.ones(length))
    compilations.clear()
    total(np.ones(1))
    assert not compilations
    total(np.ones(3))
    assert compilations


def test_threads_get_their_own_results_while_code_is_freed(room_for_four):
    cases = [(length, power) for length in range(1, 5) for power in (1, 2)] * 6
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda case: float(total(np.full(case[0], 3.0), case[1])), cases))
    assert found == [length * 3**power for length, power in cases]


class Springs(sd.System):
    """Its functions are methods, and so refer to the system itself."""

    def __init__(self):
        super().__init__(self.stored_energy, self.displaced, {"k": (1, 2)}, t_end=1, steps=10)

    def stored_energy(self, q, p, k):
        return jnp.sum(p**2 + k * q**4)

    def displaced(self, k):
        return np.linspace(0, 1, 4), np.zeros(4)


def use(system, **at):
    model = sd.reduce(system, "psd", dim=2)
    model.errors(**at)
    sd.adjoint(model, terminal=lambda x, theta: x[0] ** 2, **at)
    return weakref.ref(system)


def test_a_users_system_is_collected_with_its_code():
    use(Springs(), k=1.5)  # For the code that all systems share.
    executables()
    before = executables()
    system = use(Springs(), k=1.5)
    gc.collect()
    assert system() is None
    assert executables() <= before


def test_a_built_in_system_is_collected_and_an_equal_one_reuses_its_code(compilations):
    system = use(sd.SineGordon(nodes=9), mu=0.3)
    gc.collect()
    assert system() is None
    compilations.clear()
    use(sd.SineGordon(nodes=9), mu=0.3)
    assert not compilations


def test_no_module_of_the_engine_keeps_a_plain_jit():
    names = [module.name for module in pkgutil.walk_packages(sd.engine.__path__, "sympdash.engine.")]
    values = {
        f"{name}.{key}": value for name in names for key, value in vars(importlib.import_module(name)).items()
    }
    jitted = {name: value for name, value in values.items() if isinstance(value, type(jax.jit(abs)))}
    assert [name for name, value in jitted.items() if not value.__module__.startswith("jax.")] == []
