"""A large rest position flatters the reduction error. Every table must then show the motion error too."""

import re

import numpy as np
import pytest

import sympdash as sd
from sympdash.app.jobs.queue import JobQueue
from sympdash.app.jobs.visitor import Visitor
from sympdash.app.pages.study import text
from sympdash.app.pages.study.plots import ErrorPlots
from sympdash.app.pages.workbench.runs import Runs
from sympdash.app.pages.workbench.summary import summary
from sympdash.app.state.workbench.bench import Workbench
from sympdash.cli.sweep import _print
from sympdash.notation import number
from sympdash.studies.figure import ErrorFigure


def springs(rest):
    return sd.System(
        lambda q, p: (p @ p + (q - rest) @ (np.arange(1, 4) * (q - rest))) / 2,
        (rest + np.array([1.0, 0.5, 0.2]), np.zeros(3)),
        t_end=6.0,
        steps=60,
    )


@pytest.mark.parametrize(("rest", "shown"), [(0.0, False), (100.0, True)])
def test_cards_and_tables_show_motion_only_where_reduction_hides_it(rest, shown, capsys):
    system = springs(rest)
    figure = number(sd.reduce(system, "psd", 2).errors().motion)

    bench = Workbench(Visitor(queue=JobQueue()), system)
    bench.settings.param.update(method="psd", dim=2)
    bench.train()
    bench.entry.ticket.wait()
    bench.wait()
    assert (f"motion error <b>{figure}</b>" in summary(bench, behind=False)) == shown
    runs = Runs(bench, lambda change: change(), print)
    runs.update()
    runs._table._scores.wait()
    runs.update()
    header, *_, last = (re.findall("<t[hd] [^>]*>([^<]*)", row) for row in runs._list.table.split("<tr")[1:])
    cells = dict(zip(header, last, strict=True))
    assert cells.get("Motion") == (figure if shown else None)

    results = sd.sweep(system, "psd", 2)
    plots = ErrorPlots()
    plots.show(chart := ErrorFigure.of(results))
    _print(results)
    for output in (text.table(results, chart), plots.key.object, capsys.readouterr().out):
        assert ("motion" in output) == shown
