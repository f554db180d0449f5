"""How the default recipe adapts to its data, on short runs. `benchmarks.hard` measures the full ones."""

from dataclasses import replace

import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.training.loop import lowest_validation

TINY = {"dim": 2, "depth": 2, "width": 16, "steps": 200}
WAVE = sd.LinearWave(nodes=8, sharpness=4)


def gradient_widths(rom):
    return [layer.width for layer in rom.layers()[1] if layer.kind == "gradient"]


def test_a_poor_round_is_continued_by_a_larger_network_that_begins_as_the_same_map():
    data = sd.snapshots(WAVE, count=16)
    records = list(sd.training(data, rounds=2, **TINY))
    first, second = ([r for r in records if r.step == 200 and r.steps == steps][-1] for steps in (200, 600))
    assert (gradient_widths(first.best), gradient_widths(second.model)) == ([16] * 2, [32] * 4)
    latent = first.best.encode(data.states[3])
    np.testing.assert_allclose(second.model.decode(latent), first.best.decode(latent), atol=1e-12)

    *earlier, last = records
    assert not any(record.done for record in earlier)
    assert (last.done, last.step, last.held_out) == (True, 600, True)
    held = last.best.errors(against=data.select(data.interior())).motion
    assert held == pytest.approx(lowest_validation(last.history), rel=1e-6)
    assert held < 0.7 * lowest_validation(first.history)


def test_of_few_trajectories_a_later_round_holds_none_out_and_says_so():
    *_, last = sd.training(sd.snapshots(WAVE, count=5), rounds=2, **TINY)
    assert (last.step, last.best.origin.held_out) == (600, False)


def test_a_good_round_is_the_last():
    oscillator = sd.System(lambda q, p: (q @ q + p @ p) / 2, (np.ones(1), np.zeros(1)), t_end=6.0, steps=60)
    *_, last = sd.training(oscillator, rounds=6, **TINY)
    assert last.step == 200


def test_rounds_end_when_the_error_stops_falling():
    *_, last = sd.training(sd.snapshots(WAVE, count=16), rounds=6, learning_rate=1e-9, **TINY)
    assert last.step == 600


def test_a_training_that_gets_nowhere_ends_as_the_psd_of_its_dimension(tmp_path):
    times = np.linspace(0, 20 * np.pi, 121)
    data = sd.Snapshots(np.stack([np.cos(times), -np.sin(times)], axis=1), times)
    sd.reduce(data, dim=2, depth=1, width=2, steps=1, rounds=2).save(tmp_path / "model.safetensors")
    rom, psd = sd.load(tmp_path / "model.safetensors"), sd.reduce(data, "psd", dim=2)
    assert rom.method == "sae"
    np.testing.assert_allclose(rom.solve().states, psd.solve().states, atol=1e-12)


@pytest.mark.parametrize("size", [{"steps": 5000}, {"width": 32}, {"depth": 4}, {"rollout_steps": 10}])
def test_a_size_that_is_chosen_is_kept(size):
    assert sd.Run.describe(WAVE, "sae", 2, **size) == sd.Run.describe(WAVE, "sae", 2, rounds=1, **size)


def test_a_default_run_from_before_there_were_rounds_still_asks_for_no_option():
    run = sd.Run.describe(WAVE, "sae", 2)
    earlier = replace(run, resolved=tuple(pair for pair in run.resolved if pair[0] != "rounds"), recipe=2)
    assert run.options == earlier.options == ()


def test_the_linear_stage_gives_q_and_p_one_size_in_every_mode_and_stays_symplectic():
    data = sd.snapshots(WAVE, count=4)
    fit = next(sd.training(data, **TINY)).model.decoder.fit
    q, p = np.split(fit.stage.project(data.states).std(axis=(0, 1)), 2)
    assert np.ptp(np.log(fit.stage.balance)) > 0.5
    np.testing.assert_allclose(q, p, atol=0.01)
    np.testing.assert_allclose(fit.form, np.kron([[0, 1], [-1, 0]], np.eye(len(q))), atol=1e-12)


def test_a_steady_drift_changes_no_scale():
    data = sd.snapshots(WAVE, count=4)
    drifting = sd.Snapshots(data.states + 50 * data.times[:, None], data.times)
    plain, drifted = (ScaledSnapshots(d, np.arange(4), True, True, True).scales for d in (data, drifting))
    np.testing.assert_allclose(drifted, plain, rtol=1e-8)
