"""How the workbench names things."""

from __future__ import annotations

from sympdash.app.state.links import to_text
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.run import Run

FULL = "Full model"


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def run_name(run: Run) -> str:
    """The method's label. A linear method's options go with it, to tell it from the baseline."""
    method = METHODS[run.method]
    options = () if method.trained else run.options
    return ", ".join([method.label, *(f"{name} {to_text(value)}" for name, value in options)])
