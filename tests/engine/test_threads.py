"""Trainings in several threads do not wait for each other for good."""

import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine import lapack

TOGETHER = """
import os, threading
from concurrent.futures import ThreadPoolExecutor
import jax
jax.config.update("jax_cpu_enable_async_dispatch", False)
os.environ["PJRT_NPROC"] = "2"
import sympdash as sd
data, barrier = sd.snapshots(sd.LinearWave(nodes=32), count=4, t_end=0.2), threading.Barrier(3)
def train(seed):
    barrier.wait()
    return sd.reduce(data, "autoencoder", 32, seed, steps=200).history[-1].step
sd.reduce(data, "autoencoder", 32, steps=1)
print(*ThreadPoolExecutor(3).map(train, range(3)))
"""


def test_more_trainings_at_once_than_xla_has_threads():
    assert subprocess.check_output([sys.executable, "-c", TOGETHER], timeout=240).split() == [b"200"] * 3


def test_a_batch_of_legendre_transforms_gives_lapack_no_batch():
    transform = sd.legendre(lambda v: jnp.sum(jnp.cosh(v)), start=np.zeros(3))
    text = jax.jit(jax.vmap(jax.hessian(transform))).lower(np.ones((7, 3))).as_text()
    assert set(re.findall(r'@lapack.*num_batch_dims = "(\d+)"', text)) == {"0"}


def test_the_solve_and_its_derivative_are_numpys():
    random = np.random.default_rng(0)
    roots, rights = random.normal(size=(5, 3, 3)), random.normal(size=(5, 3))

    def slopes(solve):
        return jax.vmap(jax.value_and_grad(lambda a, b: solve(a @ a.T, b) @ b, (0, 1)))(roots, rights)

    for found, known in zip(
        *map(jax.tree.leaves, map(slopes, (lapack.solve_symmetric, jnp.linalg.solve))), strict=True
    ):
        assert np.asarray(found) == pytest.approx(np.asarray(known), rel=1e-8)
