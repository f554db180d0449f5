"""The notebook display and the `plot` methods show the objects' own numbers."""

import holoviews as hv
import numpy as np
import pytest

import sympdash as sd
from sympdash.files.shipped import shipped_model

WAVE = sd.LinearWave(nodes=16)


def drawn(plot, element):
    """The elements of a plot that Bokeh can render."""
    hv.render(plot, backend="bokeh")
    return plot.traverse(specs=[element])


def titles(layout):
    return [part.opts.get("plot", backend="bokeh").kwargs["title"] for part in layout]


def test_a_trajectory_is_an_image_of_q_and_one_of_p():
    truth = WAVE.solve(mu=0.5)
    q, p = drawn(truth.plot(), hv.Image)
    np.testing.assert_array_equal(q.dimension_values("q", flat=False), truth.q)
    np.testing.assert_array_equal(p.dimension_values("p", flat=False), truth.p)


def test_uneven_times_are_drawn_where_they_belong():
    truth = WAVE.solve(mu=0.5, times=[0, 0.01, 0.02, 0.5, 1])
    q, _ = drawn(truth.plot(), hv.Image)
    np.testing.assert_array_equal(q.dimension_values("q", flat=False)[2], truth.q[3])


def test_a_large_field_is_thinned():
    q, _ = drawn(sd.LinearWave(nodes=1000).solve(mu=0.5, t_end=3).plot(), hv.Image)
    assert q.dimension_values("q", flat=False).shape == (400, 400)


def test_a_membrane_is_drawn_on_its_grid():
    membrane = sd.Membrane(nodes=6)
    truth = membrane.solve(mu=0.5)
    last = drawn(truth.plot(), hv.Image)[-1]
    np.testing.assert_array_equal(last.dimension_values("q", flat=False), truth.q[-1].reshape(6, 6))
    assert len(drawn(sd.reduce(membrane, "psd", 4).plot(), hv.Image)) == 2


def test_an_oscillator_has_an_ellipse_and_constant_energy():
    truth = sd.TwoOscillators(t_end=20).solve()
    ellipse = drawn(truth.plot("phase"), hv.Curve)[0]
    np.testing.assert_allclose(0.05 * ellipse["q1"] ** 2 + ellipse["p1"] ** 2, 1)
    np.testing.assert_allclose(drawn(truth.plot("energy"), hv.Curve)[0]["H"], 5)
    assert [line.label for line in drawn(truth.plot(), hv.Curve)] == ["q1", "q2", "p1", "p2"]


def test_a_model_is_drawn_beside_the_truth_with_its_measured_error():
    rom = sd.reduce(WAVE, "psd", 4)
    plot, error = rom.plot(mu=0.51), rom.errors(mu=0.51).reduction
    full, reduced, *_, over_time, _, _ = drawn(plot, hv.Curve)
    np.testing.assert_allclose(full["q"], WAVE.solve(mu=0.51).q[99])
    np.testing.assert_allclose(reduced["q"], rom.solve(mu=0.51).q[99])
    assert np.sqrt(np.mean(over_time["relative error"] ** 2)) == pytest.approx(error)
    assert f"Reduction error {error:#.3g}" in titles(plot)
    latent = drawn(rom.solve(mu=0.51).plot("phase"), hv.Curve)[1]
    np.testing.assert_array_equal(latent["p2"], rom.solve(mu=0.51).latent[:, 3])


def test_a_trained_model_shows_its_history_and_spectrum():
    rom = shipped_model()
    loss, validation = drawn(rom.plot("training"), hv.Curve)
    assert list(loss["value"]) == [point.loss for point in rom.history]
    assert f"{validation['value'].min():#.3g}" in rom._repr_html_()
    assert drawn(rom.plot("spectrum"), hv.Curve)[0]["singular value"][0] == rom.singular_values[0]


def test_a_model_of_bare_snapshots_is_drawn_against_them():
    data = sd.snapshots(WAVE, count=3)
    bare = sd.Snapshots(data.states, data.times, data.parameters)
    rom = sd.reduce(bare, "pod", 4)
    assert [line.label for line in drawn(rom.plot(against=bare), hv.Curve)] == ["data", "pod"] * 2
    assert "only encodes and decodes" in rom._repr_html_()
    with pytest.raises(sd.InputError, match="against="):
        rom.plot()


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("nothing", {}, "Choose from solution, training, spectrum"),
        ("training", {}, "not trained"),
        ("spectrum", {"mu": 0.5}, "takes no mu"),
        ("solution", {"nu": 0.5}, "Unknown parameter 'nu'"),
    ],
)
def test_a_plot_that_cannot_be_made_says_why(kind, settings, cause):
    with pytest.raises(sd.InputError, match=cause):
        sd.reduce(WAVE, "psd", 4).plot(kind, **settings)


def test_a_trajectory_says_where_it_leaves_its_training_data():
    table = sd.reduce(WAVE, "psd", 4).solve(mu=0.9, t_end=2)._repr_html_()
    assert "Outside the range" in table
    assert "from t = 1.005" in table


def test_a_label_with_markup_is_text_in_every_table():
    label = "<img src=x onerror=alert(1)>"
    system = sd.System(lambda q, p: (p @ p + q @ q) / 2, ([1, 0], [0, 1]), t_end=1, steps=9, label=label)
    for shown in (system, system.solve(), sd.snapshots(system), sd.reduce(system, "psd", 2)):
        assert "&lt;img src=x" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()


def test_a_square_membrane_is_drawn_square():
    picture = hv.render(sd.Membrane(nodes=6).solve(mu=0.5).plot().values()[0], backend="bokeh")
    assert picture.frame_width == picture.frame_height == 240
