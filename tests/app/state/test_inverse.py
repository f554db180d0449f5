"""The Inverse and control page's experiments, driven by their parameters."""

import threading

import numpy as np
import pytest

from sympdash.app.jobs.limits import Limits
from sympdash.app.jobs.memo import MEMO
from sympdash.app.jobs.queue import JobQueue, State
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.state.inverse.calibration import CalibrationExperiment
from sympdash.app.state.inverse.control import ControlExperiment


def errors(experiment):
    found = experiment.record.by_method
    return {name: abs(e.calibration.parameters["mu"] / experiment.truth - 1) for name, e in found.items()}


def test_a_hidden_speed_is_found_and_revealing_it_solves_nothing():
    experiment = CalibrationExperiment(Visitor(), secret=7)
    experiment.wait()
    assert experiment.truth != experiment.mu
    assert max(errors(experiment)["full"], errors(experiment)["sae"]) < 0.005 < errors(experiment)["psd"]
    descent = [trial.misfit for trial in experiment.record.by_method["sae"].calibration.path]
    assert descent == sorted(descent, reverse=True)
    assert descent[0] > 2 * descent[-1]

    record, truth = experiment.record, experiment.truth
    experiment.reveal()
    experiment.refresh()
    assert (experiment.mu, experiment.record) == (truth, record)


def test_sensors_are_placed_removed_and_limited():
    experiment = CalibrationExperiment(Visitor())
    for node in (65.2, 10.4, 140):
        experiment.toggle_sensor(node)
    assert experiment.sensors == [10, 32, 96, 129]
    for sensors in ([], list(range(9))):
        experiment.sensors = sensors
        experiment.refresh()
        assert "from 1 to 8 sensors" in experiment.problem


def test_a_dearer_control_leaves_more_energy_and_a_second_visitor_waits_for_nothing():
    experiment, left = ControlExperiment(Visitor(), system="oscillators"), []
    for weight in (0.01, 10.0):
        experiment.weight = weight
        experiment.wait()
        left.append(experiment.record.energy[-1])
    assert left[0] < 1e-4 < 0.1 < left[1]
    record = experiment.record
    np.testing.assert_allclose(10 * record.controls[-1], -record.costates[-1], atol=0.1)

    second = ControlExperiment(Visitor(), system="oscillators", weight=10.0)
    second.refresh()
    assert (second.status.state, second.record) == (State.DONE, record)


def test_only_the_latest_settings_are_answered_and_they_wait_for_no_training():
    MEMO.clear()
    queue, release = JobQueue(turn=600), threading.Event()
    training = queue.submit(lambda: [release.wait(600)])
    experiment = ControlExperiment(Visitor(Limits(), queue), system="oscillators")
    try:
        tickets = []
        for experiment.weight in (1e-4, 1e-2, 1.0):
            experiment.refresh()
            tickets.append(experiment._answers._asked.ticket)
        assert all(ticket.status.finished for ticket in tickets[:-1])
        experiment.wait()
        assert (experiment.record.request.weight, training.status.state) == (1.0, State.RUNNING)
    finally:
        release.set()


@pytest.mark.parametrize("experiment_type", [ControlExperiment, CalibrationExperiment])
def test_an_odd_dimension_is_shown_as_a_problem(experiment_type):
    experiment = experiment_type(Visitor(), **{experiment_type.settings[-1]: 7})
    experiment.wait()
    assert "even" in experiment.problem
