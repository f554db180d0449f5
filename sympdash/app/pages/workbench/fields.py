"""The animation: the full model's state and each reduced model's, as curves or as pictures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import panel_material_ui as pmui
from bokeh.models import DataRange1d, LinearColorMapper
from bokeh.palettes import interp_palette

from sympdash.app.components import layout, theme
from sympdash.app.components.player import Player
from sympdash.app.components.plot import Plot, extent
from sympdash.app.pages.workbench.wording import FULL, run_name
from sympdash.app.state.workbench.scene import Scene
from sympdash.app.state.workbench.thinning import ThinnedSolution

SLOTS = 4
_HALVES = {"q": "Position q", "p": "Momentum p"}
_FEW_NODES = 16
_SHORTEST_PASS, _FRAME_RATE = 7.0, 30
_DIVERGING = interp_palette(("#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"), 255)


@dataclass(frozen=True)
class Line:
    """One model as the plots draw it. It begins as a `Curve` does."""

    style: str = "line"
    color: str = theme.FULL_COLOR
    name: str = ""
    solution: ThinnedSolution | None = None


def lines_of(scene: Scene) -> list[Line]:
    """The truth, then the compared runs, filled up to `SLOTS`. A variant of a baseline has its colour, dashed."""
    lines = [Line("wide", theme.FULL_COLOR, FULL, scene.truth)]
    for run in (compared.run for compared in scene.compared):
        color = theme.color(run.method)
        style = "dashed" if any(line.color == color for line in lines) else "line"
        lines.append(Line(style, color, run_name(run), scene.solution(run)))
    return lines + [Line()] * (SLOTS - len(lines))


class _Animation:
    """A track for each slot, which is sent anew only when its line has changed."""

    layout: Any

    def __init__(self, player: Player, name: str, kind: str, *columns: str) -> None:
        self._tracks = [player.track(kind, *columns, name=f"{name} {slot}") for slot in range(SLOTS)]
        self._shown = [Line()] * SLOTS

    def show(self, scene: Scene) -> None:
        self._scene, lines = scene, lines_of(scene)
        self._arrange(lines, next((line.solution for line in lines if line.solution), None))
        for line, shown, track in zip(lines, self._shown, self._tracks, strict=True):
            if line.solution is None:
                track.clear()
            elif line != shown:
                track.show(line.solution.frame_times, **self._frames(line.solution))
        self._shown = lines

    def clear(self) -> None:
        self._shown = [Line()] * SLOTS
        for track in self._tracks:
            track.clear()

    def _arrange(self, lines: list[Line], guide: ThinnedSolution | None) -> None:
        """Style the plots, and scale them to the guide: the truth, or else the first solution."""
        raise NotImplementedError

    def _frames(self, solution: ThinnedSolution) -> dict[str, np.ndarray]:
        raise NotImplementedError


class Curves(_Animation):
    """q and p along a line of nodes."""

    def __init__(self, player: Player) -> None:
        super().__init__(player, "wave", "curves", "x", "q", "p")
        self._plots = {half: Plot(title) for half, title in _HALVES.items()}
        self._lines = self._draw("wide", "line", line_join="round")
        self._dots: list[list[Any]] = []
        self.layout = layout.grid(*self._plots.values(), least="320px")

    def _draw(self, truth: str, others: str, **options: Any) -> list[list[Any]]:
        """For each slot, a renderer in each plot."""
        return [
            [
                plot.moving(track.source, style, theme.FULL_COLOR, y=half, **options)
                for half, plot in self._plots.items()
            ]
            for track, style in zip(self._tracks, [truth] + [others] * (SLOTS - 1), strict=True)
        ]

    def _arrange(self, lines: list[Line], guide: ThinnedSolution | None) -> None:
        (self._x,) = self._scene.testbed.thinning(self._scene.case).axes
        few = len(self._x) <= _FEW_NODES
        for half, plot in self._plots.items() if guide else ():
            plot.cover(0.1 if few else 1e-3, x=extent(self._x))
            plot.cover(0.28, y=extent(getattr(guide, half)))
        if few and not self._dots:
            self._dots = self._draw("large dot", "dot", line_color=None)
        for line, curves in zip(lines, self._lines, strict=True):
            for curve in curves:
                curve.glyph.update(
                    line_color=line.color, line_dash="dashed" if line.style == "dashed" else "solid"
                )
        for line, dots in zip(lines, self._dots, strict=False):
            for dot in dots:
                dot.visible, dot.glyph.fill_color = few, line.color

    def _frames(self, solution: ThinnedSolution) -> dict[str, np.ndarray]:
        return {"x": self._x} | {
            half: plot.clipped(getattr(solution, half)) for half, plot in self._plots.items()
        }


class Pictures(_Animation):
    """q or p on a two-dimensional grid, a picture for each model on one colour scale."""

    def __init__(self, player: Player) -> None:
        super().__init__(player, "picture", "images", "image")
        self._mapper = LinearColorMapper(palette=_DIVERGING, low=-1, high=1)
        self._plots = [_picture_plot() for _ in range(SLOTS)]
        pairs = zip(self._plots, self._tracks, strict=True)
        self._pictures = [plot.picture(track.source, self._mapper, bar=True) for plot, track in pairs]
        options = {title: half for half, title in _HALVES.items()}
        self._half = pmui.RadioBoxGroup(options=options, value="q", inline=True, margin=(0, 10))
        self._half.param.watch(self._switch, "value")
        self.layout = layout.column(layout.grid(*self._plots, least="170px"), self._half)

    def _arrange(self, lines: list[Line], guide: ThinnedSolution | None) -> None:
        height, width = map(_length, self._scene.testbed.grid)
        for line, plot, picture in zip(lines, self._plots, self._pictures, strict=True):
            plot.retitle(line.name)
            picture.glyph.update(dw=width, dh=height)
        if guide:
            # A spreading wave is far lower than the bump that it starts as.
            peaks = abs(self._frames(guide)["image"]).max(axis=(1, 2))
            reach = float(sorted(peaks)[len(peaks) * 3 // 4]) or 1.0
            self._mapper.update(low=-reach, high=reach)

    def _frames(self, solution: ThinnedSolution) -> dict[str, np.ndarray]:
        return {"image": getattr(solution, self._half.value)}

    def _switch(self, _: object) -> None:
        self.clear()
        self.show(self._scene)


def _length(axis: np.ndarray) -> float:
    """Of an axis's cells, end to end."""
    return float(np.ptp(axis)) * len(axis) / (len(axis) - 1) if len(axis) > 1 else 1.0


def _picture_plot() -> Plot:
    """Both axes have one scale, which Bokeh keeps only for fitted ranges."""
    ranges: dict[str, Any] = {name: DataRange1d(range_padding=0) for name in ("x_range", "y_range")}
    plot = Plot(" ", match_aspect=True, outline_line_alpha=0, **ranges)
    plot.figure.axis.visible = plot.figure.grid.visible = False
    return plot


class Fields:
    """Curves or pictures, whichever the testbed's grid calls for. Each is built when first needed."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._built: dict[int, _Animation] = {}
        self._axes = 0
        self.layout = layout.column()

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
