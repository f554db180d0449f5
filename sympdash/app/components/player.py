"""An animation player whose frames live in the browser, so that playing costs the server nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import param
from bokeh.models import ColumnDataSource
from numpy.typing import ArrayLike
from panel.custom import JSComponent

from sympdash.app.compat.wire import for_sending


class Track:
    """One animated Bokeh source. Draw glyphs from `source`, and give it frames with `show`.

    Give the figure fixed ranges, or its axes will follow each frame. Glyphs with `level="overlay"` are
    repainted without the rest of their figure.
    """

    def __init__(
        self, kind: str, columns: tuple[str, ...], share: float = 0.0, sets_clock: bool = True
    ) -> None:
        self.source = ColumnDataSource({name: [] for name in columns}, syncable=False)
        # One row, whose cells are whole arrays: they travel as binary buffers and keep their shapes.
        self.frames = ColumnDataSource(syncable=False, tags=[self.source, kind, sets_clock])
        self.share = share
        self.clear()

    def show(self, times: ArrayLike, **columns: ArrayLike) -> None:
        """Swap in new frames without interrupting playback. After its last time a track is blank."""
        arrays = {name: [for_sending(values, np.float32)] for name, values in columns.items()}
        self.frames.data = {
            "times": [for_sending(times, np.float64)],
            "share": [self.share],
            **arrays,
        }

    def clear(self) -> None:
        self.frames.data = {"times": []}


class Player(JSComponent):
    """Play, pause and scrub. Space toggles, the arrows step (ten frames with Shift), Home rewinds.

    The clock runs from the earliest to the latest time of any track.

    >>> player = Player(seconds=6)
    >>> wave = player.curves("x", "q")
    >>> plot.line("x", "q", source=wave.source)
    >>> wave.show(truth.times, x=grid, q=truth.q)
    """

    playing = param.Boolean(default=True, doc="Whether the animation runs.")
    position = param.Number(
        default=0.0, bounds=(0, 1), doc="The share played. The browser reports it only while paused."
    )
    seconds = param.Number(default=8.0, bounds=(0.1, None), doc="How long one pass takes.")
    counter = param.String(doc='What the clock counts, such as "iteration", if that is not time.')

    _esm = Path(__file__).with_suffix(".js")
    _stylesheets = [Path(__file__).with_suffix(".css").read_text(encoding="utf-8")]  # noqa: RUF012

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", **params})

    def curves(self, *columns: str) -> Track:
        """A curve per frame. Each column is (K, points), or (points,) if it never changes."""
        return self._add(Track("curves", columns))

    def trail(self, *columns: str, share: float = 0.1) -> Track:
        """The latest `share` of the clock along a path. Each column is (K,)."""
        return self._add(Track("trail", columns, share))

    def point(self, *columns: str, sets_clock: bool = True) -> Track:
        """The current point of a path. Each column is (K,). With `vspan` it makes a time cursor.

        A track that is left out of date while it is hidden must not set the clock.
        """
        return self._add(Track("trail", columns, sets_clock=sets_clock))

    def images(self, *columns: str) -> Track:
        """A picture per frame, for an `image` glyph. Each column is (K, rows, columns)."""
        return self._add(Track("images", columns))

    def _add(self, track: Track) -> Track:
        # Tags are the one property in which Bokeh follows references to other models.
        self.tags: list[ColumnDataSource] = [*self.tags, track.frames]
        return track
