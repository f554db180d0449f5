"""Lesson 1 and the landing page: POD and PSD side by side on the torus."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel as pn

from sympdash.app.components import theme
from sympdash.app.components.player import Track
from sympdash.app.pages.lessons import markup
from sympdash.app.pages.lessons.camera import Camera, empty_source, in_box
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.plots import Chart, filling, side_by_side
from sympdash.app.state.lessons.lesson import percent
from sympdash.app.state.lessons.linear import Assessment
from sympdash.app.state.lessons.torus import COORDINATES, EMBEDDING_AXES, Torus, TorusLesson, embed, pace

_TIME_PER_SECOND = 4.0
_TRAIL_TIME = 7.0
_REDUCED_EQUATIONS = {
    "pod": "<i>ż</i> = <i>A</i><sup>T</sup><i>J</i>∇<i>H</i>(<i>Az</i>)",
    "psd": "<i>ż</i> = <i>J</i><i>A</i><sup>T</sup>∇<i>H</i>(<i>Az</i>)",
}
_DEFINITIONS = """
<h3>The system and the measures</h3>
<p><i>H</i> = ½(<i>p</i>₁² + φ₁<i>q</i>₁²) + ½(<i>p</i>₂² + φ₂<i>q</i>₂²), and <i>ẋ</i> = <i>J</i>∇<i>H</i>
for <i>x</i> = (<i>q</i>₁, <i>q</i>₂, <i>p</i>₁, <i>p</i>₂). Both methods write <i>x</i> ≈ <i>Az</i> with
two coordinates <i>z</i>, and compute <i>A</i> from the snapshots <i>X</i>. POD takes the leading singular
vectors. PSD also demands <i>A</i><sup>T</sup><i>JA</i> = <i>J</i>, which keeps the equation Hamiltonian.</p>
<p>The fit (projection error) is ‖<i>X</i> − <i>AA</i><sup>T</sup><i>X</i>‖ / ‖<i>X</i>‖. The prediction
(reduction error) is ‖<i>X</i> − <i>AZ</i>‖ / ‖<i>X</i>‖, where <i>Z</i> solves the reduced equation.</p>
"""


class _Side:
    """One method's canvas, caption and matrices."""

    def __init__(self, page: TorusPage, method: str, orbit: Any, truth: Track) -> None:
        camera, player, color = page.camera, page.player, theme.color(method)
        self.projection, self.path = empty_source(), empty_source()
        self.trail, self.head, self.target = player.trail(*"xyz"), player.point(*"xyz"), player.point(*"xyz")
        self.head.source.name = f"{method} point"
        plot = camera.canvas(name=f"{method} canvas")
        camera.curve(plot, orbit, theme.FULL_COLOR, width=1, alpha=0.75, name=f"{method} orbit")
        camera.curve(plot, self.projection, color, width=1, alpha=0.5)
        camera.point(plot, truth.source, theme.FULL_COLOR, size=11)
        camera.point(plot, self.target.source, color, size=21, hollow=True)
        for renderer in (
            camera.curve(plot, self.path, color, width=3.5, alpha=1.6, name=f"{method} path"),
            camera.curve(plot, self.trail.source, color, width=7, kind="trail", level="overlay"),
            camera.point(plot, self.head.source, color, size=17),
        ):
            page.with_answer(renderer)
        self.name, self.verdict = (markup.text(margin=0, sizing_mode=None) for _ in range(2))
        self.matrices = markup.text()
        self.card = pn.Column(
            pn.FlexBox(self.name, page.with_answer(self.verdict), margin=(4, 10, 0, 10), gap="0 1em"),
            pn.pane.Bokeh(plot, margin=0),
            sizing_mode="stretch_width",
            styles={
                "border": f"1px solid {theme.MUTED_COLOR}55",
                "border-radius": "8px",
                "overflow": "hidden",
            },
        )

    def draw(self, model: Assessment, times: np.ndarray, extent: np.ndarray) -> None:
        fitted, predicted = in_box(embed(model.fitted), extent), in_box(embed(model.predicted), extent)
        self.projection.data, self.path.data = fitted, predicted
        self.trail.share = min(1.0, _TRAIL_TIME / times[-1])
        self.target.show(times, **fitted)
        for track in (self.trail, self.head):
            track.show(times, **predicted)
        self.name.object = (
            f'<div class="caption"><b style="color: {theme.color(model.method)}">{model.label}</b>'
            f"<span>fit error <b>{percent(model.projection)}</b></span></div>"
        )
        self.verdict.object = (
            f'<div class="caption"><span>prediction error <b>{percent(model.reduction)}</b></span>'
            f"<span>speed <b>{percent(pace(model))}</b></span></div>"
        )
        self.matrices.object = (
            f"<h3>{theme.swatch(model.method)}{model.label}: {_REDUCED_EQUATIONS[model.method]} = <i>Fz</i></h3>"
            f'<div class="formula"><span><i>A</i> = {markup.matrix(model.basis, COORDINATES)}</span>'
            f"<span><i>F</i> = {markup.matrix(model.field)}</span></div>"
        )


class TorusPage(LessonPage):
    lesson_type = TorusLesson

    def stage(self) -> list[Any]:
        self.camera = Camera(margin=(5, 10))
        self.context.link.keep(self.camera, ["azimuth", "elevation"])
        self._orbit, self._truth = empty_source(), self.player.point(*"xyz")
        self._sides = [_Side(self, method, self._orbit, self._truth) for method in ("pod", "psd")]
        key = markup.key(
            ("thin", theme.FULL_COLOR, "true orbit"),
            ("thin", "currentColor", "its projection (in colour)"),
            ("ring", "currentColor", "where the model should be"),
            ("comet", "currentColor", "where it is"),
        )
        return [
            side_by_side(*(filling(side.card) for side in self._sides), margin=(0, 10)),
            pn.FlexBox(
                markup.text(key, sizing_mode=None, styles={"flex": "1 1 20rem"}),
                self.camera,
                align_items="center",
            ),
        ]

    def findings(self) -> list[Any]:
        self._energy = Chart("Energy H", "time t", staged=False)
        self._energy.line("full", theme.FULL_COLOR, "wide")
        for method in ("pod", "psd"):
            self._energy.line(method, theme.color(method))
        key = markup.key(
            ("wide", theme.FULL_COLOR, "full model"),
            ("line", theme.color("pod"), "POD"),
            ("line", theme.color("psd"), "PSD"),
        )
        energy = pn.Column(self._energy.figure, markup.text(key), sizing_mode="stretch_width")
        return [
            theme.grid(*(side.matrices for side in self._sides), min_width=340),
            theme.grid(energy, markup.text(_DEFINITIONS), min_width=340),
        ]

    def draw(self, result: Torus) -> None:
        times, orbit = result.times, embed(result.states)
        extent = np.abs(orbit).max(axis=0)
        # An oscillator at rest has no extent of its own.
        extent = np.maximum(extent, 0.05 * extent.max())
        reaches = zip(EMBEDDING_AXES, extent, strict=True)
        self.camera.label_axes([f"{name}\n±{reach:.2g}" for name, reach in reaches])
        self._orbit.data = points = in_box(orbit, extent)
        self._truth.show(times, **points)
        for side, model in zip(self._sides, (result.pod, result.psd), strict=True):
            side.draw(model, times, extent)
        self.player.seconds = float(times[-1]) / _TIME_PER_SECOND
        highest = max(result.energy, np.nanmax(result.pod.energy))
        self._energy.frame((0, times[-1]), (0, 1.15 * highest))
        self._energy.show(times[[0, -1]], full=[result.energy] * 2)
        self._energy.show(times, pod=result.pod.energy, psd=result.psd.energy)
