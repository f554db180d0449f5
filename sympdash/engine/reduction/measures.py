"""How far a reduced model is from the truth."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.data.references import References
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.system import System
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError, NoDynamics
from sympdash.engine.geometry.symplectic import half_norms, halves
from sympdash.engine.integrators.time_grid import pieces, subdivided
from sympdash.engine.reduction.own_start import is_another_start
from sympdash.engine.shapes import Controls, Point, State, States, Theta, Times, Vector

if TYPE_CHECKING:
    from sympdash.engine.reduction.model import ReducedModel


@dataclass(frozen=True)
class Errors:
    """Relative errors in the system's own units, over a whole trajectory. A figure that does not apply is None.

    Attributes:
        projection: of the true states, encoded and decoded. It is Brantner and Kraus's (42). A regression has none.
        projection_q: the same in q alone.
        projection_p: the same in p alone.
        symplectic_defect: the largest entry of DᵀJD − J along the solution, D being the Jacobian of `decode`.
        reduction: of the decoded reduced solution, their (43). It is infinite if the solve diverged.
        reduction_q: the same in q alone.
        reduction_p: the same in p alone.
        energy_drift: the largest change of H along the decoded solution, over the largest size of ∇Hᵀx/2 along the
            true one. It does not apply under forcing, which changes H rightly.
        diverged_at: the step at which the reduced solve failed.
        motion: the worse of q and p, relative to what moves in each. No constant offset or uniform drift changes it.
    """

    projection: float | None
    projection_q: float | None
    projection_p: float | None
    symplectic_defect: float | None
    reduction: float | None = None
    reduction_q: float | None = None
    reduction_p: float | None = None
    energy_drift: float | None = None
    diverged_at: int | None = None
    motion: float | None = None

    @property
    def motion_differs(self) -> bool:
        """Whether `motion` tells another story than `reduction`, and should be shown beside it."""
        return self.reduction is not None and (self.motion or 0) > max(2 * self.reduction, 1e-3)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A reduced solve beside the truth. After a divergence, the reduced arrays end before the failed step."""

    errors: Errors
    truth: Trajectory
    projected: Trajectory | None
    """The true states, encoded, if the model has an encoder."""
    reduced: Trajectory | None = None
    error_over_time: np.ndarray | None = None
    """‖x̂ₜ − xₜ‖ over the root mean square of ‖xₜ‖, so that its own root mean square is the reduction error."""
    energy: np.ndarray | None = None
    true_energy: np.ndarray | None = None


def _drift(energy: np.ndarray, scales: Vector[np.ndarray]) -> float | None:
    """None where the truth rests at an equilibrium, and so has no energy to compare with."""
    change, scale = np.abs(energy - energy[0]).max(), np.abs(scales).max()
    if not math.isfinite(change):
        return math.inf
    return float(change / scale) if scale else None if change else 0.0


def _own_start(
    rom: ReducedModel, times: Times[np.ndarray], state: State[np.ndarray], theta: Theta[np.ndarray]
) -> Point[np.ndarray]:
    rom.check_reach(times)
    if is_another_start(rom, times[0], state, theta):
        raise NoDynamics("cannot follow a truth from another initial state than its parameters give")
    return rom.start(theta)


def compare(
    rom: ReducedModel,
    times: Times[np.ndarray],
    states: States[np.ndarray],
    parameters: Mapping[str, Any],
    controls: Controls[np.ndarray] | None,
) -> Comparison:
    if states.shape[-1] != 2 * rom.size:
        raise InputError(
            f"These states have {states.shape[-1]} entries, but the model's have {2 * rom.size}."
        )
    theta = rom.theta(**parameters)
    values = rom.named(theta.tolist())
    truth = Trajectory(times, states, rom.system or rom, values, controls, recorded=True)
    references = References.of(times, states, rom.origin.typical_motion)
    projected = total = in_q = in_p = given = None
    if rom.has_dynamics:
        projected = Trajectory(times, rom.from_state(states), rom, values, None, given := states[0])
        total, in_q, in_p = references.relative(
            half_norms(rom.to_state(projected.path) - states) / len(times)
        )
        if not rom.can_solve:
            return Comparison(Errors(total, in_q, in_p, rom.decoder.defect(projected.path)), truth, projected)
    elif controls is not None and not controls.any():
        controls = None
    controls, step = rom.check_controls(controls, (len(times) - 1,)), None
    start = _own_start(rom, times, states[0], theta) if projected is None else projected.path[0]
    try:
        reduced = rom.trajectory(times, rom.evolve(start, times, theta, controls), theta, controls, given)
    except Diverged as diverged:
        reduced, step = diverged.trajectory, diverged.step
    drift = energy = true_energy = None
    with np.errstate(all="ignore"):  # An unstable model may overflow, which the figures then show.
        difference = reduced.states - states[: len(reduced)]
        over_time = np.linalg.norm(difference, axis=1) / math.sqrt(references.total)
        misses = np.full(2, math.inf) if step else half_norms(difference) / len(times)
        if rom.system is not None:
            energy = rom.system.energy(reduced.states, theta)
            true_energy, gradient = rom.system.energy_and_gradient(states, theta)
            if controls is None or not controls.any():
                drift = _drift(energy, np.einsum("ki,ki->k", gradient, states) / 2)
    defect, (whole, of_q, of_p) = rom.decoder.defect(reduced.path), references.relative(misses)
    found = Errors(total, in_q, in_p, defect, whole, of_q, of_p, drift, step, references.motion(misses))
    return Comparison(found, truth, projected, reduced, over_time, energy, true_energy)


def errors(
    rom: ReducedModel,
    against: Snapshots | Trajectory | None,
    t_end: float | None,
    parameters: Mapping[str, Any],
    controls: Any = None,
) -> Errors:
    if against is None:
        if rom.system is None:
            raise InputError(
                "This model has no system to compare with. Pass held-out snapshots as against=..."
            )
        return rom.compare(_full_solve(rom, rom.system, rom.theta(**parameters), t_end, controls)).errors
    if parameters or t_end is not None or controls is not None:
        raise InputError("against brings its own parameters, times and controls. Leave out the others.")
    if isinstance(against, Trajectory):
        return rom.compare(against).errors
    if not isinstance(against, Snapshots):
        raise InputError(f"against must be Snapshots or a Trajectory, not {type(against).__name__}.")
    return worst([compare_snapshots(rom, against, index).errors for index in range(len(against))])


def _full_solve(
    rom: ReducedModel, system: System, theta: Theta[np.ndarray], t_end: float | None, controls: Any
) -> Trajectory:
    """Over the model's times and every step between them, where thinned data would hide an error."""
    rom.check_reach(times := rom.times_until(t_end))
    counts, controls = pieces(times, rom.longest_step), rom.check_controls(controls, (len(times) - 1,))
    return system.solve(
        times=subdivided(times, counts)[0],
        initial_state=halves(system.start(theta)) if rom.starting_system else None,
        controls=None if controls is None else controls.repeat(counts, axis=0),
        **rom.named(theta),
    )


def compare_snapshots(rom: ReducedModel, data: Snapshots, index: int) -> Comparison:
    """`compare` for one of the trajectories in a set of snapshots."""
    parameters = {name: values[index] for name, values in data.parameters.items()}
    controls = None if data.controls is None else data.controls[index]
    return compare(rom, data.times, data.states[index], parameters, controls)


def worst(found: list[Errors]) -> Errors:
    """The largest of each figure, and the earliest divergence."""
    columns = {name: [v for e in found if (v := getattr(e, name)) is not None] for name in vars(found[0])}
    largest: dict[str, Any] = {name: max(values, default=None) for name, values in columns.items()}
    largest["diverged_at"] = min(columns["diverged_at"], default=None)
    return Errors(**largest)
