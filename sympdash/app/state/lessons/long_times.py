"""What structure buys over long times, on a wave that keeps bouncing between its two ends."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import param

from sympdash.app.jobs.memo import remembered
from sympdash.app.state.lessons.lesson import Dimension, Lesson, Story, compare
from sympdash.app.state.lessons.linear import Assessment, assess
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.reduction.api import reduce
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.systems import build_system
from sympdash.notation import percent

SPEED = 0.5
ROUND_TRIP = 2 / SPEED
TRAINING_TRIPS = 2
SMALL_DIM = 10
_STEPS_PER_TRIP = 200
_FRAMES_PER_TRIP = 25
_ANSWER_LIMITS = (0.01, 1.0)


@remembered
def _truth(trips: int) -> Trajectory:
    times = np.linspace(0, trips * ROUND_TRIP, trips * _STEPS_PER_TRIP + 1)
    return build_system("wave").solve(mu=SPEED, times=times)


@remembered
def _model(method: str, dim: int, balance: bool) -> ReducedModel:
    return reduce(Snapshots.of(_truth(TRAINING_TRIPS)), method, dim=dim, balance=balance)


def over_trip(errors: np.ndarray, trip: int) -> float:
    """The root mean square of an error over one round trip; -1 is the last."""
    value = np.sqrt(np.mean(errors[1:].reshape(-1, _FRAMES_PER_TRIP)[trip] ** 2))
    return float(value) if np.isfinite(value) else np.inf


@dataclass(frozen=True)
class LongTimes:
    times: np.ndarray
    states: np.ndarray
    grid: np.ndarray
    energy: float
    dim: int
    trips: int
    pod: Assessment
    psd: Assessment
    small_psd: Assessment

    @property
    def story(self) -> Story:
        pod, psd = self.pod, self.psd
        low, high = map(percent, _ANSWER_LIMITS)
        return Story(
            setup=(
                f"A pulse bounces between two ends, and slowly spreads. {pod.label} and PSD learn {self.dim} "
                f"vectors each from its first {TRAINING_TRIPS} round trips, and predict the first to "
                f"{percent(over_trip(pod.prediction_error, 0))} and {percent(over_trip(psd.prediction_error, 0))}."
            ),
            question=f"The true energy is constant. How far does POD's stray in {self.trips} round trips?",
            choices=(f"By under {low}", f"By {low} to {high}", f"By over {high}"),
            answer=bisect_left(_ANSWER_LIMITS, pod.energy_drift),
            headline=(
                f"POD's energy strays by {percent(pod.energy_drift)}, "
                f"and PSD's by {percent(psd.energy_drift)}"
            ),
            sections=(
                ("Structure bounds the solution", self._about_structure()),
                ("Bounded energy is not accuracy", self._about_accuracy()),
                ("Is it a fair test?", self._about_data()),
            ),
        )

    def _about_structure(self) -> str:
        pod, psd = (over_trip(model.prediction_error, -1) for model in (self.pod, self.psd))
        verdict = {
            -1: "PSD is the more accurate",
            0: "they are equally accurate",
            1: "POD is the more accurate",
        }
        fate = (
            "here it happens to stay close"
            if self.pod.energy_drift <= _ANSWER_LIMITS[0]
            else f"its fastest mode grows at a rate of {self.pod.growth_rate:.2g}"
        )
        return (
            f"PSD's equation is Hamiltonian, so its energy cannot drift. Nothing holds POD's: {fate}. On the "
            f"last trip {verdict[compare(psd, pod)]}, with errors of {percent(pod)} for POD and "
            f"{percent(psd)} for PSD."
        )

    def _about_accuracy(self) -> str:
        small = self.small_psd
        return (
            f"PSD with only {SMALL_DIM} vectors keeps its energy to {percent(small.energy_drift)}, and "
            f"its last trip is off by {percent(over_trip(small.prediction_error, -1))}. Structure keeps a "
            "model from blowing up. It does not keep it right."
        )

    def _about_data(self) -> str:
        first, last = (over_trip(self.pod.fit_error, trip) for trip in (0, -1))
        verdict = (
            "So the motion stays within the training data, and the rest of the error is the reduced equation's."
            if last <= 2 * first
            else "So the motion has moved away from the training data, which explains that much of the error."
        )
        return (
            f"POD's basis fits the first trip to {percent(first)} and the last to {percent(last)}. {verdict}"
        )


class LongTimesLesson(Lesson):
    title = "What structure buys over long times"

    dim = Dimension(46, bounds=(12, 56), step=2, label="Basis vectors", doc="The latent dimension 2n.")
    trips = param.Integer(15, bounds=(3, 30), label="Round trips", doc="How long the models run.")
    balance = param.Boolean(False, label="Balance q and p for POD", doc="Rescale them to equal size first.")

    @staticmethod
    @remembered
    def compute(dim: int, trips: int, balance: bool) -> LongTimes:
        wave, truth = build_system("wave"), _truth(trips)
        shown = slice(None, None, _STEPS_PER_TRIP // _FRAMES_PER_TRIP)
        return LongTimes(
            times=truth.times[shown],
            states=truth.states[shown].copy(),
            grid=wave.grid[0],
            energy=float(wave.energy(truth.states[0], wave.theta(mu=SPEED))),
            dim=dim,
            trips=trips,
            pod=assess("Balanced POD" if balance else "POD", _model("pod", dim, balance), truth, shown),
            psd=assess("PSD", _model("psd", dim, False), truth, shown),
            small_psd=assess(f"PSD with {SMALL_DIM} vectors", _model("psd", SMALL_DIM, False), truth, shown),
        )
