"""The wave's speed from noisy sensors, through the full model, PSD and the shipped autoencoder."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import param

from sympdash.app.state.inverse.experiment import Experiment
from sympdash.engine.applications.calibration import Calibration, calibrate
from sympdash.engine.dynamics.model import Model
from sympdash.engine.dynamics.trajectory import Trajectory
from sympdash.engine.errors import InputError
from sympdash.engine.reduction.api import reduce
from sympdash.engine.systems import build_system
from sympdash.files.shipped import shipped_model

WAVE = build_system("wave")
METHODS = ("full", "psd", "sae")
MOST_SENSORS = 8
SPEEDS = (0.42, 0.66)


@dataclass(frozen=True, eq=False)
class Estimate:
    dim: int
    calibration: Calibration
    readings: np.ndarray
    """(steps of the calibration's path, times, sensors)."""


@dataclass(frozen=True, eq=False)
class Estimates:
    request: Sensing
    truth: Trajectory
    observations: np.ndarray
    by_method: dict[str, Estimate]
    """Those that are finished."""


@cache
def _psd(dim: int) -> Model:
    return reduce(WAVE, "psd", dim)


@dataclass(frozen=True)
class Sensing:
    mu: float
    sensors: tuple[int, ...]
    noise: float
    seed: int
    psd_dim: int

    def records(self) -> Iterator[Estimates]:
        truth = WAVE.solve(mu=self.mu)
        clean = truth.read(self.sensors)
        observations = clean + self.noise * np.random.default_rng(self.seed).normal(size=clean.shape)
        found: dict[str, Estimate] = {}
        yield Estimates(self, truth, observations, found)
        for method, model in zip(METHODS, (WAVE, _psd(self.psd_dim), shipped_model()), strict=True):
            result = calibrate(
                model, observations, self.sensors, noise=self.noise, bounds=shipped_model().parameters
            )
            readings = np.array([model.solve(**trial.parameters).read(self.sensors) for trial in result.path])
            found = {**found, method: Estimate(model.dimension, result, readings)}
            yield Estimates(self, truth, observations, found)


class CalibrationExperiment(Experiment):
    settings = ("mu", "secret", "sensors", "noise", "seed", "psd_dim")

    mu = param.Number(0.51, bounds=SPEEDS, step=0.001, label="True speed μ", doc="Unless it is hidden.")
    secret = param.Integer(0, bounds=(0, 2**31), doc="If not 0, the seed of a hidden speed.")
    sensors = param.ListSelector([32, 64, 96], objects=list(range(WAVE.size)), label="Sensors at nodes")
    noise = param.Number(0.02, bounds=(0, 0.3), step=0.01, label="Noise on q", doc="Its standard deviation.")
    seed = param.Integer(0, bounds=(0, 2**31), doc="Of the noise.")
    psd_dim = param.Integer(4, bounds=(2, 40), step=2, label="Dimension of PSD")

    @property
    def truth(self) -> float:
        return round(np.random.default_rng(self.secret).uniform(*SPEEDS), 3) if self.secret else self.mu

    def hide(self) -> None:
        self.secret = 1 + secrets.randbelow(10**6)

    def reveal(self) -> None:
        self.param.update(mu=self.truth, secret=0)

    def redraw_noise(self) -> None:
        self.seed = (self.seed + 1) % 2**31

    def toggle_sensor(self, node: float) -> None:
        """Remove the sensor at or beside this node, or else place one."""
        kept = [sensor for sensor in self.sensors if abs(sensor - node) > 2]
        placed = [] if kept != self.sensors else [int(np.clip(round(node), 0, WAVE.size - 1))]
        self.sensors = sorted({*kept, *placed})

    def request(self) -> Sensing:
        sensors = tuple(sorted(set(self.sensors)))
        if not 1 <= len(sensors) <= MOST_SENSORS:
            raise InputError(f"Place from 1 to {MOST_SENSORS} sensors, not {len(sensors)}.")
        return Sensing(self.truth, sensors, self.noise, self.seed, self.psd_dim)
