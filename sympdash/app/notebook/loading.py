"""Loading Bokeh, Panel and HoloViews into a notebook, from the installed packages and not from a CDN."""

from __future__ import annotations

import sys
from types import ModuleType

import panel as pn

from sympdash.app.compat.stylesheets import inline_in_holoviews
from sympdash.app.session import in_session

_loaded_by: tuple[str | None, int] | None = None


def in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def holoviews() -> ModuleType:
    """HoloViews with its Bokeh backend, imported on first use since that takes a second."""
    import holoviews.plotting.bokeh

    return holoviews


def load_extensions() -> None:
    """What a dashboard needs, wherever it is shown."""
    if in_notebook() and not in_session():
        prepare_notebook()
    else:
        pn.extension(inline=not in_session())


def prepare_notebook() -> None:
    """Put the libraries' scripts in the current cell's output, unless another cell's output holds them.

    They are several megabytes, so one cell carries them. Running that cell again replaces its output, and
    without a new copy the notebook would be blank after the browser's next reload.
    """
    global _loaded_by
    if not in_notebook():
        return
    shell = sys.modules["IPython"].get_ipython()
    cell = shell.parent_header.get("metadata", {}).get("cellId")
    if _loaded_by and (cell is None or cell != _loaded_by[0] or shell.execution_count == _loaded_by[1]):
        return
    _loaded_by = cell, shell.execution_count
    from IPython.display import Javascript, display

    from sympdash.app.compat.notebook_material import material_script

    pn.config.inline = True  # type: ignore[misc]
    inline_in_holoviews()
    with pn.config.set(browser_info=False):  # it would call a kernel that is still busy with this cell
        holoviews().extension("bokeh", inline=True, logo=False)
    display(Javascript(material_script()))
