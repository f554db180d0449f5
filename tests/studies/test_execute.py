"""Running a sweep on this machine: its figures, its store, and runs that go wrong."""

import math
import sys

import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.studies import task
from sympdash.studies.store import Store

WAVE = sd.LinearWave(nodes=14)
AT = {"mu": [0.5, 0.6]}


@pytest.fixture
def trained(monkeypatch):
    """The method and dimension of every model that gets built."""
    seen, run_training = [], task.run_training

    def watched(run, source):
        seen.append((run.method, run.dim))
        return run_training(run, source)

    monkeypatch.setattr(task, "run_training", watched)
    return seen


def test_figures_agree_with_an_independent_dense_solve():
    results = sd.sweep(sd.LinearWave(), ["psd", "pod"], [4, 10], at={"mu": 0.51}, margin=0)
    found = {(row["method"], row["dim"]): (row["projection"], row["reduction"]) for row in results.rows}
    assert found == {
        ("psd", 4): pytest.approx((0.696753, 0.813486), abs=1e-6),
        ("psd", 10): pytest.approx((0.318426, 0.488104), abs=1e-6),
        ("pod", 4): pytest.approx((0.419129, 0.576356), abs=1e-6),
        ("pod", 10): pytest.approx((0.025550, 0.526944), abs=1e-6),
    }


def test_an_interrupted_sweep_resumes_without_redoing_a_run(tmp_path, trained):
    def interrupt(result):
        if result.run.dim == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sd.sweep(WAVE, "psd", [2, 4, 6], at=AT, store=tmp_path, on_result=interrupt)
    resumed = sd.sweep(WAVE, "psd", [2, 4, 6], at=AT, store=tmp_path)
    assert trained == [("psd", 2), ("psd", 4), ("psd", 6)]
    for run, fresh in sd.sweep(WAVE, "psd", [2, 4, 6], at=AT).by_run.items():
        assert resumed.by_run[run].errors == fresh.errors


def test_new_test_parameters_use_the_stored_model(tmp_path, trained):
    sd.sweep(WAVE, "psd", 4, at=AT, store=tmp_path)
    (result,) = sd.sweep(WAVE, "psd", 4, at={"mu": 0.55}, store=tmp_path).by_run.values()
    assert trained == [("psd", 4)]
    assert len(result.errors) == 3
    model = sd.load(Store(tmp_path).model_path(result.run))
    assert result.errors[("mu", 0.55),] == model.errors(mu=0.55)


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
@pytest.mark.parametrize("damage", [b"", b"[1]", b'{"errors": []}', b"\xff\x00"])
def test_a_damaged_file_costs_only_its_run(tmp_path, trained, pattern, damage):
    sd.sweep(WAVE, "psd", [2, 4], at=AT, store=tmp_path)
    min(tmp_path.glob(pattern)).write_bytes(damage)
    assert not sd.sweep(WAVE, "psd", [2, 4], at={"mu": 0.45}, store=tmp_path).missing
    assert trained[2:] == [("psd", 2)]


def test_an_edited_system_gets_no_old_result(tmp_path):
    def chain(stiffness):
        def hamiltonian(q, p):
            return (p @ p + stiffness * jnp.sum(jnp.diff(q) ** 2) + q @ q) / 2

        return sd.System(hamiltonian, ([1.0, 0, 0], [0.0, 1, 0]), t_end=3, steps=20)

    soft, stiff = (sd.sweep(chain(k), "psd", 2, store=tmp_path).rows[0] for k in (1.0, 5.0))
    assert soft["reduction"] != stiff["reduction"]
    assert sd.sweep(chain(1.0), "psd", 2, store=tmp_path).rows == [soft]


def test_a_failed_run_is_recorded_while_the_rest_go_on_and_is_tried_again(tmp_path, trained, monkeypatch):
    working = task.run_training

    def short_of_memory(run, source):
        if run.dim == 2:
            raise MemoryError("no room")
        return working(run, source)

    with monkeypatch.context() as patch:
        patch.setattr(task, "run_training", short_of_memory)
        results = sd.sweep(WAVE, "psd", [2, 4], at=AT, store=tmp_path)
    assert [row["status"] for row in results.rows] == ["failed", "failed", "done", "done"]
    (failed,) = results.failed
    assert Store(tmp_path).result(failed.run).failure == "MemoryError: no room"
    assert not sd.sweep(WAVE, "psd", [2, 4], at=AT, store=tmp_path).missing
    assert trained == [("psd", 4), ("psd", 2)]


def test_a_diverged_solve_is_a_result_with_its_step(tmp_path, unstable_under_pod):
    system, at = unstable_under_pod, {"k": [0.0, 0.2]}
    results = sd.sweep(system, ["pod", "psd"], 2, at=at, store=tmp_path)
    assert [row["status"] for row in results.rows] == ["done", "diverged", "done", "done"]
    diverged = results.rows[1]
    basis = sd.reduce(system, "pod", dim=2).decode(np.eye(2)).T
    field = np.array([[0.2, 0, 1, 0], [0, 0, 0, 1], [-0.05, 0, -0.2, 0], [0, -3, 0, 0]])
    rate = np.linalg.eigvals(basis.T @ field @ basis).real.max()
    # With dt = 2, each midpoint step multiplies the state by this, until it overflows.
    growth = (1 + rate) / (1 - rate)
    assert diverged["diverged_at"] == pytest.approx(math.log(sys.float_info.max, growth), rel=0.01)
    assert diverged["reduction"] == math.inf
    assert not results.missing
    assert sd.sweep(system, ["pod", "psd"], 2, at=at, store=tmp_path).rows == results.rows


def test_a_diverging_full_model_is_named_and_the_model_is_kept(tmp_path, unstable_under_pod):
    (failed,) = sd.sweep(unstable_under_pod, "psd", 2, at={"k": [0.0, 0.6]}, store=tmp_path).failed
    assert "The full model diverged" in failed.failure
    assert "k = 0.6" in failed.failure
    assert list(failed.errors) == [(("k", 0.0),)]
    assert Store(tmp_path).model_path(failed.run).exists()


def test_a_folder_that_cannot_be_made_is_refused_before_any_work(tmp_path, trained):
    (tmp_path / "file").touch()
    with pytest.raises(sd.InputError, match="Cannot keep results"):
        sd.sweep(WAVE, "psd", 4, store=tmp_path / "file")
    assert not trained
