"""A search on the workbench."""

import runpy
from dataclasses import replace

import pytest

import sympdash as sd
from sympdash.app.jobs.cache import RunCache
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.pages.workbench.search import SearchView
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.script import script_for
from sympdash.app.state.workbench.settings import BenchSettings
from sympdash.files import model_file


@pytest.fixture
def bench(tmp_path):
    bench = Workbench(Visitor(Limits(), JobQueue(), RunCache(tmp_path)))
    bench.settings.param.update(system_settings={"nodes": 16}, sampling={"count": 6})
    bench.settings.param.update(method="auto", options={"tolerance": 0.05, "among": "psd"})
    bench.refresh()
    yield bench
    bench.visitor.queue.stop()


def finish(bench):
    bench.train()
    bench.entry.ticket.wait(300)
    return bench.wait()


def test_the_result_stands_beside_baselines_of_its_own_dimension(bench):
    assert bench.wait().dim == 4
    scene, model = finish(bench), bench.model
    assert model.accuracy.met
    assert {compared.model.dim for compared in scene.compared} == {model.dim} == {scene.dim}
    assert scene.solution(scene.chosen).errors.motion < 0.05
    assert bench.visitor.cache.load(bench.entry.run.key).accuracy == model.accuracy
    (view := SearchView(bench)).update()
    drawn = view.layout[0].object.select_one({"name": "trials"}).data
    assert (model.accuracy.trial.cost, model.accuracy.error) in zip(drawn["x"], drawn["y"], strict=True)


@pytest.mark.parametrize("budget", [{}, {"budget": 0.0}])
def test_the_link_and_the_script_repeat_it(bench, tmp_path, monkeypatch, capsys, budget):
    monkeypatch.chdir(tmp_path)
    bench.settings.options = bench.settings.options | budget
    scene, texts, linked = finish(bench), bench.settings.link_texts(), BenchSettings(bench.visitor)
    for key, apply in linked.link_setters():
        if key in texts:
            apply(texts[key])
    assert linked.selection.run == bench.entry.run
    (tmp_path / "again.py").write_text(script_for(bench.entry, scene.testbed, scene.case), encoding="utf-8")
    assert model_file.to_bytes(runpy.run_path("again.py")["rom"]) == model_file.to_bytes(bench.model)
    assert "another run" not in capsys.readouterr().out


def test_a_search_is_within_the_servers_limits(bench):
    with pytest.raises(sd.InputError, match="at most 128 latent dimensions"):
        bench.settings.options = {"tolerance": 0.01, "max_dim": 200}
    with pytest.raises(sd.InputError, match="at most 200 trajectories"):
        bench.settings.options = {"extra_trajectories": 500}
    system = sd.LinearWave(nodes=4000)
    search, accurate = (
        Demand.of(sd.Run.describe(system, *request, **options), system)
        for *request, options in (("auto", 4, {}), ("sae", 4, {"preset": "accurate"}))
    )
    assert search.run_bytes() > replace(accurate, count=accurate.count + 32).run_bytes()
    with pytest.raises(sd.InputError, match=r"\d+ extra trajectories"):
        Limits(job_bytes=search.run_bytes() - 1).admit(search, Demand.run_bytes)
