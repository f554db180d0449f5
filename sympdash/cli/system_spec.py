"""The value of `--system`: a built-in name, or FILE.py:NAME."""

from __future__ import annotations

import runpy
import sys
from pathlib import Path

from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.systems import SYSTEMS, build_system


def load_system(spec: str) -> System:
    """A built-in system with its default settings, or the `sd.System` that a user's file defines."""
    if spec in SYSTEMS:
        return build_system(spec, {})
    file, _, name = spec.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"Unknown system {spec!r}. Choose from {', '.join(SYSTEMS)}, or give FILE.py:NAME.")
    names = _run_file(Path(file))
    systems = [key for key, value in names.items() if isinstance(value, System)]
    if name not in systems:
        raise InputError(f"{file} defines no sd.System named {name}. It has: {', '.join(systems) or 'none'}.")
    return names[name]


def _run_file(path: Path) -> dict:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give a system as FILE.py:NAME.")
    sys.path.append(str(path.resolve().parent))  # it may import its neighbours, as a script can
    try:
        return runpy.run_path(str(path), run_name="sympdash_user_system")
    except InputError as error:
        raise InputError(f"In {path}: {error}") from error
    except Exception as error:
        raise InputError(f"Running {path} raised {type(error).__name__}: {error}") from error
