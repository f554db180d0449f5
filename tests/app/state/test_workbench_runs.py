"""The workbench's uploads and table of runs, and scripts that give the figures of its cards."""

import runpy
from dataclasses import astuple

import pytest

import sympdash as sd
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.queue import JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.run_table import RunTable
from sympdash.app.state.workbench.script import script_for
from sympdash.files.trajectories import trajectory_bytes

PATIENCE = 300
WAVE = sd.LinearWave(nodes=16)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = Workbench(Visitor(Limits(), JobQueue()))
    bench.settings.system_settings = {"nodes": 16}
    bench.refresh()
    yield bench
    bench.visitor.queue.stop()


def upload(bench, name, count):
    with open(name, "wb") as file:
        file.write(trajectory_bytes(sd.snapshots(WAVE, count=count), "npz"))
    bench.settings.use_snapshots(data := sd.read_snapshots(name), name)
    return data


def train(bench, **settings):
    for name, value in settings.items():
        setattr(bench.settings, name, value)
    bench.train()
    bench.entry.ticket.wait(PATIENCE)
    return bench.entry


def card(bench):
    scene = bench.wait()
    return scene.solution(scene.chosen).errors


def assert_the_script_gives_the_card(bench):
    shown, selection = card(bench), bench.settings.selection
    with open("again.py", "w", encoding="utf-8") as file:
        file.write(script_for(bench.entry, selection.testbed, selection.case))
    found = runpy.run_path("again.py")["errors"]
    assert (found.projection, found.reduction) == pytest.approx((shown.projection, shown.reduction))


def test_the_script_measures_at_the_parameters_and_time_span_on_display(bench, capsys):
    train(bench, method="psd", parameters={"mu": 0.6}, horizon=1.5)
    assert_the_script_gives_the_card(bench)
    assert "A full solve up to t = 1.5, mu = 0.6." in capsys.readouterr().out


def test_the_script_of_a_cancelled_run_stops_where_the_run_did(bench):
    bench.settings.param.update(dim=2, options={"depth": 1, "width": 4, "steps": 100_000})
    bench.train()
    while not (record := bench.entry.ticket.wait(0.02).record) or len(record.history) < 2:
        assert not bench.entry.ticket.status.finished
    bench.cancel()
    assert_the_script_gives_the_card(bench)


@pytest.mark.parametrize(
    ("count", "shown", "words"),
    [
        (7, {}, "Trajectory 4 of 7, held out"),
        (7, {"trajectory": 2}, "Trajectory 2 of 7, used in training"),
        (3, {"trajectory": 2}, "Trajectory 2 of 3, from t = 0.799 to 1, held out"),
        (3, {"times": "used in training"}, "Trajectory 1 of 3, from t = 0 to 0.799, used in training"),
    ],
)
def test_the_script_of_an_upload_measures_on_the_piece_on_display(bench, capsys, count, shown, words):
    upload(bench, "runs.npz", count)
    train(bench, method="pod", parameters=shown)
    assert_the_script_gives_the_card(bench)
    assert words in capsys.readouterr().out


def test_a_small_upload_opens_on_its_held_out_error(bench):
    data = upload(bench, "one.npz", 1)
    train(bench, dim=2, options={"depth": 1, "width": 4, "steps": 100})
    assert astuple(card(bench)) == pytest.approx(astuple(bench.entry.model.errors(against=data.split()[1])))


def test_a_second_upload_leaves_the_first_with_its_name_errors_and_script(bench):
    upload(bench, "runs.npz", 7)
    first, shown = train(bench, method="pod"), card(bench)
    upload(bench, "other.npz", 6)
    upload(bench, "other.npz", 5)
    train(bench, method="pod")
    assert bench.settings.labels[bench.settings.system] == "other.npz (2)"
    _, earlier, later = RunTable(bench).complete_rows()
    assert (earlier["system"], later["system"]) == ("runs.npz", "other.npz (2)")
    assert (earlier["projection"], earlier["held out"]) == (pytest.approx(shown.projection), True)
    bench.show(first)
    assert bench.settings.labels[bench.settings.system] == "runs.npz"
    assert_the_script_gives_the_card(bench)


def test_uploads_together_stay_within_the_limit_and_a_run_keeps_the_name_of_its_own(bench):
    bench.visitor.limits = Limits(upload_bytes=upload(bench, "first.npz", 7).states.nbytes)
    train(bench, method="pod")
    upload(bench, "second.npz", 5)
    assert [testbed.label for testbed in bench.settings.brought.values()] == ["second.npz"]
    assert RunTable(bench).complete_rows()[1]["system"] == "first.npz"


def test_runs_that_differ_only_in_their_sampling_say_so(bench):
    train(bench, method="psd", sampling={"count": 5})
    train(bench, sampling={"count": 5, "margin": 0.0})
    _, *rows = RunTable(bench).complete_rows()
    assert [row["sampling"] for row in rows] == [f"count=5 margin={WAVE.margin}", "count=5 margin=0.0"]


def test_an_uploaded_field_on_a_grid_is_a_picture(bench):
    made = sd.snapshots(sd.Membrane(nodes=6), count=2)
    bench.settings.use_snapshots(
        sd.Snapshots(made.states, made.times, made.parameters, grid=made.grid), "a.npz"
    )
    assert bench.wait().truth.q.shape[1:] == (6, 6)


def test_a_model_without_its_snapshots_asks_for_what_the_page_can_do(bench):
    made = sd.snapshots(WAVE, count=2)
    bench.open_model(sd.reduce(sd.Snapshots(made.states, made.times, made.parameters), "pod", 4), "pod")
    assert list(bench.wait().results.values()) == [
        "This model needs its snapshots. Upload them, and open the model again."
    ]
