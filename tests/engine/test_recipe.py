"""What the trained methods achieve, on short runs. `benchmarks.accuracy` measures the full ones."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.training.optimizers import LEARNING_RATES

TINY = {"dim": 2, "depth": 2, "width": 16, "steps": 200}


@pytest.fixture(scope="module")
def wave():
    return sd.snapshots(sd.LinearWave())


@pytest.fixture(scope="module")
def quick(wave):
    return sd.reduce(wave, preset="quick")


@pytest.fixture(scope="module")
def small():
    return sd.snapshots(sd.LinearWave(nodes=8, sharpness=4), count=5)


def test_even_the_quick_preset_meets_the_default_target_over_the_whole_range(wave, quick):
    assert quick.errors(against=sd.snapshots(wave.system, margin=0, count=7)).reduction <= 0.025


def test_the_kept_model_has_the_lowest_motion_error_on_trajectories_that_training_never_saw(wave, quick):
    held = wave.interior()
    lowest = min(c.validation for c in quick.history if c.validation is not None)
    assert quick.errors(against=wave.select(held)).motion == pytest.approx(lowest, rel=1e-6)

    spoiled = wave.states.copy()
    spoiled[held] *= 2
    pair = wave, sd.Snapshots(spoiled, wave.times, wave.parameters, wave.system)
    np.testing.assert_equal(*(sd.reduce(data, steps=20).weights for data in pair))


def test_a_seed_decides_the_model_and_no_number_compiles_anything(wave, quick, compilations):
    quick.solve(mu=0.5)
    compilations.clear()
    first, again, other = (sd.reduce(wave, seed=seed, steps=50) for seed in (1, 1, 2))
    sd.reduce(wave, steps=30, learning_rate=0.01, dynamics_weight=2.0).solve(mu=0.61)
    assert compilations == []
    np.testing.assert_equal(first.weights, again.weights)
    assert not np.allclose(first.weights["decoder"][1]["K"], other.weights["decoder"][1]["K"])


def test_snapshots_in_other_units_and_far_from_zero_train_as_well(small):
    truth = small.system.solve(mu=0.5).states

    def error(length, time, offset):
        factors, shift = np.repeat([[length, 1], [offset, 0]], small.size, axis=1)
        data = sd.Snapshots(small.states * factors + shift, small.times * time, small.parameters)
        found = (sd.reduce(data, **TINY | {"steps": 600}).solve(mu=0.5).states - shift) / factors
        return np.linalg.norm(found - truth) / np.linalg.norm(truth)

    linear = sd.reduce(small, "psd", dim=2).errors(mu=0.5).reduction
    assert error(1000, 100, 1e6) < 1.5 * error(1, 1, 0) < linear / 2


def test_a_hamiltonian_learned_from_twelve_snapshots_a_period_keeps_the_phase():
    """A field with the data's true speed would lag by 1.4 radians here, once the midpoint rule solved it."""
    times = np.linspace(0, 20 * np.pi, 121)
    data = sd.Snapshots(np.stack([np.cos(times), -np.sin(times)], axis=1), times)
    assert sd.reduce(data, "psd", dim=2).errors(against=data).reduction < 0.01


def test_training_leaves_an_exact_model_exact_at_coarse_steps():
    def hamiltonian(q, p):
        return jnp.sum(p**2 / 2 - jnp.cos(q))

    pendulum = sd.System(hamiltonian, (np.ones(1), np.zeros(1)), t_end=30.0, steps=60)
    assert sd.reduce(pendulum, **TINY | {"steps": 1000}).errors().reduction < 0.001


@pytest.mark.parametrize("layers", ["gradient", "linear-activation"])
@pytest.mark.parametrize("optimizer", LEARNING_RATES)
def test_every_optimiser_trains_every_weight_of_every_layer_type(small, optimizer, layers):
    first, *_, last = sd.training(small, optimizer=optimizer, layers=layers, dynamics_weight=0.0, **TINY)
    before, after = (record.model.errors(mu=0.5) for record in (first, last))
    assert after.projection < 0.9 * before.projection
    assert after.symplectic_defect < 1e-10
    moved = jax.tree.map(lambda a, b: np.abs(a - b).max(), first.model.weights, last.model.weights)
    assert min(jax.tree.leaves(moved)) > 1e-5


def test_the_rivals_learn_the_dynamics_and_the_penalty_brings_one_nearer_to_symplectic(small):
    plain, weak, linear = (
        sd.reduce(small, method, **options).errors(mu=0.5)
        for method, options in (("autoencoder", TINY), ("autoencoder-weak", TINY), ("psd", {"dim": 2}))
    )
    assert max(plain.reduction, weak.reduction) < linear.reduction / 2
    assert 1e-6 < weak.symplectic_defect < plain.symplectic_defect / 2


def test_roll_out_steps_continue_the_run_and_need_a_model_that_can_solve(small):
    *earlier, last = sd.training(small, rollout_steps=20, dynamics_weight=0.0, **TINY)
    assert not any(record.done for record in earlier)
    assert (last.done, last.step, last.steps) == (True, 220, 220)
    assert [c.step for c in last.history] == [100, 200, 220]
    assert last.history[-1].validation < last.history[-2].validation
    with pytest.raises(sd.InputError, match="cannot solve"):
        sd.reduce(sd.Snapshots(small.states, small.times), "autoencoder", rollout_steps=20, **TINY)


def test_unrolling_follows_a_trajectory_that_no_closed_orbit_can_and_its_model_is_saved(tmp_path):
    data = sd.snapshots(sd.LinearWave(nodes=16, sharpness=5), mu=0.5, t_end=6.0)
    *earlier, last = sd.training(data, dim=2, unroll=True, depth=4, width=32, steps=1000)
    assert last.done
    assert not any(record.done for record in earlier)
    assert [c.step for c in last.history if c.step] == list(range(100, last.steps + 1, 100))
    assert np.corrcoef(last.best.encode(data.states[0])[:, 0], data.times)[0, 1] > 0.999

    last.best.save(tmp_path / "model.safetensors")
    first_attempt = min(c.validation for c in last.history[:10] if c.validation is not None)
    assert sd.load(tmp_path / "model.safetensors").errors(against=data).reduction < first_attempt / 10


def test_an_unrolled_model_that_is_worse_is_not_kept():
    *_, last = sd.training(sd.TwoOscillators(t_end=5.0), unroll=True, **TINY)
    assert last.steps > TINY["steps"]
    assert last.best.errors().reduction < last.model.errors().reduction
    assert last.best.decoder.network.encoder is None
