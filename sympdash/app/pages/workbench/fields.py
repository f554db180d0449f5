"""The animation: the full model's state and each reduced model's, as curves or as pictures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import ColumnDataSource, DataRange1d, LinearColorMapper, glyphs
from bokeh.models.annotations.legends import ColorBar
from bokeh.palettes import interp_palette

from sympdash.app.components import theme
from sympdash.app.components.player import Player
from sympdash.app.pages.workbench.axes import cover, extent, fixed_figure
from sympdash.app.pages.workbench.wording import FULL, run_name
from sympdash.app.state.workbench.scene import Scene
from sympdash.app.state.workbench.thinning import ThinnedSolution

SLOTS = 4
# The truth is a broad band, so that it still shows behind a model that matches it.
TRUTH_STYLE: dict[str, Any] = {"line_width": 9, "line_alpha": 0.45}
_HALVES = {"q": "Position q", "p": "Momentum p"}
_FEW_NODES = 16
_SHORTEST_PASS, _FRAME_RATE = 7.0, 30
_DIVERGING = interp_palette(("#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"), 255)


@dataclass(frozen=True)
class Line:
    """One model as the plots draw it."""

    name: str = ""
    method: str = "full"
    thinned: ThinnedSolution | None = None
    dash: str = "solid"


def lines_of(scene: Scene) -> list[Line]:
    """The truth, then the compared, filled up to `SLOTS`. A variant of a baseline has its colour, dashed."""
    lines = [Line(FULL, "full", scene.truth)]
    for run in (one.run for one in scene.compared):
        dash = "dashed" if any(line.method == run.method for line in lines) else "solid"
        lines.append(Line(run_name(run), run.method, scene.thinned(run), dash))
    return lines + [Line()] * (SLOTS - len(lines))


def _within(curves: np.ndarray, axis: Any) -> np.ndarray:
    """Curves that end at the axis's ends. An overlay is repainted without its axes, but Bokeh does not clip it."""
    clipped = curves.clip(axis.start, axis.end)
    outside = np.pad(clipped != curves, ((0, 0), (1, 1)), constant_values=True)
    clipped[outside[:, :-2] & outside[:, 1:-1] & outside[:, 2:]] = np.nan
    return clipped


class Curves:
    """q and p along a line of nodes."""

    def __init__(self, player: Player) -> None:
        self._plots = {half: fixed_figure(title, "", tools="") for half, title in _HALVES.items()}
        self._tracks = [player.curves("x", "q", "p") for _ in range(SLOTS)]
        for slot, track in enumerate(self._tracks):
            track.source.name = f"wave {slot}"
        self._glyphs = [self._draw(track.source, slot) for slot, track in enumerate(self._tracks)]
        self._shown = [Line()] * SLOTS
        self._dots: list[list[Any]] = []
        self.layout = theme.grid(*self._plots.values(), min_width=320)

    def show(self, scene: Scene) -> None:
        (x,) = scene.testbed.thinning(scene.case).axes
        lines = lines_of(scene)
        if guide := next((line.thinned for line in lines if line.thinned), None):
            for half, plot in self._plots.items():
                cover(plot.x_range, *extent([x]), padding=0.1 if len(x) <= _FEW_NODES else 1e-3)
                cover(plot.y_range, *extent([getattr(guide, half)]), padding=0.28)
        self._mark_nodes(len(x) <= _FEW_NODES)
        for slot, line in enumerate(lines):
            if line == self._shown[slot]:
                continue
            for glyph in self._glyphs[slot]:
                glyph.update(line_color=theme.color(line.method), line_dash=line.dash)
            if line.thinned is None:
                self._tracks[slot].clear()
            else:
                halves = {
                    h: _within(getattr(line.thinned, h), plot.y_range) for h, plot in self._plots.items()
                }
                self._tracks[slot].show(line.thinned.frame_times, x=x, **halves)
        for line, dots in zip(lines, self._dots, strict=False):
            for renderer in dots:
                renderer.glyph.fill_color = theme.color(line.method)
        self._shown = lines

    def clear(self) -> None:
        self._shown = [Line()] * SLOTS
        for track in self._tracks:
            track.clear()

    def _draw(self, source: ColumnDataSource, slot: int) -> list[Any]:
        style = TRUTH_STYLE if slot == 0 else {"line_width": theme.LINE_WIDTH}
        return [
            plot.add_glyph(source, glyphs.Line(y=half, line_join="round", **style), level="overlay").glyph
            for half, plot in self._plots.items()
        ]

    def _mark_nodes(self, wanted: bool) -> None:
        if wanted and not self._dots:
            self._dots = [
                [
                    plot.scatter(
                        "x",
                        half,
                        source=track.source,
                        level="overlay",
                        size=11 if slot else 22,
                        line_color=None,
                    )
                    for half, plot in self._plots.items()
                ]
                for slot, track in enumerate(self._tracks)
            ]
        for dots in self._dots:
            for renderer in dots:
                renderer.visible = wanted


def _length(axis: np.ndarray) -> float:
    """Of an axis's cells, end to end."""
    return float(np.ptp(axis)) * len(axis) / (len(axis) - 1) if len(axis) > 1 else 1.0


def _picture_figure() -> Any:
    """Both axes have one scale, which Bokeh keeps only for fitted ranges."""
    ranges: dict[str, Any] = {name: DataRange1d(range_padding=0) for name in ("x_range", "y_range")}
    plot = fixed_figure(" ", "", tools="", match_aspect=True, **ranges)
    plot.axis.visible = plot.grid.visible = False
    plot.outline_line_alpha = 0
    return plot


class Pictures:
    """q or p on a two-dimensional grid, a picture for each model on one colour scale."""

    def __init__(self, player: Player) -> None:
        self._mapper = LinearColorMapper(palette=_DIVERGING, low=-1, high=1)
        self._tracks = [player.images("image") for _ in range(SLOTS)]
        self._plots = [_picture_figure() for _ in range(SLOTS)]
        self._glyphs = []
        for slot, (plot, track) in enumerate(zip(self._plots, self._tracks, strict=True)):
            track.source.name = f"picture {slot}"
            picture = plot.image(
                "image", x=0, y=0, dw=1, dh=1, source=track.source, color_mapper=self._mapper
            )
            self._glyphs.append(picture.glyph)
            plot.add_layout(ColorBar(color_mapper=self._mapper, width=8, padding=4), "right")
        self._half = pmui.RadioBoxGroup(
            options={title: half for half, title in _HALVES.items()}, value="q", inline=True, margin=(0, 10)
        )
        self._half.param.watch(self._switch, "value")
        self._shown = [Line()] * SLOTS
        self._scene: Scene | None = None
        self.layout = pn.Column(
            theme.grid(*self._plots, min_width=170), self._half, sizing_mode="stretch_width"
        )

    def show(self, scene: Scene) -> None:
        lines, half = lines_of(scene), self._half.value
        height, width = map(_length, scene.testbed.grid)
        for glyph in self._glyphs:
            glyph.update(dw=width, dh=height)
        for line, shown, plot, track in zip(lines, self._shown, self._plots, self._tracks, strict=True):
            plot.title.text = line.name or " "
            if line.thinned is None:
                track.clear()
            elif line != shown:
                track.show(line.thinned.frame_times, image=getattr(line.thinned, half))
        self._scene, self._shown = scene, lines
        if guide := next((line.thinned for line in lines if line.thinned), None):
            # A spreading wave is far lower than the bump that it starts as.
            frames = abs(getattr(guide, half)).max(axis=(1, 2))
            reach = float(sorted(frames)[len(frames) * 3 // 4]) or 1.0
            self._mapper.update(low=-reach, high=reach)

    def clear(self) -> None:
        self._shown = [Line()] * SLOTS
        for track in self._tracks:
            track.clear()

    def _switch(self, _: object) -> None:
        self.clear()
        if self._scene is not None:
            self.show(self._scene)


class Fields:
    """Curves or pictures, whichever the testbed's grid calls for. Each is built when first needed."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._built: dict[int, Curves | Pictures] = {}
        self._axes = 0
        self.layout = pn.Column(sizing_mode="stretch_width")

    def show(self, scene: Scene) -> None:
        axes = len(scene.testbed.grid)
        if axes != self._axes:
            for earlier in self._built.values():
                earlier.clear()
            if axes not in self._built:
                self._built[axes] = (Curves if axes == 1 else Pictures)(self._player)
            self._axes, self.layout.objects = axes, [self._built[axes].layout]
        self._built[axes].show(scene)
        if scene.truth is not None:
            self._player.seconds = max(_SHORTEST_PASS, len(scene.truth.frame_times) / _FRAME_RATE)
