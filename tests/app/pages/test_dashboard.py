"""`sd.dashboard` as a Python object."""

from pathlib import Path

import pytest

import sympdash as sd
from sympdash.app.pages.registry import PAGES
from sympdash.app.shell.shell import routes
from sympdash.engine.reduction.methods import METHODS
from sympdash.palette import METHOD_COLORS


def test_panel_serve_and_the_launcher_offer_the_same_pages():
    scripts = {path.stem for path in (Path(__file__).parents[3] / "apps").glob("*.py")}
    assert scripts == set(PAGES) == {path[1:] for path in routes()} - {""}


def test_each_method_has_a_colour_of_its_own():
    assert len({METHOD_COLORS[name] for name in METHODS}) == len(METHODS)


def test_bad_arguments_are_named():
    with pytest.raises(sd.InputError, match="Unknown page 'bench'"):
        sd.dashboard(page="bench")
    with pytest.raises(sd.InputError, match="System or a ReducedModel, not str"):
        sd.dashboard("wave")


def test_a_system_that_blows_up_is_reported_and_only_its_page_is_built():
    runaway = sd.System(
        hamiltonian=lambda q, p, k: (p @ p / 2 - k * q**4).sum(),
        initial_state=([1.0], [1.0]),
        parameters={"k": (0.0, 1.0)},
        t_end=5.0,
        steps=50,
        label="<runaway>",
    )
    app = sd.dashboard(runaway)
    bench, summary = app.view.bench, app.view.main()[0]
    bench.wait()
    assert list(app.views) == ["workbench"]
    assert "The full model has no solution here" in summary.object
    assert "&lt;runaway&gt;" in summary.object

    bench.settings.parameters = {"k": 0.0}
    assert bench.wait().truth.q[-1] == pytest.approx(6.0)
    assert "no solution" not in summary.object
