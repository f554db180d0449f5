"""Lesson 1 and the landing page: POD and PSD side by side on the torus."""

from __future__ import annotations

from typing import Any

import numpy as np
import panel as pn

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.player import Track
from sympdash.app.components.plot import Curve, Plot, source
from sympdash.app.pages.lessons.camera import Camera, in_box
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.lessons.stage import filling, side_by_side
from sympdash.app.state.lessons.linear import Assessment
from sympdash.app.state.lessons.torus import COORDINATES, EMBEDDING_AXES, Torus, TorusLesson, embed, pace
from sympdash.notation import percent

_CSS = """
.formula { display: flex; flex-wrap: wrap; align-items: center; gap: 0.3em 1.6em; margin: 0.3em 0; }
.formula > span { display: inline-flex; align-items: center; gap: 0.4em; }
.matrix { display: inline-grid; gap: 0 0.9em; padding: 0 0.5em; text-align: right; white-space: nowrap;
    border-inline: 1.5px solid; border-radius: 0.5em; font-variant-numeric: tabular-nums; }
.rows { display: inline-grid; color: var(--muted); }
.caption { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.7em; line-height: 1.25; }
.caption b { font-size: calc(1.3em - 0.15em * var(--projector, 0)); font-variant-numeric: tabular-nums; }
"""
_CARD = {"border": f"1px solid {theme.MUTED_COLOR}55", "border-radius": "8px", "overflow": "hidden"}
_ROW_NAMES = f'<span class="rows">{"".join(f"<span>{name}</span>" for name in COORDINATES)}</span>'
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
        self.projection, self.path = source(*"xyz"), source(*"xyz")
        self.trail, self.head, self.target = (player.track("trail", *"xyz") for _ in range(3))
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
        self.name, self.verdict = (markup.prose(css=_CSS, margin=0, sizing_mode=None) for _ in range(2))
        self.matrices = markup.prose(css=_CSS)
        caption = pn.FlexBox(self.name, page.with_answer(self.verdict), margin=(4, 10, 0, 10), gap="0 1em")
        self.card = layout.column(caption, pn.pane.Bokeh(plot, margin=0), styles=_CARD)

    def draw(self, model: Assessment, times: np.ndarray, extent: np.ndarray) -> None:
        fitted, predicted = in_box(embed(model.fitted), extent), in_box(embed(model.predicted), extent)
        self.projection.data, self.path.data = fitted, predicted
        color = theme.color(model.method)
        self.trail.share = min(1.0, _TRAIL_TIME / times[-1])
        self.target.show(times, **fitted)
        for track in (self.trail, self.head):
            track.show(times, **predicted)
        self.name.object = (
            f'<div class="caption"><b style="color: {color}">{model.label}</b>'
            f"<span>fit error <b>{percent(model.projection)}</b></span></div>"
        )
        self.verdict.object = (
            f'<div class="caption"><span>prediction error <b>{percent(model.reduction)}</b></span>'
            f"<span>speed <b>{percent(pace(model))}</b></span></div>"
        )
        self.matrices.object = (
            f"<h3>{markup.swatch(color, model.label)}: {_REDUCED_EQUATIONS[model.method]} = <i>Fz</i></h3>"
            f'<div class="formula"><span><i>A</i> = {_matrix(model.basis)}{_ROW_NAMES}</span>'
            f"<span><i>F</i> = {_matrix(model.field)}</span></div>"
        )


class TorusPage(LessonPage):
    lesson_type = TorusLesson

    def stage(self) -> list[Any]:
        self.camera = Camera(margin=(5, 10))
        self.context.link.keep(self.camera, ["azimuth", "elevation"])
        self._orbit, self._truth = source(*"xyz"), self.player.track("trail", *"xyz")
        self._sides = [_Side(self, method, self._orbit, self._truth) for method in ("pod", "psd")]
        key = markup.key(
            ("thin", theme.FULL_COLOR, "true orbit"),
            ("thin", "currentColor", "its projection (in colour)"),
            ("ring", "currentColor", "where the model should be"),
            ("comet", "currentColor", "where it is"),
        )
        legend = markup.prose(key, sizing_mode=None, styles={"flex": "1 1 20rem"})
        return [
            side_by_side(*(filling(side.card) for side in self._sides), margin=(0, 10)),
            pn.FlexBox(legend, self.camera, align_items="center"),
        ]

    def findings(self) -> list[Any]:
        self._energy = Plot(
            "Energy H", "time t", styles=("wide", "line"), height="max(13rem, min(29vh, 55vw))"
        )
        return [
            layout.grid(*(side.matrices for side in self._sides), least="340px"),
            layout.grid(layout.column(self._energy, self.key), markup.prose(_DEFINITIONS), least="340px"),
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
        energies = [Curve("wide", theme.FULL_COLOR, "full model", times[[0, -1]], [result.energy] * 2)]
        energies += [
            Curve("line", theme.color(m.method), m.label, times, m.energy) for m in (result.pod, result.psd)
        ]
        self._energy.frame(times, (0, 1.15 * highest))
        self._energy.show(*energies)
        self.key.object = markup.key(*energies)


def _matrix(values: np.ndarray) -> str:
    cells = "".join(f"<span>{value:z.4f}</span>".replace("-", "−") for value in values.ravel())
    return (
        f'<span class="matrix" style="grid-template-columns: repeat({values.shape[1]}, auto)">{cells}</span>'
    )
