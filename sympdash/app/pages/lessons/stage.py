"""What stands between a lesson's question and its player. On a projector it shares out the window's height."""

from __future__ import annotations

from typing import Any

import numpy as np

from sympdash.app.components import layout, theme
from sympdash.app.components.player import Player, Track
from sympdash.app.components.plot import Plot, extent

TRUE_WAVE = ("wide", theme.FULL_COLOR, "true wave")
"""Its entry in a key."""
_FILLING_CSS = ":host { flex: 1 0 auto !important; height: auto !important; }"


def plot_height(usual: str, least: str) -> str:
    """A plot's style sheet. On a projector it has the room that `filling` layouts give it, and at least `least`."""
    height = f"max({least}, (1 - var(--projector, 0)) * {usual})"
    return f":host {{ min-height: {height} !important; }}" + _FILLING_CSS


def filling(item: Any) -> Any:
    """Let a layout take its share of the height that its column has to spare."""
    item.stylesheets = [*item.stylesheets, _FILLING_CSS]
    return item


def side_by_side(*items: Any, **params: Any) -> Any:
    """A row of the stage. It stays one row beside the controls on a projector 1024 pixels wide."""
    return filling(layout.grid(*items, least="310px", **params))


class StagePlot(Plot):
    def __init__(self, *labels: str, **options: Any) -> None:
        sheet = plot_height("max(13rem, min(29vh, 55vw))", least="9rem")
        super().__init__(*labels, margin=(0, 10, 0, 0), stylesheets=[sheet], **options)


class WavePlot(StagePlot):
    """The true wave as it moves, and others that are added."""

    def __init__(self, title: str, player: Player) -> None:
        super().__init__(title, "position ξ")
        self._player, self._tracks = player, list[Track]()
        self.add("full", "wide")

    def add(self, method: str, style: str = "line") -> Any:
        self._tracks.append(
            self._player.track("curves", "x", "y", name=f"{self.figure.title.text}: {method}")
        )
        return self.moving(self._tracks[-1].source, style, theme.color(method))

    def play(self, times: np.ndarray, grid: np.ndarray, *waves: np.ndarray, padding: float) -> None:
        """The truth's frames, and then the others' in the order in which they were added."""
        self.frame(grid, extent(waves[0], padding=padding))
        for track, frames in zip(self._tracks, waves, strict=True):
            track.show(times, x=grid, y=self.clipped(frames))
