import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.engine.reduction.api import run_snapshots

STATES, TIMES = np.random.default_rng(0).normal(size=(2, 5, 6)), np.arange(5.0)


def test_margin_zero_is_the_papers_data(paper_data):
    assert paper_data.states.shape == (20, 200, 260)
    np.testing.assert_allclose(paper_data.parameters["mu"], np.linspace(5 / 12, 2 / 3, 20))
    alone = sd.LinearWave().solve(mu=paper_data.parameters["mu"][7])
    np.testing.assert_allclose(paper_data.states[7], alone.states, atol=1e-13)


def test_the_default_sampling_reaches_a_tenth_beyond_the_range():
    mu = sd.snapshots(sd.LinearWave()).parameters["mu"]
    np.testing.assert_allclose(mu[[0, -1]], [5 / 12 - 0.025, 2 / 3 + 0.025])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.where(STATES > 1.3, np.nan, STATES), TIMES), r"NaN.*index \[0, 1, 0\]"),
        ((STATES + 1j, TIMES), "complex"),
        (([STATES[0], STATES[1, :4]], TIMES), "ragged"),
        ((STATES[..., :5], TIMES), "odd"),
        ((STATES[:, :1], TIMES[:1]), "single snapshot"),
        ((STATES.mT, TIMES), "Swap the last two axes"),
        ((STATES, TIMES[::-1]), "must increase"),
        ((STATES, TIMES, {"mu": [1, 2, 3]}), "3 values for 2 trajectories"),
        ((STATES, TIMES, {"against": [1, 2]}), "collides"),
        ((STATES, TIMES, None, sd.TwoOscillators()), "4 entries"),
    ],
)
def test_bad_snapshots_are_refused(arguments, message):
    with pytest.raises(sd.InputError, match=message):
        sd.Snapshots(*arguments)


def test_too_many_snapshots_are_refused_before_any_is_computed():
    with pytest.raises(sd.InputError, match="limit"):
        sd.snapshots(sd.LinearWave(nodes=10_000), count=5000)


@given(st.integers(5, 60), st.integers(0, 1000))
def test_held_out_trajectories_are_interior_and_apart_from_the_rest(count, seed):
    mu = np.random.default_rng(seed).permutation(count)
    train, test = sd.Snapshots(np.ones((count, 2, 2)), [0, 1], {"mu": mu}).split()
    assert sorted([*train.parameters["mu"], *test.parameters["mu"]]) == list(range(count))
    assert 0 < test.parameters["mu"].min() <= test.parameters["mu"].max() < count - 1


def test_few_trajectories_are_split_in_time():
    train, test = sd.Snapshots(STATES, TIMES).split()
    assert (train.times.tolist(), test.times.tolist()) == ([0, 1, 2, 3], [3, 4])


def test_a_run_is_the_same_value_however_it_was_described(paper_data):
    wave = sd.LinearWave(nodes=64, actuators=[3])
    run = sd.Run.describe(wave, "sae", 4, seed=2, stages=[12], preset="default")
    assert run == sd.Run.describe(sd.snapshots(wave), "sae", np.int64(4), seed=2, stages=(12,))
    assert sd.Run.from_dict(json.loads(json.dumps(run.to_dict()))) == run
    others = [sd.Run.describe(paper_data, "psd", 4), sd.Run.describe(sd.LinearWave(), "psd", 4), run]
    assert len({other.key for other in others}) == 3
    np.testing.assert_array_equal(run_snapshots(others[0]).states, paper_data.states)


@pytest.mark.parametrize("method", sd.METHODS)
@pytest.mark.parametrize("source", [sd.LinearWave(nodes=8), sd.Snapshots(STATES, TIMES)])
def test_naming_a_default_gives_the_same_run(method, source):
    run = sd.Run.describe(source, method, 2)
    assert run.options == ()
    for name, value in run.resolved:
        assert sd.Run.describe(source, method, 2, **{name: value}) == run


@pytest.mark.parametrize(
    "options",
    [{"preset": "accurate", "width": 8}, {"optimizer": "adam"}, {"encoder_depth": 2}, {"tied": False}],
)
def test_a_run_knows_the_fewest_options_that_give_it(options):
    run = sd.Run.describe(sd.LinearWave(nodes=8), "sae", 2, **options)
    assert dict(run.options) == options
    assert sd.Run.describe(sd.LinearWave(nodes=8), "sae", 2, **dict(run.resolved)) == run


def test_a_run_on_a_users_data_is_private_and_named_by_its_contents():
    run = sd.Run.describe(sd.Snapshots(STATES, TIMES), "pod", 2)
    assert run.private
    assert run == sd.Run.describe(sd.Snapshots(np.asfortranarray(STATES), TIMES), "pod", 2)
    with pytest.raises(sd.InputError, match="other snapshots"):
        run_snapshots(run, sd.Snapshots(STATES + 1e-9, TIMES))


@pytest.mark.parametrize("values", [None, {}, {"method": "psd"}, {"method": ["psd"]}, "psd"])
def test_what_is_not_a_run_is_refused(values):
    with pytest.raises(sd.InputError):
        sd.Run.from_dict(values)
