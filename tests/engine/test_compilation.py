"""The compiler gives right answers under our settings, and its cache is private and reused."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np

import sympdash  # noqa: F401


def test_a_negation_inside_a_concatenation_keeps_its_sign():
    a, b, c = np.random.default_rng(0).normal(size=(3, 4, 5))
    found = jax.jit(lambda a, b, c: jnp.concatenate([a, -(b + c)], axis=1))(a, b, c)
    np.testing.assert_array_equal(found, np.hstack([a, -(b + c)]))


def test_a_long_batch_of_sums_drops_no_term():
    rows = np.random.default_rng(0).normal(size=(16_385, 3))
    found = jax.jit(jax.vmap(lambda row: jnp.sum((np.eye(3) @ row) ** 2)))(rows)
    np.testing.assert_allclose(found, (rows**2).sum(axis=1))


SOLVE = """
import jax, sympdash as sd
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
sd.SineGordon(nodes=16).solve(mu=0.3)
print(sum(e.endswith("cache_misses") for e in events), sum(e.endswith("cache_hits") for e in events))
"""


def test_a_second_start_compiles_nothing_and_the_cache_is_private(tmp_path):
    def start():
        environment = os.environ | {"SYMPDASH_CACHE_DIR": str(tmp_path)}
        return list(map(int, subprocess.check_output([sys.executable, "-c", SOLVE], env=environment).split()))

    compiled, reused = start()
    assert (compiled > 0, reused) == (True, 0)
    assert start() == [0, compiled]
    assert os.name != "posix" or (tmp_path / "compiled").stat().st_mode & 0o077 == 0
