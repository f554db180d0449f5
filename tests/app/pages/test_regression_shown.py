"""The workbench shows only what a method has: no training for a basis, and no dimension for a regression."""

import pytest

import sympdash as sd
from sympdash.app.components.player import Player
from sympdash.app.jobs.queue import JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.pages.workbench.network import drawing
from sympdash.app.pages.workbench.overview import Overview
from sympdash.app.pages.workbench.summary import summary
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.run_table import RunTable
from sympdash.app.state.workbench.script import script_for


@pytest.fixture
def bench():
    bench = Workbench(Visitor(queue=JobQueue()), sd.LinearWave(nodes=12))
    yield bench
    bench.visitor.queue.stop()


def titles(bench):
    bench.wait()
    overview = Overview(bench, Player())
    overview.update()
    return [pane.object.title.text for pane in overview.layout if pane.visible]


def test_only_a_method_that_trains_has_training_curves(bench):
    assert titles(bench)[-1] == "Training: none yet"
    bench.settings.method = "psd"
    assert titles(bench) == ["Relative error", "Energy", "Latent phase portrait"]


def test_a_regression_leaves_the_dimension_to_the_baselines_and_refuses_later_times(
    bench, tmp_path, monkeypatch
):
    bench.settings.param.update(method="regression", options={"regressor": "spline"})
    bench.train()
    bench.entry.ticket.wait()
    bench.settings.dim = 6
    assert titles(bench) == ["Relative error", "Energy"]
    assert [compared.run.dim for compared in bench.scene.compared] == [6, 6, 0]
    assert "with no dynamics; POD and PSD keep 6" in summary(bench, behind=False)
    assert "Encoder" not in drawing(bench.model)

    monkeypatch.chdir(tmp_path)
    selection, row = bench.settings.selection, RunTable(bench).complete_rows()[-1]
    exec(script_for(bench.entry, selection.testbed, selection.case), found := {})
    assert (row["dim"], row["projection"]) == (None, None)
    assert row["reduction"] == pytest.approx(found["errors"].reduction)

    bench.settings.horizon = 2
    assert "no times beyond its data" in bench.wait().results[bench.entry.run]
