"""The script that reproduces the figures on the workbench's card."""

from __future__ import annotations

import math

from sympdash.app.jobs.queue import State
from sympdash.app.jobs.visitor import VisitorRun
from sympdash.app.state.workbench.testbed import Case, DataTestbed, Testbed
from sympdash.files.script import Measurement, reproducing_script


def script_for(entry: VisitorRun, testbed: Testbed, case: Case) -> str:
    """A run that is still under way has no final figures yet, and its script trains to the end."""
    source = testbed.data if isinstance(testbed, DataTestbed) else testbed.source
    measurement = _measurement(testbed, case) if entry.run.system or source is not None else None
    return reproducing_script(entry.run, source, entry.label, measurement, _last_checkpoint(entry))


def _measurement(testbed: Testbed, case: Case) -> Measurement:
    if isinstance(testbed, DataTestbed):
        span = testbed.span(case)
        return Measurement(testbed.describe(case), None, testbed.number(case) - 1, (span.start, span.stop))
    values, t_end = testbed.parameters(case), float(testbed.times(case)[-1])
    at = "".join(f", {name} = {value:g}" for name, value in values.items())
    longer = {} if case.horizon == 1 else {"t_end": t_end}
    return Measurement(f"A full solve up to t = {t_end:g}{at}.", values | longer)


def _last_checkpoint(entry: VisitorRun) -> int | None:
    """None unless the training was stopped, as that of an opened model may have been."""
    model, state = entry.model, entry.ticket.status.state
    stopped = state in (State.CANCELLED, State.FAILED) or entry.origin == "added"
    if model is None or not model.weight_count or not stopped:
        return None
    return max((point.step for point in model.history if math.isfinite(point.loss)), default=0)
