"""The Study page's state, driven by setting its parameters."""

import threading

import pytest

import sympdash as sd
from sympdash.app.jobs.cache import RunCache
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.queue import JobQueue, State
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.links import set_from_text
from sympdash.app.state.study import OWN_SYSTEM, Study

PATIENCE = 300


@pytest.fixture
def visitor():
    return Visitor(Limits(), JobQueue())


def linear(visitor, **settings):
    study = Study(visitor)
    study.param.update({"methods": ["psd", "pod"], "dims": "4, 10"} | settings)
    return study


def finish(study, visitor):
    for ticket in visitor.queue.unfinished(visitor):
        ticket.wait(PATIENCE)
    study.refresh()


def hold_up(queue):
    """Occupy the queue's worker until the returned event is set."""
    gate = threading.Event()
    queue.submit(lambda: [gate.wait(PATIENCE)])
    return gate


@pytest.mark.parametrize("preset", ["figure-4", "ablation", "dynamics-loss"])
def test_each_preset_is_complete_without_any_work(visitor, preset):
    study = Study(visitor)
    study.preset = preset
    assert not study.results.missing
    assert not study.edited
    assert all(row["shipped"] for row in study.results.rows)
    study.start()
    assert study.status is None


def test_only_what_is_missing_is_computed_and_a_reload_finds_it(visitor):
    study = linear(visitor)
    assert study.edited
    assert [(run.method, run.dim) for run in study.results.missing] == [("pod", 4), ("pod", 10)]
    study.start()
    finish(study, visitor)
    assert (study.status.state, study.status.record.total) == (State.DONE, 2)
    rows = {(row["method"], row["dim"], row["mu"]): row for row in study.results.rows}
    assert rows["pod", 10, 0.625]["reduction"] == pytest.approx(0.657617, abs=1e-6)
    assert [rows[method, 4, 0.51]["shipped"] for method in ("psd", "pod")] == [True, False]
    assert linear(visitor).results.rows == study.results.rows
    assert not visitor.runs


def test_shipped_results_can_be_checked(visitor):
    study = linear(visitor, methods=["psd"])
    shipped = [row["reduction"] for row in study.results.rows]
    study.use_shipped = False
    assert not study.results.rows
    study.start()
    finish(study, visitor)
    assert [row["reduction"] for row in study.results.rows] == pytest.approx(shipped)
    assert not any(row["shipped"] for row in study.results.rows)


def test_a_new_test_value_keeps_the_figures_of_the_others(tmp_path):
    visitor = Visitor(Limits(), JobQueue(), RunCache(tmp_path))
    study = linear(visitor, methods=["pod"], dims="4")
    for study.tests in ("mu=0.5", "mu=0.6"):
        study.start()
        finish(study, visitor)
    study.tests = "mu=0.5, 0.6"
    assert not study.results.missing
    assert len(list(tmp_path.glob("*.safetensors"))) == 1


def test_a_class_shares_one_job_and_one_visitors_stop_ends_it_for_nobody_else(visitor):
    other, gate = Visitor(Limits(), visitor.queue), hold_up(visitor.queue)
    mine, theirs = linear(visitor), linear(other)
    mine.start()
    theirs.start()
    assert mine.busy
    assert mine.status.position == theirs.status.position
    mine.stop()
    gate.set()
    finish(theirs, other)
    mine.refresh()
    assert not theirs.results.missing
    assert (mine.status.state, len(mine.results.missing)) == (State.CANCELLED, 2)


def test_a_failed_run_shows_its_cause_and_the_rest_go_on(visitor):
    study = linear(visitor, methods=["sae:width=2048:depth=20:linear_stage=false", "pod"], dims="4")
    study.start()
    finish(study, visitor)
    assert [line.label for line in study.results.summary if line.figures["reduction"]] == ["pod"]
    assert "at most 5,000,000 weights" in study.results.summary[0].notes[0]


@pytest.mark.parametrize("settings", [{"methods": ["sae:steps=9999999"]}, {"dims": "200"}])
def test_the_servers_limits_hold(visitor, settings):
    with pytest.raises(sd.InputError, match="This server allows"):
        linear(visitor, **settings).start()
    assert not visitor.queue.unfinished()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dims", "3"),
        ("dims", "2..1000"),
        ("seeds", "0..99"),
        ("methods", "psd,<img>"),
        ("tests", "nu=1"),
        ("tests", "mu=" + ",".join(map(str, range(9)))),
        ("margin", "7"),
        ("preset", "x"),
        ("system", OWN_SYSTEM),
    ],
)
def test_a_value_that_cannot_be_read_changes_nothing(visitor, name, text):
    study = Study(visitor)
    rows = study.results.rows
    with pytest.raises(sd.InputError):
        set_from_text(study, name, text)
    assert not study.edited
    assert study.results.rows == rows


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"methods": []}, "at least one"),
        ({"seeds": "0..19"}, "at most 300 runs"),
        ({"dims": "400"}, "larger than the state"),
        ({"system": "membrane"}, "whole state"),
    ],
)
def test_settings_that_do_not_go_together_are_explained_and_can_be_undone(visitor, settings, problem):
    study = Study(visitor)
    study.param.update(settings)
    assert study.results is None
    assert problem in study.problem
    study.start()
    study.reset()
    assert (study.problem, study.results.missing, study.status) == ("", [], None)


def test_another_system_brings_its_own_tests_and_dimensions(visitor):
    mine = sd.System(
        lambda q, p, k: (p @ p + k * q @ q) / 2, ([1.0, 0, 2], [0.0, 1, 0]), {"k": (1, 2)}, t_end=1, steps=9
    )
    study = Study(visitor, mine)
    study.methods = ["psd"]
    study.system = OWN_SYSTEM
    assert (study.dims, study.tests, study.margin) == ("4, 6", "k=1.21, 1.37, 1.53, 1.83", None)
    study.dims = "4"
    study.start()
    finish(study, visitor)
    assert study.results.summary[0].figures["reduction"] < 1e-10  # The motion stays in four dimensions.
    assert OWN_SYSTEM not in Study(visitor).param.system.objects


def test_a_finished_study_is_still_finished_after_a_restart(tmp_path):
    before, after = (Visitor(Limits(), JobQueue(), RunCache(tmp_path)) for _ in range(2))
    study = linear(before, methods=["pod"], dims="4")
    for study.tests in ("mu=0.5", "mu=0.6"):
        study.start()
        finish(study, before)
        assert study.share == 1
    study.tests = "mu=0.5, 0.6"
    again = linear(after, methods=["pod"], dims="4", tests="mu=0.5, 0.6")
    assert (again.results.missing, again.results.rows) == ([], study.results.rows)


@pytest.mark.parametrize("name", ["mu", "\N{GREEK SMALL LETTER MU}", "\N{MICRO SIGN}"])
def test_a_test_parameter_may_be_typed_as_it_is_shown(visitor, name):
    assert linear(visitor, tests=f"{name} = 0.5").results.sweep.tests == ((("mu", 0.5),),)
