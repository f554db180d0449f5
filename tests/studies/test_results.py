"""Tables and figures, from results whose right summary is known."""

import csv
import io
import math
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import sympdash as sd
from sympdash.studies.figure import ErrorFigure
from sympdash.studies.result import Result
from sympdash.studies.results import MEASURES, Results
from sympdash.studies.sweep import Sweep

WAVE = sd.LinearWave(nodes=14)
HOSTILE = "=1+1 <b>$x^$"


def invented(methods, dims, reductions):
    """`reductions[dim][seed]` is the error at μ = 0.5, or None for a solve that diverged. μ = 0.6 has twice that."""
    sweep = Sweep.grid(WAVE, methods, dims, [0, 1, 2], {"mu": [0.5, 0.6]})

    def errors(run, factor):
        if (reduction := reductions[run.dim][run.seed]) is None:
            return sd.Errors(0.01, 0.01, 0.01, 1e-15, math.inf, diverged_at=17)
        return sd.Errors(0.01, 0.01, 0.01, 1e-15, factor * reduction, energy_drift=1e-4)

    found = {
        run: Result(run, {point: errors(run, 1 + index) for index, point in enumerate(sweep.tests)})
        for run in sweep.runs
    }
    return Results(sweep, found)


@pytest.fixture
def results():
    reductions = {2: [0.3, 0.1, 0.2], 4: [None, None, None], 6: [0.02, None, 0.04], 8: [0.01, 0.01, 0.01]}
    return invented({HOSTILE: "sae"}, [2, 4, 6, 8], reductions)


def test_the_summary_counts_a_diverged_seed_as_the_worst(results):
    assert [line.figures["reduction"] for line in results.summary] == [0.4, math.inf, 0.08, 0.02]
    assert results.summary[2].notes == [
        "Diverged at step 17 (μ = 0.5, seed 1).",
        "Diverged at step 17 (μ = 0.6, seed 1).",
    ]


def test_bands_span_the_seeds_and_no_line_bridges_a_divergence(results):
    chart = ErrorFigure.of(results)
    assert list(chart.panels) == ["μ = 0.5", "μ = 0.6"]
    projection, reduction = chart.panels["μ = 0.5"]
    assert [[(m.dim, m.low, m.median, m.high) for m in marks] for marks in reduction.stretches] == [
        [(2, 0.1, 0.2, 0.3)],
        [(6, 0.02, 0.03, 0.04), (8, 0.01, 0.01, 0.01)],
    ]
    assert reduction.diverged == {4: [17, 17, 17], 6: [17]}
    assert [len(marks) for marks in projection.stretches] == [4]
    assert chart.errors[0] < 0.01
    assert 0.6 < chart.diverged_level < chart.errors[1]


@pytest.mark.parametrize("reductions", [[0, 0, 0], [1e300, 1, math.nan], [0.011, 0.012, 0.013]])
def test_any_error_has_a_place_on_the_log_axis(reductions):
    chart = ErrorFigure.of(invented("sae", 2, {2: reductions}))
    marks = [mark for panel in chart.panels.values() for curve in panel for mark in curve.marks]
    assert all(0 < chart.errors[0] < mark.low <= mark.high < chart.errors[1] < math.inf for mark in marks)
    assert 2 <= len(chart.error_ticks) <= 8


def test_variants_of_one_method_get_colours_of_their_own():
    chart = ErrorFigure.of(invented(["sae", "sae:depth=2", "pod"], [2, 4], {2: [1, 1, 1], 4: [1, 1, 1]}))
    assert len({style.color for style in chart.styles.values()}) == 3


def test_the_csv_has_every_digit_and_its_labels_stay_text(results):
    rows = list(csv.DictReader(io.StringIO(results.to_csv())))
    assert len(rows) == 4 * 3 * 2
    assert {row["label"] for row in rows} == {"'" + HOSTILE}
    assert [rows[1][name] for name in ("dim", "seed", "mu", "reduction", "status")] == [
        "2",
        "0",
        "0.6",
        "0.6",
        "done",
    ]
    assert (rows[6]["status"], rows[6]["diverged_at"]) == ("diverged", "17")


def texts(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_the_svg_has_its_legend_and_labels_as_text(results):
    legend = {HOSTILE, "reduction error", "projection error", "range over seeds", "diverged"}
    labels = {"Linear wave", "μ = 0.5", "μ = 0.6", "Latent dimension 2n", "Relative error", "0.1"}
    assert texts(results.to_svg()) >= legend | labels


def test_with_one_dimension_the_methods_name_the_axis():
    results = invented({"first": "sae", "second": "sae:depth=2"}, 4, {4: [0.1, 0.2, None]})
    assert ErrorFigure.of(results).ticks == {0: "first", 1: "second"}
    assert texts(results.to_svg()) >= {"first", "second", "μ = 0.5, 2n = 4", "diverged"}


def test_a_run_that_lacks_a_test_point_claims_no_worst_figure():
    known = invented("sae", 2, {2: [0.1, 0.2, 0.3]})
    wider = Sweep.grid(WAVE, "sae", 2, [0, 1, 2], {"mu": [0.5, 0.6, 0.62]})
    (line,) = Results(wider, known.by_run).summary
    assert (set(line.figures.values()), line.results) == ({None}, ())
    assert line.notes[0] == "Not yet measured at μ = 0.62 (seed 0)."


def test_test_points_outside_a_variants_data_are_marked_everywhere():
    low, high = WAVE.parameters["mu"]
    results = sd.sweep(WAVE, ["psd:margin=0", "psd:margin=0.2"], 4, at={"μ": [low, high + 0.01, 0.9]})
    rows = csv.DictReader(io.StringIO(results.to_csv()))
    assert [row["outside_data"] for row in rows] == ["False", "True", "True", "False", "False", "True"]
    assert [line.marked_label for line in results.summary] == ["psd:margin=0.0 *", "psd:margin=0.2 *"]
    assert results.note.endswith("* Tested outside its data, at μ = 0.6766666667; μ = 0.9.")
    assert {text for text in texts(results.to_svg()) if "outside" in text} == {
        "μ = 0.6766666667, 2n = 4: outside the data of 1 of 2 methods",
        "μ = 0.9, 2n = 4: outside the data",
    }


def test_motion_is_shown_where_it_tells_another_story_and_results_without_it_stay_whole(results):
    assert "motion" not in results.measures
    assert "motion error" not in texts(results.to_svg())
    run = results.sweep.runs[0]
    hidden = {at: replace(errors, motion=1.8) for at, errors in results.by_run[run].errors.items()}
    mixed = Results(results.sweep, results.by_run | {run: Result(run, hidden)})
    assert (list(mixed.measures), mixed.missing) == (list(MEASURES), [])
    assert [line.figures["motion"] for line in mixed.summary] == [1.8, None, None, None]
    assert [row["motion"] for row in mixed.rows[:3]] == [1.8, 1.8, None]
    assert "motion error" in texts(mixed.to_svg())
