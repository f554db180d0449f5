"""Structure-preserving model reduction."""

from typing import Any

from sympdash.engine.compilation import configure_jax
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction.api import reduce, training
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.snapshots import Snapshots, snapshots
from sympdash.engine.systems import (
    SYSTEMS,
    LinearWave,
    Membrane,
    Schroedinger,
    SineGordon,
    TodaLattice,
    TwoOscillators,
)
from sympdash.engine.training.manifold import manifold_adam
from sympdash.files.model_file import load

__all__ = [
    "METHODS",
    "SYSTEMS",
    "Diverged",
    "Errors",
    "InputError",
    "LinearWave",
    "Membrane",
    "Progress",
    "ReducedModel",
    "Run",
    "Schroedinger",
    "SineGordon",
    "Snapshots",
    "System",
    "TodaLattice",
    "Trajectory",
    "TwoOscillators",
    "dashboard",
    "load",
    "manifold_adam",
    "reduce",
    "snapshots",
    "training",
]

configure_jax()


def dashboard(subject: Any = None, page: str | None = None) -> Any:
    """The whole app as a Panel object, to serve or to show in a notebook.

    With a `System` or a `ReducedModel` it opens on the workbench, with that system or model chosen.
    `page` names another page to open on.
    """
    from sympdash.views.shell import Shell

    return Shell(subject, page)
