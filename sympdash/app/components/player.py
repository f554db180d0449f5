"""An animation player whose frames live in the browser, so that playing costs the server nothing."""

from __future__ import annotations

from typing import Any

import numpy as np
import param
from numpy.typing import ArrayLike

from sympdash.app.compat.browser import CLIP_OVERLAYS
from sympdash.app.compat.wire import for_sending
from sympdash.app.components.component import Component
from sympdash.app.components.plot import source


class Track:
    """One animated Bokeh source. Draw glyphs from `source`, and give it frames with `show`.

    `Player.track` describes the kinds. One that is left out of date while it is hidden must not set the clock.
    """

    def __init__(self, kind: str, *columns: str, name: str = "", sets_clock: bool = True) -> None:
        self.source = source(*columns, name=name)
        # One row, whose cells are whole arrays: they travel as binary buffers and keep their shapes.
        self.frames = source(tags=[self.source, kind, sets_clock])
        self.share = 0.0
        """Of the clock, which a trail shows."""
        self.clear()

    def show(self, times: ArrayLike, **columns: ArrayLike) -> None:
        """Swap in new frames without interrupting playback. After its last time a track is blank."""
        arrays = {name: [for_sending(values, np.float32)] for name, values in columns.items()}
        self.frames.data = {"times": [for_sending(times, np.float64)], "share": [self.share], **arrays}

    def clear(self) -> None:
        self.frames.data = {"times": []}


class Player(Component):
    """Play, pause and scrub. Space toggles, the arrows step (ten frames with Shift), Home rewinds.

    The clock runs from the earliest to the latest time of any track.

    >>> player = Player(seconds=6)
    >>> wave = player.track("curves", "x", "y")
    >>> plot.moving(wave.source, "line", color)
    >>> wave.show(truth.times, x=grid, y=truth.q)
    """

    playing = param.Boolean(default=True, doc="Whether the animation runs.")
    position = param.Number(
        default=0.0, bounds=(0, 1), doc="The share played. The browser reports it only while paused."
    )
    seconds = param.Number(default=8.0, bounds=(0.1, None), doc="How long one pass takes.")
    counter = param.String(doc='What the clock counts, such as "iteration", if that is not time.')

    _esm = CLIP_OVERLAYS

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", **params})

    def track(self, kind: str, *columns: str, **options: Any) -> Track:
        """A track of K frames. Its kind is one of these:

        - "curves": each column is (K, points), or (points,) if it never changes.
        - "trail": the current point of a path, and the track's `share` of the clock before it. Each column is (K,).
        - "images": each column is (K, rows, columns).
        """
        track = Track(kind, *columns, **options)
        # Tags are the one property in which Bokeh follows references to other models.
        self.tags: list[Any] = [*self.tags, track.frames]
        return track
