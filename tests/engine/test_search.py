"""`auto` and `tolerance=`."""

import pickle
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.operations import TRANSCENDENTAL, count_operations
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.methods import operator_inference
from sympdash.engine.reduction.search import candidates, places, trials
from sympdash.engine.reduction.search.candidates import KNOWN, LEARNED, Candidate
from sympdash.engine.reduction.search.cost import solve_cost
from sympdash.engine.reduction.search.dimensions import Outcome, smallest_dim
from sympdash.files import model_file

WAVE = sd.LinearWave(nodes=24, sharpness=8.0)
FRESH = np.linspace(*WAVE.parameters["mu"], 25)


@pytest.fixture(scope="module")
def data():
    return sd.snapshots(WAVE, count=12)


@pytest.fixture(scope="module")
def truths():
    return sd.snapshots(WAVE, mu=FRESH)


@pytest.fixture
def table(monkeypatch):
    return lambda *rows: monkeypatch.setattr(candidates, "CANDIDATES", rows)


@pytest.fixture
def linear(table):
    table(*(c for c in candidates.CANDIDATES if c.method.startswith("psd")))


def alone(data):
    return sd.Snapshots(data.states, data.times, data.parameters)


@pytest.mark.parametrize("tolerance", [0.05, 0.001])
def test_a_tolerance_that_is_met_holds_at_fresh_values(data, truths, linear, tolerance):
    rom = sd.reduce(data, tolerance=tolerance)
    found = rom.accuracy
    assert (found.met, found.held_out, found.complete) == (True, True, True)
    assert rom.errors(against=truths).motion == pytest.approx(found.error, rel=0.1)
    assert found.trial.cost == min(t.cost for t in found.trials if t.error and t.error <= tolerance)
    assert (rom.method, rom.dim) == (found.trial.method, found.trial.dim)
    errors = [sd.reduce(data, "psd", found.psd_dim - less).errors(against=truths).motion for less in (0, 2)]
    assert errors[0] <= 1.05 * found.error < 1.1 * errors[1]


def test_a_named_method_gets_its_smallest_dimension(data, truths):
    rom = sd.reduce(data, "psd", tolerance=0.01)
    assert {trial.method for trial in rom.accuracy.trials} == {"psd"}
    smaller = sd.reduce(data, "psd", rom.dim - 2)
    assert rom.errors(against=truths).motion <= 0.01 < smaller.errors(against=truths).motion


def test_a_given_dimension_is_kept_and_a_miss_is_reported(data, linear):
    rom = sd.reduce(data, dim=6, tolerance=0.001)
    assert {trial.dim for trial in rom.accuracy.trials} == {6}
    assert (rom.accuracy.met, rom.accuracy.limit) == (False, "linear stage")
    assert "misses the tolerance of 0.001" in str(rom.accuracy)


def test_auto_keeps_the_most_accurate(data, truths, linear):
    rom = sd.reduce(data, "auto", dim=8)
    errors = [sd.reduce(data, c.method, 8).errors(against=truths).motion for c in candidates.CANDIDATES]
    assert rom.errors(against=truths).motion == pytest.approx(min(errors))
    assert rom.accuracy.met is None


def test_snapshots_alone_are_judged_on_what_no_candidate_saw(data, truths):
    rom = sd.reduce(alone(data), "operator-inference", tolerance=0.25, max_dim=16)
    held = np.setdiff1d(data.parameters["mu"], rom.origin.thetas)
    np.testing.assert_array_equal(held, data.parameters["mu"][[1, -2]])
    assert (rom.accuracy.met, rom.accuracy.held_out) == (True, True)
    assert rom.errors(against=data).motion == pytest.approx(rom.accuracy.error)
    assert rom.errors(against=truths).motion < 1.5 * rom.accuracy.error
    assert rom.run.data == data.digest


def test_two_trajectories_cannot_show_that_a_tolerance_is_met(data):
    found = sd.reduce(alone(data.select([5, 6])), "operator-inference", tolerance=0.1).accuracy
    assert found.error < 0.1
    assert (found.met, found.held_out, found.limit) == (False, False, "too few trajectories")


def bumps():
    """Uncoupled oscillators, of which the parameter excites a few. Each trajectory shows only its own."""
    x = np.linspace(0, 1, 30)
    return sd.System(
        lambda q, p, at: (p @ p + q @ q) / 2,
        lambda at: (np.exp(-(((x - at) / 0.2) ** 2)), np.zeros(30)),
        {"at": (0.0, 1.0)},
        t_end=6.0,
        steps=30,
        quadratic=[(1.0, np.eye(60))],
    )


def test_more_values_are_solved_where_data_are_lacking():
    system = bumps()
    few, fresh = sd.snapshots(system, count=4), sd.snapshots(system, at=np.linspace(0, 1, 25))
    starved = sd.reduce(few, "psd", tolerance=0.01, extra_trajectories=0).accuracy
    assert (starved.met, starved.limit) == (False, "too few trajectories")
    rom = sd.reduce(few, "psd", tolerance=0.01)
    assert rom.accuracy.met
    assert 0 < rom.accuracy.added == len(rom.origin.thetas) - 4
    assert rom.errors(against=fresh).motion < 0.015
    *_, again = run_training(rom.run, system)
    assert model_file.to_bytes(again.best) == model_file.to_bytes(rom)


def test_a_failure_is_a_trial_and_the_search_goes_on(data, table):
    table(Candidate("operator-inference", {"degree": 3}, 1), Candidate("psd", KNOWN, 2))
    few = data.select([0, 5, 11])
    first, second = sd.reduce(few, "auto", dim=4).accuracy.trials
    assert (first.error, "degree of at most 2" in first.note, second.error > 0) == (None, True, True)
    table(candidates.CANDIDATES[0])
    with pytest.raises(sd.InputError, match=r"no model that solves.*degree of at most 2"):
        sd.reduce(few, "auto", dim=4)


def test_a_training_counts_when_it_is_cut_short_and_that_can_be_repeated(data, table, monkeypatch):
    monkeypatch.setattr(trials, "FIRST_JUDGED_STEP", 300)
    small = {"depth": 2, "width": 16, "steps": 700}
    table(Candidate("psd", KNOWN, 1), Candidate("sae", LEARNED | small, 2, (1,)))
    stopped = next(p.best for p in sd.training(data, "auto", dim=4) if p.best.method == "sae")
    found = stopped.accuracy
    assert (found.complete, found.trial.note) == (False, "at step 300")
    assert found.error < found.trials[0].error
    again = sd.reduce(data, "auto", dim=4, stop_at=found.step)
    np.testing.assert_array_equal(again.solve(mu=0.5).states, stopped.solve(mu=0.5).states)


def test_a_search_that_runs_out_of_time_names_the_run_that_repeats_it(data):
    rom = sd.reduce(data, tolerance=0.001, budget=0)
    assert (len(rom.accuracy.trials), rom.accuracy.complete) == (1, False)
    assert "budget" not in dict(rom.run.options)
    *_, again = run_training(rom.run)
    assert model_file.to_bytes(again.best) == model_file.to_bytes(rom)


def test_what_cannot_win_is_neither_trained_nor_inferred(data, table, monkeypatch):
    table(*(c for c in candidates.CANDIDATES if c.method in ("psd", "operator-inference", "sae")))
    monkeypatch.setattr(operator_inference, "_infer", None)
    steps = []
    found = sd.reduce(data, tolerance=0.05, on_progress=lambda p: steps.append(p.step)).accuracy
    assert {trial.note for trial in found.trials if trial.method == "sae"} == {
        "skipped: it would be no cheaper"
    }
    assert steps == sorted(steps)
    assert steps[-1] == trials.JUDGING_STEPS * len(found.trials)


def test_fitted_dynamics_that_are_far_off_get_one_trial(table):
    table(Candidate("psd", KNOWN, 1), Candidate("operator-inference", {"degree": 0}, 2))
    system = sd.System(
        lambda q, p, k: (p @ p + k * q @ q) / 2,
        ([1.0, 0, 0], [0, 1.0, 0]),
        {"k": (1, 9)},
        t_end=3.0,
        steps=20,
    )
    *_, last = (found := sd.reduce(sd.snapshots(system, count=4), tolerance=0.01).accuracy).trials
    assert (found.met, last.limit) == (True, "dynamics")
    assert [trial.method for trial in found.trials].count("operator-inference") == 1


def test_only_a_learned_hamiltonian_costs_the_same_on_a_finer_grid():
    def cost(nodes, hamiltonian):
        few = sd.snapshots(sd.SineGordon(nodes=nodes), count=2, t_end=1.0)
        return solve_cost(next(sd.training(few, "psd", 4, hamiltonian=hamiltonian)).model)

    assert cost(32, "learned") == cost(128, "learned")
    assert cost(128, "known") > 2 * cost(32, "known")


def test_operations_are_those_that_depend_on_the_state_and_are_needed():
    def field(x, matrix):
        return (jnp.sin((2 * matrix) @ x), jnp.exp(x))[0]

    assert count_operations(field, np.ones(5), np.ones((3, 5))) == 2 * 15 + 3 * TRANSCENDENTAL


@pytest.mark.parametrize("first", [2, 4, 30, 100])
@pytest.mark.parametrize(("needed", "affordable"), [(2, 100), (22, 100), (22, 22), (22, 20), (200, 100)])
def test_the_smallest_dimension_is_found_in_few_attempts(first, needed, affordable):
    def attempt(dim):
        yield dim
        return Outcome.COSTLY if dim > affordable else Outcome.ENOUGH if dim >= needed else Outcome.SHORT

    def search():
        yield (yield from smallest_dim(attempt, first, 100))

    *tried, found = search()
    assert found == (needed if needed <= affordable else None)
    assert len(set(tried)) == len(tried) <= 9


def test_checks_lie_in_the_gaps_and_held_out_data_near_the_edges():
    line = np.linspace(0, 1, 9)[:, None]
    nearest = np.abs(places.gaps(line) - (line[1:] + line[:-1]).T / 2).min(axis=0)
    assert nearest.max() < 0.002
    cloud = np.random.default_rng(0).random((60, 3))
    cloud = (cloud - cloud.min(axis=0)) / np.ptp(cloud, axis=0)
    held, radii = places.to_hold_out(cloud, 10), np.linalg.norm(cloud - 0.5, axis=1)
    assert len(set(held)) == 10
    assert radii[held].mean() > np.quantile(radii, 0.6)
    np.testing.assert_array_equal(np.ptp(np.delete(cloud, held, axis=0), axis=0), 1)


def test_the_accuracy_goes_with_the_model(data):
    rom = sd.reduce(data, "psd", tolerance=0.05)
    for copy in (model_file.from_bytes(model_file.to_bytes(rom), WAVE), pickle.loads(pickle.dumps(rom))):
        assert (copy.accuracy, copy.run, copy.origin.run) == (rom.accuracy, rom.run, rom.origin.run)
    assert rom.accuracy.headline in rom._repr_html_()
    assert rom.accuracy._repr_html_().count("<td") > 6 * len(rom.accuracy.trials)
    assert sd.reduce(data, "psd").accuracy is None
    broken = rom.with_accuracy(
        replace(rom.accuracy, trials=(rom.accuracy.trial._replace(limit="x"),), chosen=0)
    )
    with pytest.raises(sd.InputError, match="not a valid model: Unknown limit"):
        model_file.from_bytes(model_file.to_bytes(broken))


def test_a_sweep_takes_auto(linear):
    results = sd.sweep(WAVE, ["psd", "auto"], 8, at={"mu": [0.5]})
    psd, auto = (row["motion"] for row in results.rows)
    assert auto < psd


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"tolerance": 0}, "tolerance must be between"),
        ({"tolerance": "1%"}, "tolerance must be a finite number"),
        ({"method": "pod", "tolerance": 0.1}, "and not pod"),
        ({"method": "sae", "tolerance": 0.1, "width": 8}, "Leave out width or tolerance"),
        ({"method": "psd", "budget": 3}, "psd has no option 'budget'"),
        ({"method": "operator-inference", "tolerance": 0.1, "hamiltonian": "known"}, "never uses"),
        ({"tolerance": 0.1, "dim": 0}, "dim must be an even"),
    ],
)
def test_a_request_that_cannot_be_searched_is_refused_at_once(request_, message):
    with pytest.raises(sd.InputError, match=message):
        sd.training(WAVE, **request_)
