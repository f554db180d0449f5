"""The lessons' numbers against reference values and closed forms, and their words against their numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sympdash as sd
from sympdash.app.state.lessons.lesson import CHOICES
from sympdash.app.state.lessons.long_times import LongTimesLesson, over_trip
from sympdash.app.state.lessons.moving_wave import MovingWaveLesson, best_errors
from sympdash.app.state.lessons.prediction import PredictionLesson
from sympdash.app.state.lessons.torus import TorusLesson, embed, leading_coordinates, pace, pairing
from sympdash.notation import percent

LESSONS = [TorusLesson, MovingWaveLesson, PredictionLesson, LongTimesLesson]


def answer(result):
    return result.story.choices[result.story.answer]


def words(result):
    story = result.story
    return " ".join([story.setup, story.headline, *(text for _, text in story.sections)])


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0.3447, "34.5%"),
        (11.93, "1,190%"),
        (0.001092, "0.109%"),
        (0, "0%"),
        (2e-13, "2×10⁻¹¹%"),
        (np.inf, "∞"),
    ],
)
def test_percent(share, text):
    assert percent(share) == text


def test_torus_has_the_reference_errors():
    torus = TorusLesson().result
    assert torus.pod.projection == pytest.approx(0.3447, abs=5e-5)
    assert torus.pod.reduction == pytest.approx(1.195, abs=5e-4)
    assert torus.psd.projection == pytest.approx(0.6027, abs=5e-5)
    assert torus.psd.reduction == pytest.approx(0.6028, abs=5e-5)
    assert torus.energy == pytest.approx((1**2 + 3**2) / 2)
    assert (torus.story.headline, answer(torus)) == ("POD fits better than PSD, but predicts worse", "PSD")


@pytest.mark.parametrize(
    ("t_end", "largest", "digit"), [(30, 0.025, 1e-3), (200, 0.005, 1e-3), (1000, 7e-4, 1e-4)]
)
def test_pod_creeps_more_slowly_on_longer_data(t_end, largest, digit):
    assert np.abs(TorusLesson(t_end=t_end).result.pod.field).max() == pytest.approx(largest, abs=digit / 2)


def test_long_data_give_the_papers_bases_and_fields():
    torus = TorusLesson(t_end=1000).result
    assert np.abs(torus.pod.basis) == pytest.approx(np.eye(4)[:, [0, 3]], abs=5e-3)
    assert np.abs(torus.psd.basis) == pytest.approx(np.eye(4)[:, [0, 2]], abs=5e-3)
    assert torus.psd.field == pytest.approx(np.array([[0, 1], [-0.05, 0]]), abs=1e-4)
    assert pairing(torus.pod) < 0.01
    assert pace(torus.pod) < 0.001


def test_the_drawn_orbit_is_the_closed_form():
    torus = TorusLesson(t_end=10).result
    t, slow, fast = torus.times, np.sqrt(0.05), np.sqrt(np.pi)
    exact = [np.sin(slow * t) / slow + 3 * np.sin(fast * t) / fast, np.cos(slow * t), 3 * np.cos(fast * t)]
    assert embed(torus.states) == pytest.approx(np.transpose(exact), abs=0.01)


def test_torus_admits_it_when_pod_works():
    torus = TorusLesson(p2=0.5).result
    assert leading_coordinates(torus.pod) == ["q₁", "p₁"]
    assert answer(torus).startswith("Neither")
    assert torus.story.headline == "POD fits as well as PSD, and predicts as well"
    assert "keeps a whole oscillator" in words(torus)


@pytest.mark.parametrize(
    ("settings", "orbit", "psd_exact"),
    [
        ({"phi1": 1, "phi2": 1}, "one frequency", True),
        ({"phi1": 0.1, "phi2": 0.1, "q1": 3, "p1": 0, "p2": 1}, "one frequency", False),
        ({"p1": 0}, "One oscillator is at rest", True),
    ],
)
def test_an_orbit_in_one_plane_is_called_no_torus(settings, orbit, psd_exact):
    torus = TorusLesson(t_end=30, **settings).result
    assert np.linalg.matrix_rank(torus.states, tol=1e-8) == 2
    assert orbit in torus.story.setup
    assert "POD misses none" in torus.story.setup
    about_pod, about_psd = (text for _, text in torus.story.sections)
    assert "nothing is projected away, and POD's prediction is exact" in about_pod
    assert ("exact" in about_psd, "out of step" in about_psd) == (psd_exact, not psd_exact)
    assert answer(torus).startswith("Neither" if psd_exact else "POD")


def test_short_data_do_not_wind_round_the_torus_and_a_fast_point_is_not_called_stuck():
    torus = TorusLesson(phi1=0.01, phi2=0.1, q1=4, q2=-4, p1=0, p2=0, t_end=10).result
    assert "too briefly" in torus.story.setup
    assert pairing(torus.pod) < 0.3 < 0.9 < pace(torus.pod)
    assert "hardly" not in words(torus)
    assert "wind round a torus" in TorusLesson().result.story.setup


def test_oscillators_at_rest_are_refused():
    with pytest.raises(sd.InputError, match="at rest"):
        _ = TorusLesson(p1=0, p2=0).result


@given(
    phi1=st.floats(0.01, 1),
    phi2=st.floats(0.1, 10),
    q1=st.floats(-4, 4),
    q2=st.floats(-4, 4),
    p1=st.floats(0.1, 4),
    p2=st.floats(-4, 4),
    t_end=st.floats(10, 100),
)
def test_torus_invariants_and_claims_hold_for_any_settings(**settings):
    torus = TorusLesson(**settings).result
    pod, psd = torus.pod, torus.psd
    assert pod.projection <= psd.projection + 1e-9
    assert psd.energy_drift < 1e-9
    assert pairing(torus.psd) == pytest.approx(1)
    if pod.reduction > 1.05 * psd.reduction + 1e-5:
        assert answer(torus) == "PSD"
    if psd.reduction > 1.05 * pod.reduction + 1e-5:
        assert answer(torus) == "POD"
    assert torus.story.headline.endswith("worse") == (answer(torus) == "PSD")
    assert f"POD misses {percent(pod.projection) if pod.projection > 1e-7 else 'none'} " in words(torus)


def test_best_errors_of_known_singular_values():
    assert best_errors(np.diag([4.0, 0, 3])) == pytest.approx([1, 0.6, 0, 0])


def test_the_count_of_vectors_is_the_least_that_reaches_the_target():
    lesson = MovingWaveLesson()
    needed = lesson.result.needed
    states = lesson.result.travel.truth.states

    def pod_error(dim):
        lesson.dim = dim
        return np.linalg.norm(lesson.result.linear_fit - states) / np.linalg.norm(states)

    enough = needed[-1] + needed[-1] % 2
    assert pod_error(enough) <= 0.01 < pod_error(enough - 2)
    assert pod_error(4) == pytest.approx(lesson.result.travel.errors[4])
    assert needed[0] == 1
    assert needed == sorted(needed)
    assert f"needs {needed[-1]} basis vectors" in lesson.result.story.headline


def test_moving_wave_follows_its_settings():
    assert answer(MovingWaveLesson().result) == "11 to 20"
    assert answer(MovingWaveLesson(target=0.3).result) == "5 to 10"
    assert answer(MovingWaveLesson(target=0.001).result) == "Over 20"
    assert "better than these 4 vectors" in words(MovingWaveLesson().result)
    assert "worse than these 40 vectors" in words(MovingWaveLesson(dim=40).result)


def test_an_odd_dimension_is_refused_as_it_is_set():
    for lesson in LESSONS[1:]:
        with pytest.raises(ValueError, match="even"):
            lesson(dim=21)


def test_prediction_has_the_reference_errors():
    result = PredictionLesson().result
    assert result.pod.projection == pytest.approx(0.001092, abs=1e-6)
    assert result.pod.reduction == pytest.approx(11.927683, abs=1e-5)
    assert result.balanced.reduction == pytest.approx(0.047, abs=5e-4)
    assert result.psd.growth_rate == 0
    assert answer(result).startswith("Over 100%")
    assert "doubles every" in words(result)


def test_prediction_follows_its_settings():
    assert answer(PredictionLesson(balance=True).result) == "1% to 10%"
    small = PredictionLesson(dim=10, mu=0.51).result
    assert (small.pod.reduction, small.psd.reduction) == pytest.approx((0.526944, 0.488104), abs=1e-6)
    assert answer(small) == "10% to 100%"
    assert "too slow to double" in words(small)
    assert "no mode grows" in words(PredictionLesson(dim=4).result)
    assert "yet" not in PredictionLesson(dim=4).result.story.headline


def test_long_times_stay_within_the_data_and_keep_energy_apart_from_accuracy():
    result = LongTimesLesson().result
    assert over_trip(result.pod.fit_error, -1) < 1.2 * over_trip(result.pod.fit_error, 0) < 0.01
    assert "stays within the training data" in words(result)
    assert 1 < result.pod.energy_drift < 100  # more would leave no wave to watch
    assert answer(result) == "By over 100%"
    for model in (result.psd, result.small_psd):
        assert model.energy_drift < 1e-10
    assert over_trip(result.psd.prediction_error, -1) < 0.03
    assert over_trip(result.small_psd.prediction_error, -1) > 0.5
    assert percent(over_trip(result.small_psd.prediction_error, -1)) in words(result)


def test_long_times_admit_it_when_pod_keeps_its_energy():
    result = LongTimesLesson(trips=3).result
    assert result.pod.energy_drift < 0.01
    assert answer(result) == "By under 1%"
    assert "happens to stay close" in words(result)


@pytest.mark.parametrize("lesson", LESSONS)
def test_results_are_shared_and_only_the_torus_opens_on_its_answer(lesson):
    first = lesson()
    assert first.result is lesson(guess="A").result
    assert first.revealed == (lesson is TorusLesson)
    assert len(first.result.story.choices) <= len(CHOICES)
