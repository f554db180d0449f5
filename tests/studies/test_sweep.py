"""Describing a sweep."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.studies.lists import parse_dims, parse_seeds, parse_tests, points_text
from sympdash.studies.sweep import Sweep, points_at
from sympdash.studies.variant import Variant

WAVE = sd.LinearWave(nodes=14)


def springs(**parameters):
    return sd.System(
        lambda q, p, **k: (p @ p + sum(k.values()) * q @ q) / 2,
        ([1.0, 2], [0.0, 1]),
        parameters,
        t_end=1,
        steps=5,
    )


def test_a_grid_has_every_combination_but_one_seed_for_a_linear_basis():
    sweep = Sweep.grid(WAVE, ["psd", "sae", "psd:hamiltonian=learned"], [4, 2, 4], [7, 3])
    found = {label: [(run.dim, run.seed) for run in runs] for label, runs in sweep.curves.items()}
    every = [(2, 3), (2, 7), (4, 3), (4, 7)]
    assert found == {"psd": [(2, 0), (4, 0)], "sae": every, "psd:hamiltonian=learned": every}


def test_its_runs_are_those_that_reduce_describes():
    sweep = Sweep.grid(WAVE, {"mine": "sae:depth=3:margin=0", "wide": "sae:stages=6 8"}, 4, 5, margin=0.2)
    assert sweep.curves["mine"] == (sd.Run.describe(sd.snapshots(WAVE, margin=0), "sae", 4, 5, depth=3),)
    assert sweep.curves["wide"] == (
        sd.Run.describe(sd.snapshots(WAVE, margin=0.2), "sae", 4, 5, stages=(6, 8)),
    )


def test_two_labels_for_one_run_compute_it_once():
    assert len(Sweep.grid(WAVE, ["psd", "psd:balance=false"], 4).runs) == 1


def test_the_wave_is_tested_at_the_papers_values_by_default():
    assert points_at(WAVE) == tuple((("mu", mu),) for mu in (0.47, 0.51, 0.55, 0.625))


def test_default_tests_of_other_systems():
    assert points_at(sd.TwoOscillators()) == ((),)
    assert points_at(sd.TodaLattice()) == ((("mu", 0.3),),)
    points = [dict(point) for point in points_at(springs(a=(1e-6, 2e-6), b=(100, 900), c=(3, 3)))]
    assert len({point["a"] for point in points}) == len({point["b"] for point in points}) == 4
    assert all(1e-6 < point["a"] < 2e-6 and 100 < point["b"] < 900 and point["c"] == 3 for point in points)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5), st.floats(0, 1))
def test_points_survive_their_text(a, b):
    system = springs(a=(1, 2), b=(0, 1))
    points = points_at(system, {"b": b, "a": a})
    assert points_at(system, parse_tests(points_text(points))) == points


@given(st.integers(1, 32), st.floats(1e-9, 10), st.booleans(), st.lists(st.integers(2, 99), max_size=3))
def test_a_variant_survives_its_text(depth, rate, tied, stages):
    variant = Variant.of("sae", margin=0.0, tied=tied, depth=depth, learning_rate=rate, stages=stages)
    assert Variant.parse(str(variant)) == variant
    assert "," not in str(variant)


def test_lists_and_ranges():
    assert parse_dims("2, 8..13 20") == [2, 8, 10, 12, 20]
    assert parse_seeds("0..2,9") == [0, 1, 2, 9]
    assert parse_tests(" mu = 0.5, 6e-1 ; k=2;") == {"mu": (0.5, 0.6), "k": (2.0,)}


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_dims, "3", "even"),
        (parse_dims, "", "empty"),
        (parse_dims, "8..4", "backward"),
        (parse_dims, "four", "whole number"),
        (parse_seeds, "0..99999999999999999999", "limit"),
        (parse_seeds, "-1", "between"),
        (parse_tests, "0.5", "mu=0.5"),
        (parse_tests, "mu=1;mu=2", "once"),
        (parse_tests, "mu=nan", "finite"),
        (Variant.parse, "svd", "Choose from pod"),
        (Variant.parse, "psd:depth=3", "balance"),
        (Variant.parse, "sae:depth=0", "between"),
    ],
)
def test_bad_text_is_refused(parse, text, message):
    with pytest.raises(sd.InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"system": "wave"}, "takes a System"),
        ({"methods": []}, "methods"),
        ({"dims": [4, 34]}, "larger than the state"),
        ({"seeds": range(10**9)}, "100,000"),
        ({"seeds": range(60_000), "dims": [2, 4]}, "120,000 runs"),
        ({"at": {"nu": [1]}}, "Unknown parameter"),
        ({"at": {"mu": range(2000)}}, "2,000 test points"),
        ({"at": [0.5]}, "by name"),
        ({"margin": 2}, "margin"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(changes, message):
    with pytest.raises(sd.InputError, match=message):
        Sweep.grid(**{"system": WAVE, "methods": "sae", "dims": 4} | changes)
