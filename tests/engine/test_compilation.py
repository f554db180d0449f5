"""The compiler gives right answers under our settings, and its cache is private, reused and heals itself."""

import os
import subprocess
import sys

import jax
import pytest


def start(script, folder):
    environment = os.environ | {"SYMPDASH_CACHE_DIR": str(folder)}
    command = [sys.executable, "-W", "error::UserWarning", "-c", script]
    return list(map(int, subprocess.check_output(command, env=environment).split()))


MISCOMPILED = """
import jax, jax.numpy as jnp, numpy as np
a, b, c = np.random.default_rng(0).normal(size=(3, 4, 5))
rows = np.random.default_rng(0).normal(size=(16_385, 3))
concatenate = jax.jit(lambda a, b, c: jnp.concatenate([a, -(b + c)], axis=1))
sums = jax.jit(jax.vmap(lambda row: jnp.sum((np.eye(3) @ row) ** 2)))
{before}
import sympdash as sd
np.testing.assert_array_equal(concatenate(a, b, c), np.hstack([a, -(b + c)]))
np.testing.assert_allclose(sums(rows), (rows**2).sum(axis=1))

energy = lambda q, p: jnp.sum((np.eye(4) @ jnp.concatenate([q, p])) ** 2)
system = sd.System(energy, (np.ones(2), np.zeros(2)), t_end=1, steps=2)
states = np.random.default_rng(0).normal(size=(16_385, 4))
np.testing.assert_allclose(system.energy(states, np.zeros(0)), (states**2).sum(axis=1))
"""
COMPILE_FIRST = 'jax.config.update("jax_enable_x64", True); concatenate(a, b, c); sums(rows)'


@pytest.mark.parametrize("before", ["", COMPILE_FIRST], ids=["sympdash first", "JAX first"])
def test_no_sign_and_no_term_is_lost_whichever_is_used_first(before, tmp_path):
    start(MISCOMPILED.format(before=before), tmp_path)


SOLVE = """
import jax, sympdash as sd
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
sd.SineGordon(nodes=16).solve(mu=0.3)
for power in range(2, 6):
    assert jax.jit(lambda x: x**power)(2.0) == 2**power
print(sum(e.endswith("cache_misses") for e in events), sum(e.endswith("cache_hits") for e in events))
"""


def test_a_second_start_compiles_only_what_was_damaged_and_the_cache_is_private(tmp_path):
    compiled, reused = start(SOLVE, tmp_path)
    assert (compiled > 4, reused) == (True, 0)
    folder = tmp_path / "compiled"
    assert os.name != "posix" or folder.stat().st_mode & 0o077 == 0

    emptied, cut, zeroed = sorted(folder.glob("*-cache"))[:3]
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-100])
    zeroed.write_bytes(bytes(zeroed.stat().st_size))
    (folder / "written-just-before-an-exit-cache").write_bytes(b"x")
    assert start(SOLVE, tmp_path) == [3, compiled - 3]
    assert start(SOLVE, tmp_path) == [0, compiled]


FULL_DISK = """
import resource, signal, jax, sympdash
sympdash.SineGordon(nodes=16).solve(mu=0.3)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
for limits in [(100, usual[1]), usual, usual]:
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert jax.jit(lambda x: 3 * x)(2.0) == 6
    print(sum(event.endswith("cache_hits") for event in events))
"""


@pytest.mark.skipif(os.name != "posix", reason="A limit on a file's size stands in for the full disk.")
def test_the_cache_is_quiet_on_a_full_disk_and_works_once_there_is_room(tmp_path):
    assert start(FULL_DISK, tmp_path) == [0, 0, 1]


IMPORT = """
import os, jax, numpy, scipy.linalg, threadpoolctl
def settings():
    return jax.config.values | dict(os.environ) | {"threads": threadpoolctl.threadpool_info()}
before = settings()
import sympdash
changed = [name for name, value in settings().items() if value != before.get(name, value)]
assert changed == ["jax_enable_x64"], changed
assert not os.listdir(os.environ["SYMPDASH_CACHE_DIR"])
"""


def test_the_import_changes_only_what_right_results_need(tmp_path):
    start(IMPORT, tmp_path)


FUSED = """
import jax, jax.numpy as jnp, sympdash as sd
def kernels():
    loop = lambda x: jax.lax.fori_loop(0, 100, lambda _, x: jnp.sin(x) * x.sum(), x)
    return jax.jit(loop).lower(jnp.ones(200)).compile().as_text().count("xla_cpu_small_call")
before = kernels()
sd.SineGordon(nodes=16).solve(mu=0.3)
print(before, kernels())
"""


@pytest.mark.skipif(jax.__version_info__ >= (0, 11), reason="Later releases fuse such loops by themselves.")
def test_small_loops_are_fused_even_if_jax_was_used_first(tmp_path):
    before, after = start(FUSED, tmp_path)
    assert (before, after > 0) == (0, True)
