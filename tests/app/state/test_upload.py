import dataclasses
import io
import threading

import numpy as np
import pytest

import sympdash as sd
from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state import upload as upload_module
from sympdash.app.state.upload import Stage, Upload
from sympdash.engine.reduction.run import SystemRef
from sympdash.files import model_file
from sympdash.files.script import reproducing_script

STATES = np.random.default_rng(0).normal(size=(8, 6))


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def opening(name, data, system=None, **limits):
    """The upload once it is read, and what it has handed over."""
    handed = []
    upload = Upload(
        Visitor(Limits(**limits)), lambda s, _: handed.append(s), lambda m, _: handed.append(m), system
    )
    upload.begin(name, len(data))
    while (offset := upload.next_offset) is not None:
        upload.receive(data[offset : offset + 1000])
    upload.wait()
    return upload, handed


def answer(upload, topic, index, *typed):
    (question,) = (question for question in upload.reading.questions if question.topic == topic)
    upload.answer(question, question.choices[index], *typed)
    upload.wait()


@pytest.fixture(scope="module")
def rom():
    return sd.reduce(sd.snapshots(sd.LinearWave(nodes=16), count=2), "psd", dim=4)


def test_a_settled_file_is_read_in_a_worker_and_handed_over(monkeypatch):
    threads, interpret = [], upload_module.interpret
    monkeypatch.setattr(
        upload_module,
        "interpret",
        lambda *given: threads.append(threading.current_thread()) or interpret(*given),
    )
    upload, (data,) = opening("a.npz", npz(states=STATES, t=np.arange(8)))
    assert (upload.stage, data.states.tolist()) == (Stage.OPENED, [STATES.tolist()])
    assert threads != []
    assert threading.current_thread() not in threads


def test_nothing_is_handed_over_until_every_question_is_answered(tmp_path, monkeypatch):
    name, contents = 'a"); exit("\n.npz', npz(X=STATES.T)
    upload, handed = opening(name, contents)
    for topic, index, number in [
        ("order", 1, None),
        ("time_axis", 1, None),
        ("times", -1, None),
        ("times", -1, -1),
    ]:
        answer(upload, topic, index, number)
        upload.accept()
        assert (handed, upload.ready) == ([], False)
    assert "dt must be" in upload.problem
    answer(upload, "times", -1, 0.5)
    upload.accept()
    (data,) = handed
    assert (data.states[0].tolist(), data.times[1]) == (STATES[:, [0, 2, 4, 1, 3, 5]].tolist(), 0.5)

    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(contents)
    for part in (data, data.split()[0]):
        run, names = sd.Run.describe(part, "pod", 2), {}
        exec(reproducing_script(run, data), names)
        assert names["rom"].run == run


def test_a_wrong_answer_can_be_changed():
    upload, _ = opening("a.npz", npz(X=STATES[:7], dt=1.0))
    answer(upload, "order", 0)
    answer(upload, "time_axis", 1)
    assert (upload.stage, "odd" in upload.problem) == (Stage.ASKING, True)
    answer(upload, "time_axis", 0)
    answer(upload, "order", 0)
    assert upload.ready


def test_an_answer_to_a_question_that_is_gone_is_dropped():
    upload, _ = opening("a.npz", npz(A=STATES, B=2 * STATES, t=np.arange(8)))
    answer(upload, "order", 1)
    answer(upload, "states", -2)
    assert (upload.answers, upload.ready) == ({"q": "B", "p": "A"}, True)


def test_names_that_are_typed_read_a_file_that_has_no_reading_without():
    upload, handed = opening("a.csv", b"t,q1,q2,p1\n0,1,2,3\n1,4,5,6\n")
    assert (upload.stage, "odd one out" in upload.problem) == (Stage.ASKING, True)
    answer(upload, "states", -1, "q2", "w")
    assert "no array 'w'" in upload.problem
    answer(upload, "states", -1, "q2", "p1")
    upload.accept()
    assert handed[0].states.tolist() == [[[2, 3], [5, 6]]]


def test_a_settled_file_can_be_read_another_way():
    upload, handed = opening("a.csv", b"t,q,p\n0,1,2\n1,3,4\n0,5,6\n1,7,8\n")
    upload.reopen()
    answer(upload, "trajectory_axis", 1)
    upload.accept()
    assert [data.states.shape for data in handed] == [(2, 2, 2), (1, 2, 4)]


@pytest.mark.parametrize(
    ("name", "data", "limits", "message"),
    [
        ("a.exe", b"x", {}, "not a kind of file"),
        ("a.csv", b"", {}, "empty"),
        ("a.csv", b"0" * 101, {"upload_bytes": 100}, "limit here is 100 bytes"),
        ("a.npz", npz(states=np.zeros((100, 100))), {"upload_bytes": 9999}, "Unpacked"),
        ("a.npz", npz(states=STATES, t=np.arange(8)), {"nodes": 2}, "at most 2 nodes"),
        ("a.npz", npz(X=STATES * np.nan), {}, "NaN"),
        ("a.safetensors", b"0" * 100, {}, "not a model file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(name, data, limits, message):
    upload, handed = opening(name, data, **limits)
    assert (upload.stage, handed) == (Stage.REFUSED, [])
    assert message in upload.problem


def test_no_more_is_taken_than_was_announced():
    upload = Upload(Visitor(Limits()), print, print)
    upload.begin("a.csv", 10)
    upload.receive(b"0" * 11)
    assert (upload.stage, upload.next_offset) == (Stage.REFUSED, None)


def test_a_model_is_held_to_the_limits_before_its_system_is_built(rom, monkeypatch):
    assert opening("m.safetensors", model_file.to_bytes(rom))[1][0].run == rom.run
    slow = sd.ReducedModel(rom.decoder, rom.dynamics, dataclasses.replace(rom.origin, substeps=10_000))
    assert "integrator steps" in opening("m.safetensors", model_file.to_bytes(slow))[0].problem
    monkeypatch.setattr(SystemRef, "build", None)
    assert "at most 10 nodes" in opening("m.safetensors", model_file.to_bytes(rom), nodes=10)[0].problem


def test_a_users_model_gets_the_servers_system(rom):
    def spring(k):
        return sd.System(lambda q, p: (p @ p + k * q @ q) / 2, ([1.0], [0.0]), t_end=1.0, steps=5)

    mine = spring(1)
    data = model_file.to_bytes(sd.reduce(mine, "psd", dim=2))
    assert opening("m.safetensors", data, mine)[1][0].system is mine
    assert not opening("m.safetensors", data, rom.system)[1][0].can_solve
    assert "This system differs" in opening("m.safetensors", data, spring(2))[0].problem
    assert opening("m.safetensors", model_file.to_bytes(rom), mine)[1][0].system == rom.system
