"""Everything in a reduced model that training does not change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import jax
import numpy as np

from sympdash.engine.compiled import without_cached
from sympdash.engine.dynamics.identity import Probe
from sympdash.engine.dynamics.system import System
from sympdash.engine.networks.autoencoder import Autoencoder
from sympdash.engine.networks.latent import LatentField, Surroundings
from sympdash.engine.reduction.bases import Fit
from sympdash.engine.reduction.projected import projected_field
from sympdash.engine.reduction.references import state_error, typical_motion
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.reduction.stages import Stage

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

SAME_START = 0.02


@dataclass(frozen=True, eq=False)
class Frame:
    """Shared by all the checkpoints of a run, so that a new checkpoint costs nothing to make."""

    run: Run
    system: System | None
    stage: Stage
    network: Autoencoder
    hamiltonian_field: bool
    """Whether the latent field comes from the symplectic inverse, rather than the pseudo-inverse."""
    names: tuple[str, ...]
    thetas: np.ndarray
    starts: np.ndarray
    """The data's first states, in the stage's coordinates."""
    times: np.ndarray
    longest_step: float
    substeps: int
    forcing: np.ndarray
    rate: float
    singular_values: np.ndarray
    linear_error: float | None
    held_out: bool
    typical_motion: np.ndarray
    """What errors are relative to where the truth is at rest."""
    start_error: float
    """The stage's worst relative error on the data's first states."""
    stored_probe: Probe | None = None
    """What a file knew of the system."""

    __getstate__ = without_cached

    @classmethod
    def of(
        cls,
        run: Run,
        data: Snapshots,
        fit: Fit,
        network: Autoencoder,
        hamiltonian_field: bool,
        rate: float = 1.0,
        linear_error: float | None = None,
        held_out: bool = False,
    ) -> Frame:
        system, stage = data.system, fit.stage
        forcing = np.zeros((2 * data.size, 0)) if system is None or system.forcing is None else system.forcing
        firsts = data.states[:, 0]
        starts = stage.project(firsts)
        typical = typical_motion(data.times, data.states)
        return cls(
            run=run,
            system=system,
            stage=stage,
            network=network,
            hamiltonian_field=hamiltonian_field,
            names=tuple(data.parameters),
            thetas=data.thetas,
            starts=starts,
            times=data.times,
            longest_step=float(np.diff(data.times).max()) if system is None else system.longest_step,
            substeps=1 if system is None else system.substeps,
            forcing=np.ascontiguousarray(stage.restrict(forcing.T).T),
            rate=rate,
            singular_values=fit.singular_values,
            linear_error=linear_error,
            held_out=held_out,
            typical_motion=typical,
            start_error=state_error(stage.lift(starts), firsts, typical),
        )

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {n: (float(v.min()), float(v.max())) for n, v in zip(self.names, self.thetas.T, strict=True)}

    @property
    def latent(self) -> LatentField:
        return LatentField(self.network, self.hamiltonian_field)

    @cached_property
    def around(self) -> Surroundings:
        known = self.system if self.network.hamiltonian is None else None
        field = None if known is None else projected_field(known, self.stage)
        low, high = self.thetas.min(axis=0), self.thetas.max(axis=0)
        radius = np.where(high > low, (high - low) / 2, np.inf)
        return Surroundings(field, self.forcing, (low + high) / 2, radius, np.float64(self.rate))

    @cached_property
    def around_on_device(self) -> Surroundings:
        with (
            jax.ensure_compile_time_eval()
        ):  # The first use may be inside a trace, whose values must not be kept.
            return jax.device_put(self.around)

    @cached_property
    def form(self) -> np.ndarray:
        """The symplectic form, pulled back through the stage as it really is."""
        return self.stage.form() / self.stage.unit**2

    @cached_property
    def probe(self) -> Probe | None:
        return self.stored_probe or (None if self.system is None else Probe.of(self.system))

    @cached_property
    def starts_as_system(self) -> bool:
        """False for data that begin later than the system's initial state, which is then no place to start."""
        if self.system is None or self.times[0] == self.system.times[0]:
            return self.system is not None
        own = self.stage.project(np.array([self.system.start(theta) for theta in self.thetas]))
        return bool(np.linalg.norm(own - self.starts) <= SAME_START * np.linalg.norm(own))
