"""What a command works on: a system with its settings, a file of snapshots, or a model file."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from sympdash.cli.options import flag, given_options
from sympdash.cli.system_spec import load_system
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.systems import SYSTEMS, build_system
from sympdash.files import model_file
from sympdash.files.snapshots.file_snapshots import FileSnapshots
from sympdash.files.snapshots.layout import LAYOUT, AmbiguousLayout
from sympdash.files.snapshots.reading import read_snapshots
from sympdash.notation import assignments, number_lists

LAYOUT_HEADING = "Layout of a snapshot file, where the file leaves it open"
FileParameters = Annotated[
    list[str] | None,
    typer.Option(
        "--parameter",
        metavar="NAME[=X,X]",
        help="A parameter's name in the file, or its value for each trajectory. Repeatable; '' reads none.",
        rich_help_panel=LAYOUT_HEADING,
    ),
]


def names_a_system(source: str) -> bool:
    return source in SYSTEMS or ".py:" in source or source.endswith(".py")


def system_with_settings(spec: str, settings: Sequence[str] | None) -> System:
    """A built-in system with the settings of --set, or a user's FILE.py:NAME."""
    typed = assignments(settings, "--set", "nodes=256")
    if spec not in SYSTEMS or not typed:
        system = load_system(spec)
        refuse_unused({"set": settings}, "a built-in system")
        return system
    return build_system(spec, typed | given_options(SYSTEMS[spec].options, typed))


def one_system(source: str | None, system: str | None, settings: Sequence[str] | None, other: str) -> System:
    """The system that is named by the argument or by --system. `other` is what else the argument can be."""
    if (spec := source or system) is None or (source and system):
        raise InputError(f"Name one system or {other}")
    return system_with_settings(spec, settings)


def refuse_unused(options: Mapping[str, Any], use: str) -> None:
    """An option that would be ignored is a mistake."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{flag(name)} applies only to {use}. Leave it out.")


def check_exists(source: str) -> None:
    if not Path(source).suffix and not Path(source).exists():
        raise InputError(f"{source!r} is no file and no system. The built-in ones: {', '.join(SYSTEMS)}.")


def layout_options(typed: Mapping[str, Any], parameters: Sequence[str] | None) -> dict[str, Any]:
    layout = given_options(LAYOUT, typed)
    if parameters:
        valued = number_lists([text for text in parameters if "=" in text], "--parameter")
        layout["parameters"] = {text: None for text in parameters if text and "=" not in text} | valued
    return layout


def refuse_layout(typed: Mapping[str, Any], parameters: Sequence[str] | None) -> None:
    refuse_unused(given_options(LAYOUT, typed) | {"parameter": parameters}, "a snapshot file")


def read_file(path: str | Path, layout: Mapping[str, Any]) -> FileSnapshots:
    try:
        return read_snapshots(path, **layout)
    except AmbiguousLayout as error:
        raise InputError(error.explain(_as_flag, " ", lambda name, blank: f"{flag(name)} {blank}")) from error


def _as_flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if name == "parameters":
        return " ".join(f"--parameter {shlex.quote(parameter)}" for parameter in value or [""])
    return (
        f"{flag(name)} {shlex.quote(','.join(map(str, value)) if isinstance(value, tuple) else str(value))}"
    )


def load_model(path: str | Path, system: str | None) -> ReducedModel:
    return model_file.load(path, None if system is None else load_system(system))


def require_system(rom: ReducedModel, purpose: str) -> None:
    if rom.system is None and rom.run.system is not None:
        raise InputError(f"This model needs your own system {purpose}. Add --system FILE.py:NAME.")
