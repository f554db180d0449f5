"""The workbench's state, driven by setting parameters."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memo import MEMO
from sympdash.app.jobs.queue import JobQueue, State
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.run_table import RunTable
from sympdash.app.state.workbench.settings import BenchSettings
from sympdash.app.state.workbench.thinning import error_map, even_indices
from sympdash.files import model_file
from sympdash.files.shipped import shipped_model

PATIENCE = 300


@pytest.fixture
def bench():
    bench = Workbench(Visitor(Limits(), JobQueue()))
    bench.refresh()
    yield bench
    bench.visitor.queue.stop()


def errors(scene):
    return {run.method: thinned.errors for run, thinned in scene.results.items()}


def springs(**parameters):
    return sd.System(
        hamiltonian=lambda q, p, k=1.0, m=1.0: (p @ p / m + k * q @ (np.arange(1, 4) * q)) / 2,
        initial_state=([1.0, 0.5, 0.2], [0.0, 0.1, 0.0]),
        parameters=parameters,
        t_end=3.0,
        steps=30,
    )


def test_first_view_is_the_shipped_model_beside_both_baselines(bench):
    found = errors(bench.wait())
    assert bench.entry is bench.shipped
    assert list(found) == ["pod", "psd", "sae"]
    assert found["sae"].reduction == pytest.approx(shipped_model().errors(mu=0.51).reduction)
    assert found["sae"].reduction < found["psd"].reduction / 10


def test_the_papers_sampling_gives_the_published_baselines(bench):
    bench.settings.param.update(sampling={"margin": 0.0}, parameters={"mu": 0.625}, dim=10)
    found = errors(bench.wait())
    assert found["psd"].reduction == pytest.approx(0.603378, abs=1e-6)
    assert found["pod"].reduction == pytest.approx(0.657617, abs=1e-6)


@pytest.mark.parametrize(
    "change", [{"dim": 6}, {"seed": 1}, {"options": {"depth": 2}}, {"system_settings": {"nodes": 32}}]
)
def test_a_result_goes_at_once_when_its_settings_do(bench, change):
    bench.wait()
    bench.settings.param.update(**change)
    assert bench.model is None
    assert "sae" not in errors(bench.scene)
    assert all(run.dim == bench.settings.dim for run in bench.scene.results)
    assert set(errors(bench.wait())) == {"pod", "psd"}


def test_the_last_of_many_quick_moves_is_the_one_shown(bench):
    bench.wait()
    for mu in np.linspace(0.45, 0.6, 20):
        bench.settings.parameters = {"mu": mu}
    scene = bench.wait()
    assert not bench.behind
    np.testing.assert_allclose(scene.truth.q, sd.LinearWave().solve(mu=0.6).q, atol=1e-6)
    assert (scene.outside_range, scene.data_end) == ({}, None)


def test_parameters_and_times_beyond_the_data_are_marked(bench):
    bench.settings.param.update(parameters={"mu": 0.73}, horizon=1.5)
    scene = bench.wait()
    assert scene.outside_range == {"mu": shipped_model().parameters["mu"]}
    assert (scene.data_end, scene.truth.times[-1]) == (1.0, 1.5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dim": 3}, "even"),
        ({"dim": 200}, "at most 128"),
        ({"parameters": {"mu": float("nan")}}, "finite"),
        ({"parameters": {"mu": 50.0}}, "between"),
        ({"options": {"tied": True, "encoder_depth": 2}}, "tied"),
        ({"system": "membrane", "system_settings": {"nodes": 900}}, "nodes"),
    ],
)
def test_a_refused_change_is_undone(bench, change, cause):
    before = bench.settings.param.values()
    with pytest.raises(sd.InputError, match=cause):
        bench.settings.param.update(**change)
    assert bench.settings.param.values() == before


def test_pause_resume_cancel_and_reload(bench):
    bench.settings.options = {"steps": 100_000}
    bench.train()
    ticket = bench.entry.ticket
    while not (record := ticket.wait(0.05).record) or not record.step:
        assert not ticket.status.finished
    bench.pause()
    paused = bench.status
    assert paused.state is State.PAUSED
    assert bench.wait().compared[-1].model is paused.record.model

    reloaded = Workbench(bench.visitor)
    reloaded.find_unfinished()
    assert (reloaded.settings.options, reloaded.status) == ({"steps": 100_000}, paused)

    reloaded.resume()
    while ticket.wait(0.05).record is paused.record:
        assert not ticket.status.finished
    reloaded.cancel()
    assert reloaded.status.state is State.CANCELLED
    assert reloaded.model is reloaded.status.record.best


def test_the_table_compares_runs_and_returns_to_their_settings(bench):
    bench.settings.param.update(method="psd", dim=8, options={"balance": True})
    bench.train("balanced")
    balanced = bench.entry.ticket.wait(PATIENCE).record.best
    bench.settings.system = "oscillators"
    assert bench.settings.dim == 2
    bench.train()
    bench.entry.ticket.wait(PATIENCE)

    bench.show(bench.entries[1])
    assert (bench.settings.system, bench.settings.dim, bench.model) == ("wave", 8, balanced)
    _, ours, elsewhere = RunTable(bench).complete_rows()
    assert (ours["label"], ours["at mu"], elsewhere["reduction"]) == ("balanced", 0.51, None)
    assert ours["reduction"] == pytest.approx(balanced.errors(mu=0.51).reduction)


def test_the_network_is_known_before_it_is_trained(bench):
    bench.settings.options = {"depth": 2, "width": 8}
    bench.wants_network = True
    bench.wait()
    assert bench.model is None
    assert [block.width for block in bench.network.layers()[1] if block.width] == [8, 8]


def test_a_link_restores_every_setting(bench):
    bench.settings.param.update(
        system="sine-gordon",
        system_settings={"nodes": 64},
        sampling={"count": 7},
        parameters={"mu": 0.33},
        horizon=1.25,
        method="autoencoder",
        dim=6,
        seed=9,
        options={"stages": (12, 20), "tied": False},
    )
    texts, restored = bench.settings.link_texts(), BenchSettings(Visitor())
    for key, apply in restored.link_setters():
        if key in texts:
            apply(texts.pop(key))
    assert (restored.selection, texts) == (bench.settings.selection, {})


@pytest.mark.parametrize("ranges", [{}, {"k": (1.0, 2.0)}, {"k": (1.0, 2.0), "m": (0.5, 1.0)}])
def test_a_users_system_gets_sliders_within_its_own_ranges(ranges):
    system = springs(**ranges)
    bench = Workbench(Visitor(), system)
    assert {option.name: option.bounds for option in bench.settings.declared("parameters")} == ranges
    bench.settings.param.update(method="psd", parameters=dict.fromkeys(ranges, 1.0))
    expected = sd.reduce(system, "psd", dim=4).errors(**dict.fromkeys(ranges, 1.0))
    assert errors(bench.wait())["psd"].reduction == pytest.approx(expected.reduction)


def test_a_model_from_code_opens_even_if_no_settings_describe_it():
    model = sd.reduce(sd.snapshots(sd.LinearWave(nodes=32), mu=[0.5, 0.55]), "psd-complex", dim=6)
    bench = Workbench(Visitor(), model)
    assert (bench.model, bench.settings.system_settings) == (model, {"nodes": 32})
    bench.settings.parameters = {"mu": 0.6}
    assert bench.wait().outside_range == {"mu": (0.5, 0.55)}
    assert bench.model is model


def test_a_model_file_without_its_system_says_what_it_needs(bench):
    saved = model_file.to_bytes(sd.reduce(springs(k=(1.0, 2.0)), "psd", dim=2))
    bench.open_model(model_file.from_bytes(saved), "springs")
    (result,) = bench.wait().results.values()
    assert "needs its system" in result
    with pytest.raises(sd.InputError, match="without its data"):
        bench.train()


def test_uploaded_snapshots_are_judged_on_a_trajectory_that_no_model_saw(bench):
    made = sd.snapshots(sd.LinearWave(nodes=16), count=7)
    data = sd.Snapshots(made.states, made.times, made.parameters)
    bench.settings.use_snapshots(data, "runs.npz")
    training, held_out = data.split()
    expected = sd.reduce(training, "pod", dim=4).errors(against=held_out)
    found = errors(bench.wait())
    assert found["pod"].projection == pytest.approx(expected.projection)
    assert found["psd"].reduction is None
    assert "upload" in BenchSettings(bench.visitor).labels
    assert "upload" not in BenchSettings(Visitor()).labels


def test_a_large_field_is_thinned_but_measured_whole(bench):
    bench.settings.param.update(
        system="membrane", system_settings={"nodes": 50}, sampling={"count": 2}, method="psd"
    )
    scene = bench.wait()
    thinned = scene.solution(scene.chosen)
    truth = sd.Membrane(nodes=50).solve(mu=0.51)
    assert thinned.q.shape == (80, 48, 48)
    kept = even_indices(50, 48)
    np.testing.assert_allclose(scene.truth.q[-1], truth.q[-1].reshape(50, 50)[kept][:, kept], atol=1e-6)
    assert dataclasses.astuple(thinned.errors) == pytest.approx(
        dataclasses.astuple(bench.model.errors(against=truth))
    )
    assert error_map(thinned, scene.truth).shape == (80, 48)


@given(st.integers(2, 10**6), st.integers(2, 600))
def test_thinning_keeps_both_ends_and_repeats_nothing(count, most):
    kept = even_indices(count, most)
    assert (kept[0], kept[-1], len(kept)) == (0, count - 1, min(count, most))
    assert (np.diff(kept) > 0).all()


def test_a_bench_keeps_its_baselines_however_many_others_are_asked_for():
    benches = [Workbench(Visitor()) for _ in range(2)]
    for index, bench in enumerate(benches):
        bench.settings.param.update(system_settings={"nodes": 40}, sampling={"count": 3}, dim=2 * index + 2)
        bench.wait()
    first = benches[0].scene
    MEMO.clear()
    benches[0].refresh()
    assert benches[0].scene is first
