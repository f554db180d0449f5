"""What one visitor may ask of a server. Widgets have bounds too, but a browser can send any value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympdash.engine.errors import InputError

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System
    from sympdash.engine.reduction.run import Run
    from sympdash.engine.reduction.snapshots import Snapshots


@dataclass(frozen=True)
class Limits:
    """The largest value of each quantity. Names that are also method options bound those options."""

    jobs: int = 4
    nodes: int = 16_384
    time_steps: int = 20_000
    trajectories: int = 200
    snapshot_values: int = 200_000_000
    dim: int = 128
    steps: int = 50_000
    width: int = 512
    depth: int = 32
    batch_size: int = 8192

    def check_system(self, system: System) -> None:
        _refuse_above(self.nodes, system.size, "nodes")
        _refuse_above(self.time_steps, system.steps, "time steps")

    def check_run(self, run: Run, source: System | Snapshots | None = None) -> None:
        _refuse_above(self.dim, run.dim, "latent dimensions")


def _refuse_above(limit: int, value: int, noun: str) -> None:
    if value > limit:
        raise InputError(
            f"This server allows at most {limit:,} {noun}, not {value:,}. "
            "Ask for less, or run it in Python or with `sympdash reduce`."
        )
