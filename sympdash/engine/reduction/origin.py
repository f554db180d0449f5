"""Where a reduced model came from. All the checkpoints of a run share it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.data.references import state_error, typical_motion
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.declarations import check_names
from sympdash.engine.dynamics.identity import PROBE_DISTANCES, Probe
from sympdash.engine.dynamics.system import System
from sympdash.engine.integrators.time_grid import check_times
from sympdash.engine.reduction.saved import Saved, require
from sympdash.engine.reduction.stages import Stage
from sympdash.engine.shapes import Amplitudes, Thetas, Times, Vector

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

_VALUES = ("longest_step", "substeps", "held_out", "start_error")
_ARRAYS = ("thetas", "starts", "times", "typical_motion")


@dataclass(frozen=True, eq=False)
class Origin:
    run: Run
    system: System | None
    names: tuple[str, ...]
    thetas: Thetas[np.ndarray]
    starts: Amplitudes[np.ndarray]
    """The data's first states, in the stage's coordinates."""
    start_error: float
    """The stage's worst relative error on them."""
    times: Times[np.ndarray]
    longest_step: float
    substeps: int
    typical_motion: Vector[np.ndarray]
    """What errors are relative to where the truth is at rest."""
    held_out: bool = False
    """Whether training was validated on trajectories that it did not see."""
    stored_probe: Probe | None = None
    """What a file knew of the system."""

    @classmethod
    def of(cls, run: Run, data: Snapshots, stage: Stage, held_out: bool = False) -> Origin:
        system, firsts, typical = data.system, data.states[:, 0], typical_motion(data.times, data.states)
        starts = stage.project(firsts)
        return cls(
            run,
            system,
            names=tuple(data.parameters),
            thetas=data.thetas,
            starts=starts,
            start_error=state_error(stage.lift(starts), firsts, typical),
            times=data.times,
            longest_step=float(np.diff(data.times).max()) if system is None else system.longest_step,
            substeps=1 if system is None else system.substeps,
            typical_motion=typical,
            held_out=held_out,
        )

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {n: (float(v.min()), float(v.max())) for n, v in zip(self.names, self.thetas.T, strict=True)}

    @cached_property
    def probe(self) -> Probe | None:
        return self.stored_probe or (None if self.system is None else Probe.of(self.system))

    def saved(self) -> Saved:
        probed = {
            f"probe.{name}": array for name, array in (self.probe._asdict() if self.probe else {}).items()
        }
        return Saved(
            {"run": self.run.to_dict(), "parameters": list(self.names)}
            | {n: getattr(self, n) for n in _VALUES},
            {name: getattr(self, name) for name in _ARRAYS} | probed,
        )

    @classmethod
    def restored(cls, saved: Saved, run: Run, stage: Stage) -> Origin:
        """Without its system."""
        check_names(names := tuple(saved.values["parameters"]))
        thetas, typical = saved.array("thetas", None, len(names)), saved.array("typical_motion", 2)
        require(len(thetas), "it names no training trajectory")
        require((typical > 0).all(), "its typical motion is not positive")
        # Format 1 has no probe of a built-in system.
        probed = "probe.states" in saved.arrays or (run.system and run.system.fingerprint)
        return cls(
            run,
            None,
            names=names,
            thetas=thetas,
            starts=saved.array("starts", len(thetas), stage.dim),
            start_error=saved.value("start_error", float),
            times=check_times(saved.array("times", None)),
            longest_step=saved.value("longest_step", float, (1e-300, np.inf)),
            substeps=saved.value("substeps", int, (1, 10_000)),
            typical_motion=typical,
            held_out=saved.value("held_out", bool),
            stored_probe=_probe(saved, len(stage.offset), len(names)) if probed else None,
        )


def _probe(saved: Saved, width: int, parameters: int) -> Probe:
    count = len(PROBE_DISTANCES)
    shapes = [(count, width), (count, parameters), (count,), (count, width), (count, width), (width, None)]
    pairs = zip(Probe._fields, shapes, strict=True)
    return Probe(*(saved.array(f"probe.{name}", *shape, finite=False) for name, shape in pairs))
