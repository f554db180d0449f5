"""The presets, and the results that ship for them."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import sympdash as sd
from sympdash.engine.options import check_options
from sympdash.engine.reduction.run import RECIPE
from sympdash.studies.presets import INGREDIENTS, PAPER_STEPS, PRESETS
from sympdash.studies.results import Results
from sympdash.studies.shipped import shipped_results
from tests.support import study_tables

REBUILD = "Rebuild them with: python -m sympdash.studies.shipped FOLDER"


def recipe(variant):
    method = sd.METHODS[variant.method]
    found = method.recipe(check_options(method.options, dict(variant.options), method.name))
    # The paper's network ignores `tied`, and its steps follow from its epochs.
    tied = found.tied and found.architecture != "paper"
    return vars(replace(found, tied=tied, steps=found.steps or PAPER_STEPS)) | {"margin": variant.margin}


def shipped_errors(method):
    rows = Results(PRESETS["figure-4"].sweep(), shipped_results()).rows
    return {(row["dim"], row["mu"]): row["reduction"] for row in rows if row["method"] == method}


def test_each_rung_of_the_ablation_changes_its_own_ingredient_and_nothing_else():
    rungs = PRESETS["ablation"].variants
    first, *_, last = map(str, rungs.values())
    assert (first, last) == ("sae-paper:margin=0.0", "sae")
    for (before, after), own in zip(
        pairwise(rungs.values()), [*INGREDIENTS.values(), ["margin"]], strict=True
    ):
        changed = {name for name, value in recipe(after).items() if recipe(before)[name] != value}
        assert changed
        assert changed <= set(own)


def test_the_papers_hundred_epochs_are_the_ablations_steps():
    assert next(sd.training(sd.snapshots(sd.LinearWave(), margin=0), "sae-paper")).steps == PAPER_STEPS


def test_the_shipped_results_are_exactly_the_presets_runs_of_the_current_recipe():
    assert {run.recipe for run in shipped_results()} == {RECIPE}, REBUILD
    sweeps = [preset.sweep() for preset in PRESETS.values()]
    assert set(shipped_results()) == {run for sweep in sweeps for run in sweep.runs}, REBUILD
    assert not any(Results(sweep, shipped_results()).missing for sweep in sweeps)
    assert all(result.shipped for result in shipped_results().values())


def test_the_shipped_figure_4_has_sae_ten_times_below_both_rivals_and_never_above_psd():
    sae, psd, paper = map(shipped_errors, ("sae", "psd", "sae-paper"))
    assert set(sae) == {(2 * n, mu) for n in range(2, 16) for mu in (0.47, 0.51, 0.55, 0.625)}
    for case, error in sae.items():
        assert error <= psd[case]
        if case[0] in (4, 8):
            assert 10 * error <= min(psd[case], paper[case])


def test_the_manual_has_the_shipped_figures(capsys):
    study_tables.figure_4()
    study_tables.ablation()
    manual = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    for table in capsys.readouterr().out.strip().split("\n\n"):
        assert table in manual, "Paste the output of: python -m benchmarks.studies"


def test_computing_a_shipped_run_again_gives_its_figures():
    for row in sd.sweep(sd.LinearWave(), ["psd", "sae"], 4, margin=0).rows:
        # Training in float32 ends elsewhere on another processor, about as another seed would.
        factor = 1 + 1e-9 if row["method"] == "psd" else 2
        assert 1 / factor < row["reduction"] / shipped_errors(row["method"])[4, row["mu"]] < factor, REBUILD
