"""Why a model that reconstructs well can still predict badly."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

import numpy as np
import param

from sympdash.app.jobs.memo import remembered
from sympdash.app.state.lessons.lesson import VERDICTS, Dimension, Lesson, Story, compare
from sympdash.app.state.lessons.linear import Assessment, assess
from sympdash.engine.data.snapshots import Snapshots, snapshots
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.reduction.api import reduce
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.systems import build_system
from sympdash.notation import percent

_ANSWER_LIMITS = (0.01, 0.1, 1.0)
_MUCH_WORSE = 3


@cache
def _papers_data() -> Snapshots:
    return snapshots(build_system("wave"), margin=0)


@remembered
def _model(method: str, dim: int, balance: bool) -> ReducedModel:
    return reduce(_papers_data(), method, dim=dim, balance=balance)


@dataclass(frozen=True)
class Prediction:
    truth: Trajectory
    grid: np.ndarray
    dim: int
    balance: bool
    plain: Assessment
    balanced: Assessment
    psd: Assessment

    @property
    def pod(self) -> Assessment:
        return self.balanced if self.balance else self.plain

    @property
    def story(self) -> Story:
        pod = self.pod
        fit, prediction = percent(pod.projection), percent(pod.reduction)
        low, middle, high = map(percent, _ANSWER_LIMITS)
        surprising = pod.reduction > _MUCH_WORSE * pod.projection
        return Story(
            setup=(
                f"{pod.label} with {self.dim} vectors, from {len(_papers_data())} training waves, reconstructs "
                f"this wave to {fit} when it is handed the true state at every time."
            ),
            question="Now it gets the first state only, and must compute the rest. How large is its error?",
            choices=(
                f"Under {low}",
                f"{low} to {middle}",
                f"{middle} to {high}",
                f"Over {high}: worse than predicting zero",
            ),
            answer=bisect_left(_ANSWER_LIMITS, pod.reduction),
            headline=(
                f"{pod.label} fits to {fit}, {'yet' if surprising else 'and'} its prediction is off by {prediction}"
            ),
            sections=(
                ("A fit checks states; a prediction needs their rates", self._about_growth()),
                ("The inner product matters", self._about_balance()),
                ("Structure rules the growth out", self._about_psd()),
            ),
        )

    def _about_growth(self) -> str:
        rate, duration = self.pod.growth_rate, self.truth.times[-1]
        if rate == 0:
            growth = "Here no mode grows: what it loses comes from the part of the rates that the projection drops."
        elif rate * duration < math.log(2):
            growth = (
                f"Here its fastest growth rate is {rate:.2g}, too slow to double an error by t = {duration:g}: "
                "what it loses comes from the part of the rates that the projection drops."
            )
        else:
            growth = (
                f"Here it has an eigenvalue with real part {rate:.3g}, so an error along that mode doubles "
                f"every {math.log(2) / rate:.2g} time units. The true wave has no growing mode."
            )
        return f"The reduced equation ż = AᵀLAz is the true one, ẋ = Lx, seen through the basis A. {growth}"

    def _about_balance(self) -> str:
        before, after = self.plain.reduction, self.balanced.reduction
        change = {-1: "lowers", 0: "leaves", 1: "raises"}[compare(after, before)]
        figures = (
            f"at {percent(after)}" if change == "leaves" else f"from {percent(before)} to {percent(after)}"
        )
        return (
            "This wave's p is far larger than its q, so plain POD mostly fits p. Rescaling the two to equal "
            f"size (balancing) changes no physics, and {change} POD's prediction error {figures}."
        )

    def _about_psd(self) -> str:
        psd, pod = self.psd, self.pod
        return (
            f"PSD fits to {percent(psd.projection)}, {VERDICTS[compare(psd.projection, pod.projection)]} "
            f"{self.pod.label}, and predicts to {percent(psd.reduction)}, "
            f"{VERDICTS[compare(psd.reduction, pod.reduction)]} it. Its equation is Hamiltonian in any "
            f"scaling: its energy drifts by {percent(psd.energy_drift)}."
        )


class PredictionLesson(Lesson):
    title = "Why a good fit can predict badly"

    dim = Dimension(64, bounds=(4, 80), step=2, label="Basis vectors", doc="The latent dimension 2n.")
    mu = param.Number(
        0.625, bounds=(0.42, 0.66), step=0.005, label="Wave speed μ", doc="The wave to predict."
    )
    balance = param.Boolean(False, label="Balance q and p for POD", doc="Rescale them to equal size first.")

    @staticmethod
    @remembered
    def compute(dim: int, mu: float, balance: bool) -> Prediction:
        wave = build_system("wave")
        truth = wave.solve(mu=mu)
        return Prediction(
            truth,
            wave.grid[0],
            dim,
            balance,
            plain=assess("POD", _model("pod", dim, False), truth),
            balanced=assess("Balanced POD", _model("pod", dim, True), truth),
            psd=assess("PSD", _model("psd", dim, False), truth),
        )
