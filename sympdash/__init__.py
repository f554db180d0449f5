"""Structure-preserving model reduction.

A `System` is a parametrised Hamiltonian, and `SYSTEMS` names the built-in ones. `snapshots` solves it, `reduce` builds
a `ReducedModel` by one of the `METHODS`, and that model's `errors` say how far to trust it. `dashboard` shows it all.

Brantner and Kraus's *Symplectic Autoencoders for Model Reduction of Hamiltonian Systems* is "the paper".
"""

from sympdash import interrupts as _interrupts  # noqa: F401 (it must precede the slow imports)

# isort: split
from typing import Any

from sympdash.engine.applications.calibration import Calibration, calibrate
from sympdash.engine.applications.control import Control, optimal_control
from sympdash.engine.applications.families import ExponentialFamily
from sympdash.engine.applications.gradients import adjoint, flow, total_cost
from sympdash.engine.applications.neural_ode import NeuralODE, fit_neural_ode
from sympdash.engine.applications.objective import Adjoint
from sympdash.engine.applications.probing import forced_snapshots
from sympdash.engine.data.snapshots import Snapshots, snapshots
from sympdash.engine.dynamics.legendre import legendre
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError, PoorStart, TrainingDiverged
from sympdash.engine.guards import guard_jax
from sympdash.engine.reduction.api import reduce, training
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.run import Run
from sympdash.engine.reduction.search.accuracy import Accuracy
from sympdash.engine.systems import (
    SYSTEMS,
    KinkCollision,
    LinearWave,
    Membrane,
    Schroedinger,
    ShallowWater,
    SharpWave,
    SineGordon,
    TodaLattice,
    TwoOscillators,
)
from sympdash.engine.systems.double_pendulum import double_pendulum
from sympdash.engine.training.manifold import manifold_adam
from sympdash.files.model_file import load
from sympdash.files.snapshots.layout import AmbiguousLayout
from sympdash.files.snapshots.reading import read_snapshots
from sympdash.files.trajectories import save_trajectories
from sympdash.studies.api import sweep

__all__ = [
    "METHODS",
    "SYSTEMS",
    "Accuracy",
    "Adjoint",
    "AmbiguousLayout",
    "Calibration",
    "Control",
    "Diverged",
    "Errors",
    "ExponentialFamily",
    "InputError",
    "KinkCollision",
    "LinearWave",
    "Membrane",
    "NeuralODE",
    "PoorStart",
    "Progress",
    "ReducedModel",
    "Run",
    "Schroedinger",
    "ShallowWater",
    "SharpWave",
    "SineGordon",
    "Snapshots",
    "System",
    "TodaLattice",
    "TrainingDiverged",
    "Trajectory",
    "TwoOscillators",
    "adjoint",
    "calibrate",
    "dashboard",
    "double_pendulum",
    "fit_neural_ode",
    "flow",
    "forced_snapshots",
    "legendre",
    "load",
    "manifold_adam",
    "optimal_control",
    "read_snapshots",
    "reduce",
    "save_trajectories",
    "snapshots",
    "sweep",
    "total_cost",
    "training",
]

guard_jax()


def dashboard(subject: Any = None, page: str | None = None) -> Any:
    """The whole app, to serve or to show in a notebook.

    Args:
        subject: a `System` or a `ReducedModel`, with which it opens on the workbench.
        page: the name of another page to open on, such as "study".

    Returns:
        A Panel object.
    """
    from sympdash.app.shell.shell import Shell

    return Shell(subject, page)
