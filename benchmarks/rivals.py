"""The methods that need no training, beside each other and beside pyMOR and opinf.

Each figure is the worst reduction error over evenly spaced test parameters, none of which is in the data.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import opinf
from pymor.algorithms.symplectic import psd_svd_like_decomp
from pymor.vectorarrays.block import BlockVectorSpace
from pymor.vectorarrays.numpy import NumpyVectorSpace

import sympdash as sd
from benchmarks import pymor_wave  # noqa: F401 (it silences pyMOR)
from benchmarks.common import duration, median_seconds, ratio, timed
from sympdash.engine.geometry.symplectic import symplectic_inverse
from tests.support.markdown import print_table

METHODS = ("psd", "psd-svd-like", "operator-inference", "quadratic")
FORCE = 100
Table = Iterator[list[object]]


def truths(system: sd.System) -> sd.Snapshots:
    (low, high), shares = system.parameters["mu"], (np.arange(6) + 0.5) / 6
    return sd.snapshots(system, mu=low + shares * (high - low))


def relative(found: np.ndarray, true: np.ndarray) -> float:
    return float(np.linalg.norm(found - true) / np.linalg.norm(true))


def methods() -> Table:
    for system in (sd.LinearWave(), sd.SineGordon(), sd.KinkCollision(), sd.Schroedinger()):
        data, test = sd.snapshots(system), truths(system)
        for dim in (10, 30):
            runs = (timed(partial(sd.reduce, data, method, dim)) for method in METHODS)
            cells = (f"{rom.errors(against=test).reduction:#.2g} ({duration(spent)})" for spent, rom in runs)
            yield [system.name, dim, *cells]


def regression() -> Table:
    cases = (sd.LinearWave(), None), (sd.SineGordon(), None), (sd.KinkCollision(), None), (sd.SharpWave(), 8)
    for system, count in cases:
        data, test = sd.snapshots(system, count=count), truths(system)
        runs = [timed(partial(sd.reduce, data, "regression", regressor=kind)) for kind in ("spline", None)]
        cells = (f"{rom.errors(against=test).reduction:#.2g} ({duration(spent)})" for spent, rom in runs)
        yield [system.name, len(data), *cells, runs[1][1].decoder.kind]


def only_with_dynamics() -> Table:
    """Questions that a regression of the same snapshots refuses. In those, the pulse runs there and back."""
    wave = sd.LinearWave(actuators=(64,))
    data, q = sd.snapshots(wave, t_end=4), wave.solve(mu=0.51).q[100]
    questions = {
        "as in the data": {"t_end": 4},
        "from a pulse at rest": {"t_end": 4, "initial_state": (q, 0 * q)},
        "under a force": {"t_end": 4, "controls": FORCE * np.sin(2 * np.pi * data.times[:-1, None])},
        "five times as long": {"t_end": 20},
    }
    models = sd.reduce(data, "psd", 80), sd.reduce(data, "regression")
    for name, question in questions.items():
        truth, cells = wave.solve(mu=0.51, **question), []
        for rom in models:
            try:
                cells.append(f"{rom.errors(against=truth).reduction:#.2g}")
            except sd.InputError:
                cells.append("refused")
        yield [name, *cells]


def beside_pymor() -> Table:
    """On the paper's snapshots, and on a quarter of them: pyMOR's time grows with the cube of their number."""
    for stride, dim in ((4, 10), (1, 30)):
        data = sd.snapshots(sd.LinearWave(), margin=0).select(times=slice(None, None, stride))
        rows, half = data.states.reshape(-1, 260), NumpyVectorSpace(130)
        theirs, modes = timed(
            partial(psd_svd_like_decomp, BlockVectorSpace([half, half]).from_numpy(rows.T), dim)
        )
        ours = median_seconds(partial(sd.reduce, data, "psd-svd-like", dim))
        bases = modes.to_array().to_numpy(), sd.reduce(data, "psd-svd-like", dim).decode(np.eye(dim)).T
        errors = (f"{relative(rows @ symplectic_inverse(basis).T @ basis.T, rows):.6f}" for basis in bases)
        yield [len(rows), dim, *errors, duration(theirs), duration(ours), ratio(theirs / ours)]


def opinf_error(data: sd.Snapshots, test: sd.Snapshots, dim: int, ridge: float) -> tuple[float, float]:
    """A POD basis, and an operator that is told the wave's true dependence on μ."""
    operator = opinf.operators.AffineLinearOperator(lambda mu: np.array([1, np.ravel(mu)[0] ** 2]), 2)
    rom = opinf.ParametricROM(
        basis=opinf.basis.PODBasis(num_vectors=dim),
        ddt_estimator=opinf.ddt.UniformFiniteDifferencer(data.times, "ord6"),
        model=opinf.models.ParametricContinuousModel([operator], solver=opinf.lstsq.L2Solver(ridge)),
    )
    seconds = timed(lambda: rom.fit(data.thetas, list(data.states.mT)))[0]
    pairs = zip(test.thetas, test.states, strict=True)
    return max(relative(rom.predict(mu, x[0], test.times, rtol=1e-6).T, x) for mu, x in pairs), seconds


def beside_opinf() -> Table:
    """opinf gets the best of several ridges, as judged on the test data themselves."""
    known, test = sd.snapshots(sd.LinearWave()), truths(sd.LinearWave())
    data = sd.Snapshots(known.states, known.times, known.parameters)
    for dim in (10, 30, 60):
        error, theirs = min(opinf_error(data, test, dim, ridge) for ridge in (1e-6, 1e-2, 1.0, 10.0))
        ours, rom = timed(partial(sd.reduce, data, "operator-inference", dim))
        yield [
            dim,
            f"{error:#.2g}",
            f"{rom.errors(against=test).reduction:#.2g}",
            duration(theirs),
            duration(ours),
        ]


if __name__ == "__main__":
    print_table(["system", "dim", *(f"`{method}`" for method in METHODS)], methods())
    print_table(["system", "trajectories", "the spline alone", "`regression`", "which is a"], regression())
    print_table(["the wave at μ = 0.51", "`psd` at dim 80", "`regression`"], only_with_dynamics())
    print_table(
        ["snapshots", "dim", "pyMOR's error", "ours", "pyMOR's time", "ours", "faster by"], beside_pymor()
    )
    print_table(["dim", "opinf's error", "ours", "opinf's time for one ridge", "ours in all"], beside_opinf())
