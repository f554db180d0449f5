"""Why POD fails: two oscillators reduced to two dimensions (the paper's section 3.1.2)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import param

from sympdash.app.jobs.memo import remembered
from sympdash.app.state.lessons.lesson import VERDICTS, Lesson, Story, compare
from sympdash.app.state.lessons.linear import Assessment, assess
from sympdash.engine.data.snapshots import snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import apply_j
from sympdash.engine.reduction.api import reduce
from sympdash.engine.systems import TwoOscillators
from sympdash.notation import percent

COORDINATES = ("q₁", "q₂", "p₁", "p₂")
EMBEDDING_AXES = ("q₁+q₂", "p₁", "p₂")
_POINTS_PER_TURN = 32
_ROUNDING = 1e-7


def embed(states: np.ndarray) -> np.ndarray:
    """The paper's picture of a state in three dimensions."""
    q1, q2, p1, p2 = states.T
    return np.stack([q1 + q2, p1, p2], axis=1)


@dataclass(frozen=True)
class Torus:
    times: np.ndarray
    states: np.ndarray
    energy: float
    pod: Assessment
    psd: Assessment
    turns: tuple[float, float]
    """How often each oscillator swings to and fro within the data."""

    @property
    def story(self) -> Story:
        fit = compare(self.pod.projection, self.psd.projection)
        prediction = compare(self.pod.reduction, self.psd.reduction)
        adverb = {-1: "better", 0: "as well", 1: "worse"}
        return Story(
            setup=(
                f"{self._about_orbit()} POD and PSD each keep a plane: POD misses {_missed(self.pod)} of the "
                f"orbit and PSD {_missed(self.psd)}."
            ),
            question="Now each model runs alone in its plane. Which stays closer to the true orbit?",
            choices=("POD", "Neither: they do equally well", "PSD"),
            answer=prediction + 1,
            headline=(
                f"POD fits {VERDICTS[fit]} PSD, {'but' if prediction == 1 else 'and'} "
                f"predicts {adverb[prediction]}"
            ),
            sections=(
                ("POD keeps the plane that holds most of the data", self._about_pod()),
                ("PSD keeps a position with its momentum", self._about_psd()),
            ),
        )

    def _about_orbit(self) -> str:
        first, second = self.turns
        if not all(np.abs(self.states[:, index::2]).max() > _ROUNDING for index in (0, 1)):
            return (
                "One oscillator is at rest, so the orbit lies on the other's ellipse, and there is no torus."
            )
        if first == second:
            return (
                "Both oscillators have one frequency, so the orbit lies on an ellipse, and there is no torus."
            )
        if min(first, second, abs(first - second)) < 1:
            return "Two oscillators move on a torus in four dimensions, too briefly to cover it."
        return "Two oscillators wind round a torus in four dimensions."

    def _about_pod(self) -> str:
        if self.pod.projection < _ROUNDING:
            return (
                "The whole orbit lies in one plane, and POD finds it. The true motion never leaves that plane, so "
                f"nothing is projected away, and POD's prediction is {_accuracy(self.pod)}."
            )
        paired = pairing(self.pod)
        if paired > 0.95 and leading_coordinates(self.pod) in (["q₁", "p₁"], ["q₂", "p₂"]):
            reason = "By luck that is a position and its own momentum, so it keeps a whole oscillator."
        elif paired > 0.95:
            reason = "By luck its two directions drive each other much as a position and its momentum do."
        elif max(paired, pace(self.pod)) < 0.3:
            reason = "Its two directions hardly drive each other: what would move them is projected away."
        else:
            reason = "Part of what drives its two directions is projected away."
        return (
            f"{_plane(self.pod)} {reason} They span a symplectic area of {paired:.2g}, where a conjugate pair "
            f"spans 1. Its point moves at {percent(pace(self.pod))} of the speed of the projected orbit, and its "
            f"energy drifts by {percent(self.pod.energy_drift)}."
        )

    def _about_psd(self) -> str:
        psd = self.psd
        if psd.projection < _ROUNDING:
            return f"The orbit's own plane is such a pair, so PSD finds it too. Its prediction is {_accuracy(psd)}."
        plane = _plane(psd)
        if self.pod.projection < _ROUNDING:
            plane = "The orbit's own plane is no such pair, since the oscillators are out of step."
        return (
            f"{plane} PSD's two directions span an area of {pairing(psd):.2g}, so the reduced model is itself an "
            f"oscillator, moving at {percent(pace(psd))} of the speed of its projected orbit. It holds "
            f"{percent(psd.energy[0] / self.energy)} of the true energy, with a drift of "
            f"{percent(psd.energy_drift)}. Its prediction is {_accuracy(psd)}, and none in its plane could be off "
            f"by less than {percent(psd.projection)}."
        )


def _missed(model: Assessment) -> str:
    return "none" if model.projection < _ROUNDING else percent(model.projection)


def _accuracy(model: Assessment) -> str:
    return "exact, but for rounding" if model.reduction < _ROUNDING else f"off by {percent(model.reduction)}"


def leading_coordinates(model: Assessment) -> list[str]:
    """The coordinates that lie almost in the model's plane."""
    return [name for name, row in zip(COORDINATES, model.basis, strict=True) if np.linalg.norm(row) > 0.9]


def _plane(model: Assessment) -> str:
    names = leading_coordinates(model)
    return f"It mostly keeps {' and '.join(names)}." if len(names) == 2 else "It mixes the coordinates."


def pairing(model: Assessment) -> float:
    first, second = model.basis.T
    return abs(float(first @ apply_j(second)))


def pace(model: Assessment) -> float:
    """The length of the predicted path over that of the projected orbit."""
    predicted, fitted = (
        np.linalg.norm(np.diff(path, axis=0), axis=1).sum() for path in (model.predicted, model.fitted)
    )
    return float(predicted / fitted)


class TorusLesson(Lesson):
    """The landing page, so it opens with its result shown."""

    title = "Why POD fails"

    revealed = param.Boolean(default=True)
    phi1 = param.Number(0.05, bounds=(0.01, 1), step=0.01, label="φ₁", doc="Stiffness of oscillator 1.")
    phi2 = param.Number(math.pi, bounds=(0.1, 10), step=0.01, label="φ₂", doc="Stiffness of oscillator 2.")
    q1 = param.Number(0.0, bounds=(-4, 4), step=0.1, label="Initial q₁", doc="Position of oscillator 1.")
    q2 = param.Number(0.0, bounds=(-4, 4), step=0.1, label="Initial q₂", doc="Position of oscillator 2.")
    p1 = param.Number(1.0, bounds=(-4, 4), step=0.1, label="Initial p₁", doc="Momentum of oscillator 1.")
    p2 = param.Number(3.0, bounds=(-4, 4), step=0.1, label="Initial p₂", doc="Momentum of oscillator 2.")
    t_end = param.Number(200.0, bounds=(10, 1000), step=10, label="Data length T", doc="The last time.")

    @staticmethod
    @remembered
    def compute(phi1: float, phi2: float, q1: float, q2: float, p1: float, p2: float, t_end: float) -> Torus:
        if max(map(abs, (q1, q2, p1, p2))) < 1e-6:
            raise InputError("Both oscillators are at rest, so there is no orbit. Move an initial q or p.")
        system = TwoOscillators(phi1=phi1, phi2=phi2, q1=q1, q2=q2, p1=p1, p2=p2, t_end=t_end)
        truth, data = system.solve(), snapshots(system)
        steps_per_turn = 2 * math.pi / math.sqrt(max(phi1, phi2)) / truth.times[1]
        shown = slice(None, None, min(5, max(1, int(steps_per_turn / _POINTS_PER_TURN))))
        return Torus(
            times=truth.times[shown],
            states=truth.states[shown].copy(),
            energy=float(system.energy(truth.states[0], system.theta())),
            pod=assess("POD", reduce(data, "pod", dim=2), truth, shown),
            psd=assess("PSD", reduce(data, "psd", dim=2), truth, shown),
            turns=(t_end * math.sqrt(phi1) / math.tau, t_end * math.sqrt(phi2) / math.tau),
        )
