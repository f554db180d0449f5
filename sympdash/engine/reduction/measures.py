"""How far a reduced model is from the truth."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction.snapshots import Snapshots
from sympdash.engine.reduction.stages import half_norms

if TYPE_CHECKING:
    from sympdash.engine.reduction.model import ReducedModel


@dataclass(frozen=True)
class Errors:
    """Relative errors in the system's own units. A figure that does not apply is None."""

    projection: float
    """(42): encode and decode the true states."""
    projection_q: float
    projection_p: float
    symplectic_defect: float
    """The largest entry of |DᵀJD − J| along the solution, D being the Jacobian of `decode`."""
    reduction: float | None = None
    """(43): solve the reduced model and decode. It is infinite if the solve diverged."""
    reduction_q: float | None = None
    reduction_p: float | None = None
    energy_drift: float | None = None
    """The largest change of H along the decoded solution, over the largest |∇Hᵀx|/2 along the true one."""
    diverged_at: int | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A reduced solve beside the truth. After a divergence, the reduced arrays end before the failed step."""

    errors: Errors
    truth: Trajectory
    projected: Trajectory
    """The true states, encoded."""
    reduced: Trajectory | None = None
    error_over_time: np.ndarray | None = None
    """‖x̂ₜ − xₜ‖ over the root mean square of ‖xₜ‖, so that its own root mean square is the reduction error."""
    energy: np.ndarray | None = None
    true_energy: np.ndarray | None = None


def _ratio(error: float, reference: float) -> float:
    if not math.isfinite(error):
        return math.inf
    return float(error / reference) if reference else math.inf if error else 0.0


def _relative(difference: np.ndarray, norms: np.ndarray) -> list[float]:
    """The relative error in the whole state, in q and in p."""
    misses = half_norms(difference)
    return [
        math.sqrt(_ratio(a, b)) for a, b in zip([misses.sum(), *misses], [norms.sum(), *norms], strict=True)
    ]


class _Recorded:
    """Stands in for the model of a trajectory that is only data."""

    horizon = math.inf

    def __init__(self, rom: ReducedModel) -> None:
        self.size, self.parameters = rom.size, rom.parameters

    def to_state(self, x: np.ndarray) -> np.ndarray:
        return x

    def to_latent(self, x: np.ndarray) -> None:
        return None

    def observe(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return x[..., indices]


def compare(
    rom: ReducedModel,
    times: np.ndarray,
    states: np.ndarray,
    parameters: Mapping[str, Any],
    controls: np.ndarray | None,
) -> Comparison:
    if states.shape[-1] != 2 * rom.size:
        raise InputError(
            f"These states have {states.shape[-1]} entries, but the model's have {2 * rom.size}."
        )
    theta = rom.theta(**parameters)
    values = rom.named(theta.tolist())
    truth = Trajectory(times, states, rom.system or _Recorded(rom), values, controls)  # type: ignore[arg-type]
    projected = Trajectory(times, rom.from_state(states), rom, values)
    norms = half_norms(states)
    total, in_q, in_p = _relative(rom.to_state(projected.path) - states, norms)
    if not rom.can_solve:
        return Comparison(Errors(total, in_q, in_p, rom.symplectic_defect(projected.path)), truth, projected)
    controls, step = rom.check_controls(controls, (len(times) - 1,)), None
    try:
        reduced = rom.trajectory(
            times, rom.advance(projected.path[0], times, theta, controls), theta, controls
        )
    except Diverged as diverged:
        reduced, step = diverged.trajectory, diverged.step
    drift = energy = true_energy = None
    with np.errstate(all="ignore"):  # An unstable model may overflow, which the figures then show.
        difference = reduced.states - states[: len(reduced)]
        over_time = np.linalg.norm(difference, axis=1) / (math.sqrt(norms.sum() / len(times)) or 1)
        whole, of_q, of_p = [math.inf] * 3 if step else _relative(difference, norms)
        if rom.system is not None:
            energy = rom.system.energy(reduced.states, theta)
            true_energy, gradient = rom.system.energy_and_gradient(states, theta)
            scale = np.abs(np.einsum("ki,ki->k", gradient, states)).max() / 2
            drift = _ratio(np.abs(energy - energy[0]).max(), scale)
    found = Errors(total, in_q, in_p, rom.symplectic_defect(reduced.path), whole, of_q, of_p, drift, step)
    return Comparison(found, truth, projected, reduced, over_time, energy, true_energy)


def errors(
    rom: ReducedModel,
    against: Snapshots | Trajectory | None,
    t_end: float | None,
    parameters: Mapping[str, Any],
) -> Errors:
    if against is None:
        if rom.system is None:
            raise InputError(
                "This model has no system to compare with. Pass held-out snapshots as against=..."
            )
        named = rom.named(rom.theta(**parameters))
        return rom.compare(rom.system.solve(times=rom.times_until(t_end), **named)).errors
    if parameters or t_end is not None:
        raise InputError("against brings its own parameters and times. Leave out the others.")
    if isinstance(against, Trajectory):
        return rom.compare(against).errors
    if not isinstance(against, Snapshots):
        raise InputError(f"against must be Snapshots or a Trajectory, not {type(against).__name__}.")
    return worst([compare_snapshots(rom, against, index).errors for index in range(len(against))])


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
