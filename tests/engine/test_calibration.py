"""Parameters from noisy sensors: accuracy, honest intervals, local minima and bad input."""

import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.files.shipped import shipped_model
from tests.support.calibration import SENSORS, experiments, summarise

WAVE = sd.LinearWave()


@pytest.fixture(scope="module")
def spring():
    return sd.System(
        lambda q, p, omega, amplitude: jnp.sum(p**2 + omega**2 * q**2) / 2,
        lambda omega, amplitude: ([amplitude], [0.0]),
        {"omega": (1.0, 4.0), "amplitude": (0.5, 2.0)},
        t_end=20,
        steps=400,
    )


def test_the_autoencoder_recovers_the_wave_speed_as_well_as_the_full_model():
    """The first five of the benchmark's fifty experiments. So few say little of coverage, except side by side."""
    reduced, full = (summarise(model, experiments(5)) for model in (shipped_model(), WAVE))
    assert reduced.within == 5
    assert reduced.covered >= full.covered
    assert reduced.rms_error == pytest.approx(full.rms_error, rel=0.2)
    assert full.median_half_width * 0.95 <= reduced.median_half_width <= 0.005


def test_the_full_model_has_intervals_as_wide_as_its_scatter():
    figures = summarise(WAVE, experiments(20))
    assert figures.covered >= 17
    assert 0.5 < 1.96 * figures.rms_error / figures.median_half_width < 1.5


def test_a_second_calibration_compiles_nothing(compilations):
    (_, first), (_, second) = experiments(2)
    sd.calibrate(shipped_model(), first, sensors=SENSORS, scan=9)
    compilations.clear()
    assert sd.calibrate(shipped_model(), second, sensors=[20, 60, 100], scan=9).path
    assert not compilations


def test_a_poor_model_says_so_and_widens_its_interval(paper_data):
    truth = WAVE.solve(mu=0.51).read(SENSORS)
    rom = sd.reduce(paper_data, "psd", dim=4)
    for against in (None, paper_data.split()[1]):
        result = sd.calibrate(rom, truth, sensors=SENSORS, noise=0.0, against=against)
        low, high = result.intervals["mu"]
        assert abs(result.parameters["mu"] - 0.51) > 0.02
        assert low < 0.51 < high
        assert any("own error" in warning for warning in result.warnings)


def test_the_scan_finds_the_deepest_of_many_minima(spring):
    observed = spring.solve(omega=3.3, amplitude=1.2).q
    result = sd.calibrate(spring, observed, sensors=[0], amplitude=1.2)
    misfits = np.array([trial.misfit for trial in result.scan])
    assert ((misfits[1:-1] < misfits[2:]) & (misfits[1:-1] < misfits[:-2])).sum() > 3
    assert result.parameters == pytest.approx({"omega": 3.3, "amplitude": 1.2}, rel=1e-6)
    assert list(result.intervals) == ["omega"]


def test_two_parameters_from_sparse_times_keep_the_models_step(spring):
    run = spring.solve(omega=2.2, amplitude=0.8)
    rows = np.r_[7:400:13]
    result = sd.calibrate(spring, run.q[rows], sensors=[0], times=run.times[rows])
    assert result.parameters == pytest.approx({"omega": 2.2, "amplitude": 0.8}, rel=1e-5)
    np.testing.assert_allclose(result.readings, run.q[rows], atol=1e-4)


def test_doubtful_results_carry_a_warning(spring):
    observed = spring.solve(omega=2.0, amplitude=1.0).q + 0.01 * np.random.default_rng(0).normal(
        size=(401, 1)
    )

    def warnings(**arguments):
        return " ".join(sd.calibrate(spring, observed, sensors=[0], **arguments).warnings)

    assert warnings(amplitude=1.0, noise=0.01) == ""
    assert "fits about as well" in warnings(amplitude=1.0, bounds={"omega": (-3, 3)}, scan=65)
    assert "end of the range" in warnings(omega=2.0, bounds={"amplitude": (1.5, 2)})
    assert "larger than the noise" in warnings(amplitude=1.3, noise=0.01)
    assert "do not determine amplitude" in warnings(omega=2.0, initial_state=[1.0, 0.0])


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((200, 3), {"sensors": [32, 64, 130]}, "Sensor 130 is off the grid.*0 to 129"),
        ((200, 3), {"sensors": [-1, 64, 96]}, "Sensor -1 is off the grid"),
        ((200, 3), {"sensors": [0.25, 64, 96]}, "whole node indices"),
        ((200, 3), {"sensors": []}, "one or more"),
        ((199, 3), {}, r"shape \(200, 3\).*not \(199, 3\)"),
        ((200, 2), {}, "a column for each sensor"),
        ((200, 3), {"mu": 0.5}, "no parameter to find"),
        ((200, 3), {"bounds": {"nu": (0, 1)}}, "Unknown parameter"),
        ((200, 3), {"noise": -1.0}, "noise must be between"),
        ((2, 3), {"times": [-1, 1]}, "before the model's start"),
    ],
)
def test_bad_input_is_named(shape, arguments, message):
    with pytest.raises(sd.InputError, match=message):
        sd.calibrate(WAVE, np.zeros(shape), **{"sensors": SENSORS} | arguments)
