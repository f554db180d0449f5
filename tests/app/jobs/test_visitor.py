"""Visitors with real runs: sharing, privacy, limits and coming back."""

import threading
from dataclasses import replace

import numpy as np
import pytest

import sympdash as sd
from sympdash.app.jobs import visitor as visitor_module
from sympdash.app.jobs import visitors as visitors_module
from sympdash.app.jobs.cache import RunCache
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.queue import JobQueue, State
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.jobs.visitors import Visitors
from sympdash.engine.data.sampling import Sampling

PATIENCE = 300
WAVE = sd.LinearWave(nodes=16)
PSD = sd.Run.describe(WAVE, "psd", 4)


@pytest.fixture
def server(tmp_path):
    server = Visitors(Limits(), RunCache(tmp_path), JobQueue())
    yield server
    server.queue.stop(PATIENCE)


@pytest.fixture
def release(server):
    """Keeps the server's one worker busy until it is called."""
    started, go = threading.Event(), threading.Event()
    server.queue.submit(lambda: [started.set(), go.wait(PATIENCE)])
    assert started.wait(PATIENCE)
    yield go.set
    go.set()


@pytest.fixture
def computed(monkeypatch):
    """The runs that were really carried out."""
    runs, carry_out = [], visitor_module.run_training
    monkeypatch.setattr(visitor_module, "run_training", lambda run, s: runs.append(run) or carry_out(run, s))
    return runs


def finish(entry):
    assert entry.ticket.wait(PATIENCE).state == State.DONE, entry.ticket.status.error
    return entry.model


def uploaded():
    data = sd.snapshots(WAVE, count=3)
    return sd.Snapshots(data.states, data.times, data.parameters)


def test_thirty_visitors_get_their_own_results_and_each_run_is_computed_once(server, release, computed):
    runs = [sd.Run.describe(WAVE, "psd", 2 + 2 * (number % 10)) for number in range(30)]
    entries = [server.arrive(str(number)).train(run) for number, run in enumerate(runs)]
    assert [entry.ticket.status.position for entry in entries] == [*range(1, 11)] * 3
    entries[0].ticket.cancel()
    release()
    assert [finish(entry).run for entry in entries[1:]] == runs[1:]
    assert computed == [*runs[1:10], runs[0]]  # the run given up keeps the place of its next watcher


def test_runs_on_uploads_are_neither_shared_nor_written_to_disk(server, release, computed, tmp_path):
    data = uploaded()
    run = sd.Run.describe(data, "pod", 4)
    first, second = (server.arrive(name).train(run, data, "secret.npz") for name in "ab")
    release()
    assert finish(first) is not finish(second)
    assert computed == [run, run]
    assert server.arrive("c").runs == ()
    assert not list(tmp_path.iterdir())


def test_an_uploaded_model_never_stands_in_for_the_run_that_it_claims(server, computed):
    visitor, model = server.arrive("a"), sd.reduce(WAVE, "psd", 4)
    visitor.add_model(model, "mine.safetensors")
    assert server.cache.load(model.run.key) is None
    assert finish(visitor.train(model.run)) is not model
    assert computed == [model.run]


def test_pressing_train_twice_is_one_run(server, release):
    visitor = server.arrive("a")
    assert visitor.train(PSD, label="first").ticket is visitor.train(PSD).ticket
    assert [entry.label for entry in visitor.runs] == ["first"]


def test_finished_runs_and_the_table_survive_a_restart(server, computed, tmp_path):
    before = finish(server.arrive("a").train(PSD, label="=1+1 <b>"))
    restarted = Visitors(Limits(), RunCache(tmp_path), server.queue)
    (entry,) = restarted.arrive("a").runs
    assert entry.label == "=1+1 <b>"
    np.testing.assert_array_equal(entry.model.solve(mu=0.5).states, before.solve(mu=0.5).states)
    stranger = restarted.arrive("b")
    assert stranger.runs == ()
    assert stranger.train(PSD, WAVE).origin == "cache"
    assert computed == [PSD]


def test_an_edited_hamiltonian_never_gets_the_old_result(server):
    def train(name, stiffness):
        system = sd.System(lambda q, p: (p @ p + stiffness * q @ q) / 2, ([1, 0], [0, 1]), t_end=1, steps=9)
        entry = server.arrive(name).train(sd.Run.describe(system, "psd", 2), system)
        assert finish(entry).can_solve
        return entry.origin

    assert [train("a", 1.0), train("b", 1.0), train("c", 2.0)] == ["queue", "cache", "queue"]


def test_a_reload_finds_its_run_and_a_visitor_who_left_loses_it(server, release, monkeypatch):
    staying, leaving = (server.arrive(name) for name in "ab")
    kept, dropped = staying.train(PSD), leaving.train(replace(PSD, dim=2))
    for name in "ab":
        server.leave(name)
    assert leaving.present
    assert server.arrive("a").runs == (kept,)
    monkeypatch.setattr(visitor_module, "GRACE_SECONDS", 0)
    release()
    finish(kept)
    assert (dropped.ticket.wait(PATIENCE).state, dropped.model) == (State.CANCELLED, None)


def test_only_recent_absent_visitors_are_remembered(server):
    present = server.arrive("present")
    for number in range(200):
        server.arrive(str(number))
        server.leave(str(number))
    assert len(server) == visitors_module.ABSENT_VISITORS + 1
    assert server.arrive("present") is present


def test_a_visitor_has_a_bounded_number_of_jobs_and_others_are_unaffected(server, release):
    greedy = server.arrive("a")
    tickets = [greedy.submit(lambda: [1]) for _ in range(server.limits.jobs)]
    tickets[0].pause()
    with pytest.raises(sd.InputError, match="already have 4 jobs"):
        greedy.train(PSD)
    assert greedy.runs == ()
    assert server.arrive("b").train(PSD).ticket.status.position == 1
    tickets[1].cancel()
    assert greedy.train(PSD).ticket.status.position == 1


@pytest.mark.parametrize(
    ("run", "noun"),
    [
        (replace(PSD, dim=130), "latent dimensions"),
        (sd.Run.describe(WAVE, "sae", 4, steps=100_001), "training steps"),
        (replace(PSD, system=replace(PSD.system, name="membrane", resolved=(("nodes", 1000),))), "nodes"),
        (sd.Run.describe(WAVE, "psd", 4, sampling=Sampling(count=201)), "trajectories"),
        (sd.Run.describe(WAVE, "psd", 4, sampling=Sampling(t_end=2000)), "time steps"),
        (
            sd.Run.describe(WAVE, "psd", 4, sampling=Sampling(count=200, t_end=200)),
            "numbers in the snapshots",
        ),
    ],
)
def test_runs_beyond_the_limits_are_refused_before_they_are_queued(server, run, noun):
    with pytest.raises(sd.InputError, match=f"at most [0-9,]+ {noun}"):
        server.arrive("a").train(run)
    assert server.queue.unfinished() == []


def test_the_limits_admit_every_default_system_and_a_large_wave():
    visitor = Visitor(Limits())
    for name, settings in [*((name, {}) for name in sd.SYSTEMS), ("wave", {"nodes": 16_384})]:
        system = visitor.limits.build_system(name, settings)
        visitor.limits.check_run(sd.Run.describe(system, "sae", 2, preset="accurate"))
    with pytest.raises(sd.InputError, match="at most 20,000 nodes, not 22,500"):
        visitor.limits.build_system("membrane", {"nodes": 150})


@pytest.mark.parametrize(("limit", "noun"), [("steps", "training steps"), ("weights", "weights")])
def test_what_a_preset_implies_is_limited_too(limit, noun):
    entry = Visitor(Limits(**{limit: 10})).train(sd.Run.describe(WAVE, "sae", 4))
    assert f"at most 10 {noun}" in entry.ticket.wait(PATIENCE).error


def test_a_diverged_training_says_so_keeps_its_best_model_and_is_not_cached(server):
    reckless = {
        "layers": "linear-activation",
        "optimizer": "sgd",
        "schedule": "constant",
        "learning_rate": 10,
    }
    run = sd.Run.describe(WAVE, "sae", 4, depth=1, dynamics_weight=0, **reckless)
    with pytest.raises(sd.TrainingDiverged) as caught:
        sd.reduce(WAVE, "sae", 4, **dict(run.options))
    assert np.isfinite(caught.value.best.decode(np.ones(4))).all()
    entry = server.arrive("a").train(run)
    assert "Training diverged at step" in entry.ticket.wait(PATIENCE).error
    assert entry.model.dim == 4
    assert server.cache.load(entry.run.key) is None


ENDLESS = sd.Run.describe(WAVE, "sae", 2, depth=1, width=4, steps=100_000)


def past_a_checkpoint(entry):
    while not (record := entry.ticket.wait(0.02).record) or not record.history:
        assert not entry.ticket.status.finished
    return entry


def test_a_restart_keeps_cancelled_runs_apart_from_finished_ones_and_the_seconds_of_both(server, tmp_path):
    visitor = server.arrive("a")
    finish(visitor.train(PSD))
    past_a_checkpoint(visitor.train(ENDLESS, label="stopped")).ticket.cancel()
    visitor.take_stock()
    restarted = Visitors(Limits(), RunCache(tmp_path), server.queue).arrive("a")

    def facts(entry):
        status = entry.ticket.status
        progress = status.record
        return entry.run, entry.label, status.state, progress.step, progress.steps, progress.seconds

    assert list(map(facts, restarted.runs)) == list(map(facts, visitor.runs))
    assert all(entry.ticket.status.record.seconds > 0 for entry in restarted.runs)
    before, after = (one.runs[1].model.decode(np.ones(2)) for one in (visitor, restarted))
    np.testing.assert_array_equal(before, after)
    assert not restarted.has_result(ENDLESS)


def test_whoever_comes_to_watch_sees_a_finished_run_again_or_skips_to_its_result(server, computed):
    finish(server.arrive("a").train(PSD))
    newcomer = server.arrive("b")
    for label in ("first", ""):
        entry = newcomer.train(PSD, label=label, watch=True)
        finish(entry)
    newcomer.take_stock()
    assert (newcomer.runs, entry.label, computed) == ((entry,), "first", [PSD] * 3)

    hurried, gate = server.arrive("c"), threading.Event()
    server.queue.submit(lambda: [gate.wait(PATIENCE)])
    hurried.skip(hurried.train(PSD, watch=True))
    gate.set()
    assert [(entry.origin, entry.model.run) for entry in hurried.runs] == [("cache", PSD)]


@pytest.mark.parametrize(("remaining", "joins"), [(60.0, True), (0.5, False)])
def test_a_watcher_joins_a_training_unless_it_is_nearly_over(server, monkeypatch, remaining, joins):
    record = replace(next(sd.training(WAVE, "psd", 4)), step=90, steps=100, remaining=remaining, done=False)
    reached, gate = threading.Event(), threading.Event()

    def training(run, source):
        yield record
        reached.set()
        gate.wait(PATIENCE)

    monkeypatch.setattr(visitor_module, "run_training", training)
    server.arrive("a").train(PSD, watch=True)
    assert reached.wait(PATIENCE)
    seen = server.arrive("b").train(PSD, watch=True).ticket.status.record
    gate.set()
    assert (seen is record) == joins


def test_removals_are_undone_in_turn(server):
    visitor = server.arrive("a")
    runs = tuple(visitor.train(replace(PSD, dim=dim)) for dim in (2, 4, 6))
    for entry in runs[1::-1]:
        finish(entry)
        visitor.remove(entry)
    assert [visitor.undo_removal() for _ in range(3)] == [runs[0], runs[1], None]
    assert visitor.runs == runs
