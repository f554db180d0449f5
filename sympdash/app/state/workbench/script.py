"""The script that reproduces the figures on the workbench's card."""

from __future__ import annotations

import math

from sympdash.app.jobs.queue import State
from sympdash.app.jobs.visitor import VisitorRun
from sympdash.app.state.workbench.testbed import Case, Testbed
from sympdash.files.script import reproducing_script


def script_for(entry: VisitorRun, testbed: Testbed, case: Case) -> str:
    """A run that is still under way has no final figures yet, and its script trains to the end."""
    source = testbed.upload or testbed.system
    measurement = testbed.measurement(case) if entry.run.system or source is not None else None
    # A search that ran out of time is repeated by the step that it reached.
    run = entry.model.run if entry.model else entry.run
    return reproducing_script(run, source, entry.label, measurement, _last_checkpoint(entry))


def _last_checkpoint(entry: VisitorRun) -> int | None:
    """None unless the training was stopped, as that of an opened model may have been."""
    model, state = entry.model, entry.ticket.status.state
    stopped = state in (State.CANCELLED, State.FAILED) or entry.origin == "added"
    if model is not None and model.accuracy is not None:
        return model.accuracy.step if stopped and not model.accuracy.complete else None
    if model is None or not model.weight_count or not stopped:
        return None
    return max((point.step for point in model.history if math.isfinite(point.loss)), default=0)
