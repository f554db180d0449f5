"""The data that a search gives its candidates, and those on which it judges them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sympdash.engine.data.references import References, typical_motion
from sympdash.engine.data.snapshots import FEWEST_TO_HOLD_OUT, Snapshots
from sympdash.engine.errors import Diverged
from sympdash.engine.geometry.symplectic import half_norms
from sympdash.engine.interruption import interruptibly, slow_property
from sympdash.engine.reduction.search import places
from sympdash.engine.shapes import Controls, Matrix, States, Theta, Thetas, Times, Vector

MOST_HELD_OUT = 12
FEWEST_TO_VOUCH = 3
"""A tolerance is worth a trajectory even where they are few, since nothing else can show that it is met."""
FEWEST_ADDED = 8
SAME_START = 1e-5


@dataclass(frozen=True, eq=False)
class Truth:
    """One true trajectory."""

    times: Times[np.ndarray]
    states: States[np.ndarray]
    theta: Theta[np.ndarray]
    controls: Controls[np.ndarray] | None
    typical_motion: Vector[np.ndarray]

    @slow_property
    def _references(self) -> References:
        return References.of(self.times, self.states, self.typical_motion)

    def motion_error(self, found: States[np.ndarray]) -> float:
        with np.errstate(all="ignore"):  # An unstable model may overflow, which the figure then shows.
            return self._references.motion(half_norms(found - self.states) / len(self.times))


class Checks:
    """Candidates get `given` and never see `unseen`. A model's error is its worst over `cases`.

    These hold some of the snapshots out. That flatters the ends of the range, so the rest count too.
    """

    def __init__(self, data: Snapshots, held: Sequence[int] = ()) -> None:
        self._typical = typical_motion(data.times, data.states)
        self.given = data.select(np.setdiff1d(np.arange(len(data)), held)) if len(held) else data
        self._held = self._cases(data, held)
        self.seen = self._cases(self.given, range(len(self.given)))
        self._box = data.thetas.min(axis=0), data.thetas.max(axis=0)

    @property
    def unseen(self) -> list[Truth]:
        return self._held

    @property
    def cases(self) -> list[Truth]:
        return self.unseen + self.seen

    @property
    def conclusive(self) -> bool:
        """Whether the error speaks for other trajectories too. With a single one, there are no others."""
        return bool(self.unseen) or len(self.given) == 1

    @property
    def description(self) -> str:
        if self.unseen:
            return f"{len(self.unseen)} held-out and {len(self.seen)} training trajectories"
        return (
            f"the {len(self.seen)} training trajectories" if self.seen[1:] else "the one training trajectory"
        )

    def neighbours(self, case: Truth) -> list[Truth]:
        """The two nearest trajectories that no method holds out for its own validation."""
        trained = np.setdiff1d(np.arange(len(self.given)), self.given.interior())
        offsets = self._scaled(self.given.thetas[trained]) - self._scaled(case.theta)
        distances = np.linalg.norm(offsets, axis=1)
        return [self.seen[index] for index in trained[distances <= np.sort(distances)[:2].max()]]

    def with_more_data(self, errors: Vector[np.ndarray], enough: float, most: int) -> Checks | None:
        """With the `unseen` whose `errors` are worst among the data and others in their place, if there can be."""
        return None

    def _cases(self, data: Snapshots, indices: Sequence[int]) -> list[Truth]:
        controls = [None] * len(data) if data.controls is None else data.controls
        thetas = data.thetas
        return [Truth(data.times, data.states[i], thetas[i], controls[i], self._typical) for i in indices]

    def _scaled(self, thetas: Thetas[np.ndarray]) -> Matrix[np.ndarray]:
        return _scaled(thetas, *self._box)


class FreshChecks(Checks):
    """Candidates get all the snapshots, and the system is solved at the corners of the range and in their gaps."""

    def __init__(
        self, data: Snapshots, box: tuple[np.ndarray, np.ndarray], solved: Sequence[Truth] = ()
    ) -> None:
        super().__init__(data)
        assert data.system is not None
        self._system, self._box, self._solved = data.system, box, {tuple(c.theta): c for c in solved}
        self._points = self._scaled(data.thetas)

    @slow_property
    def unseen(self) -> list[Truth]:  # type: ignore[override]
        low, high = self._box
        points = np.vstack([places.corners(self._points.shape[1]), places.gaps(self._points)])
        thetas = np.tile(low, (len(points), 1))
        thetas[:, low < high] += points * (high - low)[low < high]
        fresh = [not np.isclose(self._points, point, 0, 1e-9).all(axis=1).any() for point in points]
        found, self._solved = list(self._solve(thetas[fresh])), {}
        return found

    @slow_property
    def cases(self) -> list[Truth]:  # type: ignore[override]
        """Of the training trajectories, those at corners and those that a method may have held out."""
        at_corner = np.isclose(np.abs(self._points - 0.5), 0.5, 0, 1e-9).all(axis=1)
        inside = (np.abs(self._points - 0.5) <= 0.5).all(axis=1)
        wanted = {*np.flatnonzero(at_corner), *(i for i in self.given.interior() if inside[i])}
        return self.unseen + [self.seen[index] for index in sorted(wanted)] or self.seen

    @property
    def description(self) -> str:
        if not self.unseen:
            return super().description
        ends = zip(self.given.parameters, *self._box, strict=True)
        ranges = ", ".join(f"{name} from {low:.4g} to {high:.4g}" for name, low, high in ends if low < high)
        return f"{len(self.unseen)} fresh full solves, for {ranges}"

    def with_more_data(self, errors: Vector[np.ndarray], enough: float, most: int) -> Checks | None:
        if not self.unseen:
            return None
        data, count = self.given, min(most, max(FEWEST_ADDED, len(self.given) // 2))
        points = self._scaled(np.array([case.theta for case in self.unseen]))
        if not (
            added := [self.unseen[i] for i in places.most_needed(points, errors, self._points, count, enough)]
        ):
            return None
        parameters = self._system.named(np.vstack([data.thetas, *(case.theta for case in added)]).T)
        states = np.concatenate([data.states, *(case.states[None] for case in added)])
        more = Snapshots(states, data.times, parameters, self._system, grid=data.grid, _solved=True)
        if data.sampling is not None:
            values = tuple((name, tuple(column.tolist())) for name, column in parameters.items())
            more.sampling = replace(data.sampling, margin=None, count=None, values=values)
        return FreshChecks(more, self._box, self.unseen)

    def _solve(self, thetas: Thetas[np.ndarray]) -> Iterator[Truth]:
        times = self.given.times
        for theta in interruptibly(thetas):
            if known := self._solved.get(tuple(theta)):
                yield known
                continue
            with suppress(Diverged):  # Where the full model has no solution, there is nothing to match.
                states = self._system.solve(times=times, **self._system.named(theta)).states
                yield Truth(times, states, theta, None, self._typical)


def checks_for(data: Snapshots, has_tolerance: bool) -> Checks:
    if (box := _fresh_box(data)) is not None:
        return FreshChecks(data, box)
    if len(data) < (FEWEST_TO_VOUCH if has_tolerance else FEWEST_TO_HOLD_OUT):
        return Checks(data)
    points = _scaled(data.thetas, data.thetas.min(axis=0), data.thetas.max(axis=0))
    fewest = 2 if has_tolerance and len(data) >= 2 * FEWEST_TO_VOUCH else 1  # One for each end of a range.
    held = places.to_hold_out(points, min(max(len(data) // 6, fewest), MOST_HELD_OUT))
    return Checks(data, held.tolist() or data.interior().tolist() or [len(data) // 2])


def _fresh_box(data: Snapshots) -> tuple[np.ndarray, np.ndarray] | None:
    """The ranges in which to solve the system, if these snapshots are its own solutions for several parameters."""
    system = data.system
    if system is None or data.controls is not None or data.times[0] != system.times[0]:
        return None
    for theta, states in zip(data.thetas, data.states, strict=True):
        if np.linalg.norm(system.start(theta) - states[0]) > SAME_START * np.linalg.norm(states[0]):
            return None
    low, high = np.reshape(list(system.parameters.values()), (-1, 2)).T
    if data.sampling is None or data.sampling.values:
        # Whoever chose the values has asked for no more than the range that they cover.
        least, most = data.thetas.min(axis=0), data.thetas.max(axis=0)
        overlaps = np.maximum(low, least) < np.minimum(high, most)
        low = np.where(overlaps, np.maximum(low, least), least)
        high = np.where(overlaps, np.minimum(high, most), most)
    return (low, high) if (low < high).any() else None


def _scaled(
    thetas: Thetas[np.ndarray], low: Vector[np.ndarray], high: Vector[np.ndarray]
) -> Matrix[np.ndarray]:
    """The parameters that vary, with the box as the unit one."""
    return (thetas - low)[..., low < high] / (high - low)[low < high]
