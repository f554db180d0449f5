"""Long computations pass interruption points, which change nothing unless they raise."""

import time
from concurrent.futures import ThreadPoolExecutor
from traceback import walk_stack

import jax
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.integrators import integrate as integration
from sympdash.engine.interruption import supervised


class Enough(BaseException):
    pass


def points_passed(work):
    points = []
    with supervised(lambda: points.append(None)):
        return work(), len(points)


def forced_pendula():
    return sd.System(
        lambda q, p: p @ p / 2 - jax.numpy.cos(q).sum(),
        ([1.0, 0.3], [0.0, 0.5]),
        t_end=30,
        steps=700,
        substeps=3,
        separable=True,
        forcing=np.eye(4)[:, 2:],
    )


@pytest.mark.parametrize("integrator", ["midpoint", "verlet"])
def test_a_solve_in_pieces_of_any_length_is_the_solve_in_one(integrator, monkeypatch):
    system, controls = forced_pendula(), np.random.default_rng(0).normal(size=(700, 2))
    solver = {"midpoint": "broyden"}.get(integrator, integrator)
    whole = integration.integrate(
        system.field, system.start(np.empty(0)), system.times, np.empty(0), controls, 3, solver
    )
    plain = system.solve(controls=controls, integrator=integrator).states
    np.testing.assert_allclose(plain, whole, rtol=0, atol=1e-11)
    monkeypatch.setattr(integration, "SECONDS_BETWEEN_POINTS", 0)
    stepwise, points = points_passed(lambda: system.solve(controls=controls, integrator=integrator))
    assert points == 700 * 3
    np.testing.assert_array_equal(stepwise.states, plain)


def test_another_time_span_or_a_supervisor_compiles_nothing(caplog):
    system = forced_pendula()
    system.solve()
    with jax.log_compiles():
        system.solve(t_end=7)
        points_passed(lambda: system.solve(t_end=100))
    assert "Compiling" not in caplog.text


WAVE = sd.LinearWave(nodes=40)
DATA = sd.snapshots(WAVE)


@pytest.mark.parametrize(
    "work",
    [
        lambda: WAVE.solve(mu=0.5).states,
        lambda: sd.SineGordon(nodes=800).solve(mu=0.3, times=np.arange(12.0)).states,  # needs sparse Newton
        lambda: sd.reduce(DATA, "pod", 4).stage.basis,
        lambda: sd.reduce(DATA.select([0]), "psd-optimized", 4).stage.basis,
    ],
    ids=["quadratic", "stiff", "svd", "optimised basis"],
)
def test_long_work_can_be_ended_part_way_and_is_otherwise_unchanged(work):
    result, points = points_passed(work)
    assert points >= 20
    left = iter(range(points // 2))

    def intervene():
        if next(left, None) is None:
            raise Enough

    with pytest.raises(Enough), supervised(intervene):
        work()
    np.testing.assert_array_equal(work(), result)


def test_a_run_does_not_count_the_time_for_which_it_was_held(monkeypatch):
    clock, holds = time.perf_counter, []
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(holds))
    with supervised(lambda: holds.append(1e6)):
        (progress,) = sd.training(DATA, "psd", 4)
    assert holds
    assert 0 < progress.seconds < 1e6


def test_a_reduction_that_is_held_anywhere_holds_no_lock_that_another_needs():
    given = DATA.select([0])
    places = set()

    def prepare():
        return next(sd.training(given, "sae", 4))

    def let_another_pass():
        if (place := tuple((frame.f_code, line) for frame, line in walk_stack(None))) not in places:
            places.add(place)
            assert pool.submit(prepare).result(timeout=120).step == 0

    pool = ThreadPoolExecutor(1)
    with supervised(let_another_pass):
        prepare()
    assert len(places) > 3
