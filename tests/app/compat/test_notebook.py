"""The faults behind the notebook's patches. tests/browser/test_jupyter.py tries the patches in JupyterLab."""

import inspect
from pathlib import Path

import holoviews as hv
import panel as pn
import panel_material_ui as pmui
import pytest
from bokeh.document import Document
from bokeh.models import ImportedStyleSheet
from panel.io import notebook
from panel.io.resources import set_resource_mode
from panel_material_ui.base import MaterialComponent
from pyviz_comms import Comm

from sympdash.app.compat import notebook_material, stylesheets
from sympdash.app.compat.notebook_output import NotebookOutput
from tests.support.versions import PANEL_1_9


@pytest.fixture(autouse=True)
def offline():
    with pn.config.set(inline=True), set_resource_mode("inline"):
        yield


def linked(root):
    sheets = (sheet for model in root.references() for sheet in getattr(model, "stylesheets", []))
    return [sheet.url for sheet in sheets if isinstance(sheet, ImportedStyleSheet)]


def test_panel_links_its_style_sheets_until_they_are_inlined():
    root = pn.Column(pn.pane.HTML("text")).get_root(Document())
    assert linked(root)
    stylesheets.inline_stylesheets(root.references())
    assert not linked(root)


def test_so_does_holoviews(monkeypatch):
    hv.extension("bokeh")

    def rendered():
        return pn.Column(hv.Curve([1, 2])).get_root(Document(), Comm())

    hooks = pn.viewable.Viewable._preprocessing_hooks
    monkeypatch.setattr(pn.viewable.Viewable, "_preprocessing_hooks", list(hooks))
    assert linked(rendered())
    stylesheets.inline_in_holoviews()
    assert not linked(rendered())


def test_a_widget_lacks_its_icons_and_on_panel_1_9_brings_the_whole_bundle(monkeypatch):
    def model():
        return pmui.Button().get_root(Document(), Comm())

    def brings_bundle(model):
        return isinstance(model.esm, str) and len(model.esm) > 10**6

    monkeypatch.setattr(MaterialComponent, "_get_model", MaterialComponent._get_model)  # to undo the patch
    assert ".material-icons" not in (model().css_bundle or "")
    assert brings_bundle(model()) == PANEL_1_9
    assert "FontFace" in notebook_material.material_script()
    assert ".material-icons" in model().css_bundle
    assert not brings_bundle(model())


def test_only_panel_1_9_echoes_changes_and_drops_those_of_a_click():
    manager = Path(pn.__file__).parent / "models" / "comm_manager.ts"
    script = manager.read_text(encoding="utf-8")
    assert "protected _document_changed(" in script
    assert ("event.sync" not in script) == PANEL_1_9
    assert ("_panel_notebook_patches" not in inspect.getsource(notebook)) == PANEL_1_9


def test_a_tick_is_one_message():
    sent, panes = [], [pn.pane.HTML("") for _ in range(3)]
    comm, document = Comm(), Document()
    comm._comm, comm.send = "open", lambda *_, **__: sent.append(None)
    output = NotebookOutput(page := pmui.Page(main=panes))
    document.add_root(page.get_root(document, comm))
    document.hold()
    output._beacon.drawn = True

    def tick():
        for pane in panes:
            pane.object += "."

    tick()
    by_panel = len(sent)
    output.update(tick)
    assert 0 < len(sent) - by_panel <= by_panel / len(panes)
