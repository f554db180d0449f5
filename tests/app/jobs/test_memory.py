"""Work is admitted by its estimated memory, and what a server remembers is bounded by bytes."""

import gc
import re
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import sympdash as sd
from sympdash.app.jobs import memo as memo_module
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memo import MEMO, Memo, held_bytes
from sympdash.app.jobs.memory import Demand
from sympdash.app.jobs.queue import JOBS_BYTES, JobQueue, State
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.jobs.visitors import Visitors
from sympdash.app.state.study import Study
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.scene import ComparedRun, solve_scene
from sympdash.app.state.workbench.testbed import Case, system_testbed
from sympdash.app.state.workbench.uploads import add_upload, uploads_of
from sympdash.engine.data.sampling import Sampling
from sympdash.engine.data.snapshots import sample
from sympdash.engine.interruption import interruption_point
from sympdash.engine.reduction.api import run_training
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots

PATIENCE = 300
WAVE = sd.LinearWave(nodes=16)


@pytest.fixture
def bench():
    bench = Workbench(Visitor(Limits(), JobQueue()))
    yield bench
    bench.visitor.queue.stop()


def advised(message, wording):
    return int(re.search(wording.format(r"([\d,]+)"), message)[1].replace(",", ""))


def test_a_solve_that_is_too_large_never_starts_and_the_page_says_what_would_fit(bench):
    bench.settings.param.update(system="toda", system_settings={"nodes": 4000}, horizon=3)
    bench.refresh()
    assert not bench.visitor.queue._jobs
    assert re.search(r"needs about 1\d\.\d GB .* gives one job 1.75 GB", bench.scene.message)
    assert [one.note for one in bench.scene.compared] == [""] * 3
    nodes = advised(bench.scene.message, "{} nodes")
    bench.close()
    bench.visitor.admit(Demand.of_solving(sd.TodaLattice(nodes), [], 3), Demand.solve_bytes)
    with pytest.raises(sd.InputError):
        bench.visitor.admit(Demand.of_solving(sd.TodaLattice(nodes + 20), [], 3), Demand.solve_bytes)
    bench.settings.param.update(system="wave", horizon=1)
    assert (bench.wait().message, len(bench.scene.results)) == ("", 3)


def test_a_training_that_is_too_large_is_refused_with_each_change_that_would_do(bench):
    options = {"width": 2048, "depth": 32, "batch_size": 8192}
    bench.settings.options = options
    note = bench.wait().compared[-1].note
    assert len(bench.scene.results) == 2
    with pytest.raises(sd.InputError, match=r"needs about 3\d\.?\d? GB") as refusal:
        bench.train()
    assert (str(refusal.value), bench.visitor.runs) == (note, ())
    assert "nodes" not in note
    for name in options:
        bench.settings.options = options | {name: advised(note, f"a {name.replace('_', ' ')} of {{}}")}
        assert bench.wait().compared[-1].note == "Not trained yet. Press Train."


def test_a_studys_run_that_is_too_large_fails_alone_and_names_no_control_that_the_page_lacks():
    visitor = Visitor(Limits(job_bytes=300_000_000), JobQueue())
    study = Study(visitor)
    study.param.update(methods=["psd", "sae:batch_size=4096"], dims="4", seeds="0", use_shipped=False)
    study.start()
    (ticket,) = visitor.queue.unfinished()
    small, large = ticket.wait(PATIENCE).record.results
    assert (small.failure, large.failure[:16]) == (None, "This needs about")
    assert "would fit with a batch size of" in large.failure
    assert not re.search("nodes|count", large.failure)


def test_a_system_with_too_many_times_is_refused_before_they_are_allocated_and_remembered():
    def build():
        with pytest.raises(sd.InputError, match="at most 200,000 time steps, not 5,000,000"):
            Limits().build_system("oscillators", {"t_end": 1e5})

    assert traced_peak(build)[1] < 1_000_000


def test_a_full_class_leaves_less_for_one_job_until_it_has_gone():
    server, wave = Visitors(Limits(), queue=JobQueue(memory=JOBS_BYTES)), sd.LinearWave(nodes=16_384)
    demand = Demand.of(sd.Run.describe(wave, "sae", 4), wave)
    visitor, *_ = [server.arrive(str(number)) for number in range(100)]
    with pytest.raises(sd.InputError, match="GB while so many pages are open"):
        visitor.admit(demand, Demand.run_bytes)
    for number in range(1, 100):
        server.leave(str(number))
    assert visitor.admit(demand, Demand.run_bytes) == demand.run_bytes()


def test_every_default_system_and_a_large_wave_fit():
    for system in [*(kind() for kind in sd.SYSTEMS.values()), sd.LinearWave(nodes=16_384)]:
        demand = Demand.of(sd.Run.describe(system, "sae", 4, preset="accurate"), system)
        assert Limits().admit(demand, Demand.study_bytes) > 0


def traced_peak(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("method", "nodes", "count"), [("pod", 1500, 6), ("psd", 300, 12), ("psd", 1000, 1)])
def test_the_estimates_cover_the_arrays_of_a_linear_model_without_doubling_them(method, nodes, count):
    """benchmarks/memory.py measures whole processes, and so also what XLA allocates."""
    system = sd.LinearWave(nodes)
    run = sd.Run.describe(system, method, 8, sampling=Sampling(count=count))
    progress, peak = traced_peak(lambda: next(run_training(run, sample(system, run.sampling))))
    assert peak <= Demand.of(run, system).run_bytes() <= 2.5 * peak
    shown = system_testbed(system), Case((("mu", 0.5),), 2), (ComparedRun(run, progress.model),), run
    _, peak = traced_peak(lambda: solve_scene(*shown))
    assert peak <= Demand.of_solving(system, [progress.model], 2).solve_bytes() <= 2 * peak


def test_a_page_says_when_it_waits_for_memory():
    queue = JobQueue(memory=100_000_000)
    hog = queue.submit(lambda: iter(int, 1), memory=99_999_000)
    hog.pause()
    bench = Workbench(Visitor(Limits(), queue))
    bench.settings.system_settings = {"nodes": 23}
    for _ in range(2):
        bench.refresh()
    assert "Waiting for memory" in bench.scene.compared[0].note
    assert "Waiting for memory" in bench.scene.message
    hog.cancel()
    assert (len(bench.wait().results), bench.scene.message) == (2, "")


def test_stopped_work_frees_its_snapshots_without_waiting_for_the_garbage_collector(bench, monkeypatch):
    remains, reached = [], threading.Event()

    def endless_svd(self, count):
        remains.append(weakref.ref(self.source))
        reached.set()
        while True:
            interruption_point()

    monkeypatch.setattr(ScaledSnapshots, "state_modes", endless_svd)
    monkeypatch.setattr(memo_module, "MEMO", Memo(1000))
    bench.settings.system_settings = {"nodes": 31}
    gc.disable()
    try:
        bench.refresh()
        assert reached.wait(PATIENCE)
        assert bench.visitor.queue.stop(PATIENCE)
        assert remains[0]() is None
    finally:
        gc.enable()


def test_the_memo_keeps_recent_results_within_its_bytes():
    memo = Memo(1_000_000)
    for number in range(20):
        memo.get((number,), lambda: np.zeros(20_000))
        memo.find((0,))
        assert memo.bytes <= 1_000_000
    assert [number for number in range(20) if memo.find((number,)) is not None] == [0, 15, 16, 17, 18, 19]
    large = memo.get_shared(("large",), lambda: np.zeros(100_000))
    assert memo.get_shared(("large",), list) is large
    remains = weakref.ref(large)
    del large
    assert remains() is None


def test_a_view_weighs_as_much_as_the_array_that_it_keeps_alive():
    whole = np.zeros((1000, 100))
    assert whole.nbytes < held_bytes({"a": [whole[0], whole[1]]}) < 1.01 * whole.nbytes


def data(seed):
    return sd.Snapshots(np.random.default_rng(seed).normal(size=(2, 100, 100)), np.arange(100))


def test_what_is_remembered_of_an_upload_does_not_keep_it_alive():
    bench = Workbench(Visitor())
    bench.settings.use_snapshots(upload := data(0), "a.npz")
    assert bench.wait().results
    assert MEMO.bytes
    remains = weakref.ref(upload)
    del bench, upload
    gc.collect()
    assert remains() is None


def test_uploads_of_absent_visitors_make_room_and_those_of_present_ones_do_not():
    server = Visitors(Limits(kept_upload_bytes=400_000), queue=JobQueue())
    first, second, third = map(server.arrive, "abc")
    for number, visitor in enumerate((first, second)):
        add_upload(visitor, data(number), "a.npz")
    with pytest.raises(sd.InputError, match="other visitors' leave"):
        add_upload(third, data(2), "a.npz")
    assert uploads_of(third) == {}
    server.leave("a")
    add_upload(third, data(2), "a.npz")
    assert [len(uploads_of(server.arrive(name))) for name in "abc"] == [0, 1, 1]


def test_whoever_keeps_the_most_models_gives_up_their_oldest():
    def train(visitor, dim):
        entry = visitor.train(sd.Run.describe(WAVE, "psd", dim))
        assert entry.ticket.wait(PATIENCE).state == State.DONE
        return entry

    size = train(Visitor(), 8).bytes
    server = Visitors(Limits(kept_model_bytes=int(4.5 * size)), queue=JobQueue())
    modest, greedy = map(server.arrive, "ab")
    for visitor, dims in ((modest, (2,)), (greedy, range(2, 16, 2))):
        for dim in dims:
            train(visitor, dim)
    assert [entry.run.dim for entry in modest.runs] == [2]
    assert [entry.run.dim for entry in greedy.runs][-2:] == [12, 14]
    assert len(greedy.runs) <= 4
