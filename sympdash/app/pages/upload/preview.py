"""The first trajectory as two pictures, in which a wrong layout shows as stripes or a break."""

from __future__ import annotations

import math

import numpy as np
from bokeh.models import ColumnDataSource, LinearColorMapper, Range1d
from bokeh.palettes import RdBu11, interp_palette

from sympdash.app.components import theme
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.geometry.symplectic import halves

_MOST_PIXELS = 200


class Preview:
    def __init__(self) -> None:
        self._shown: Snapshots | None = None
        self._entries, self._times = Range1d(start=0, end=1), Range1d(start=0, end=1)
        self._sources = [ColumnDataSource({"image": [], "dw": [], "dh": []}) for _ in "qp"]
        plots = []
        for half, source in zip("qp", self._sources, strict=True):
            ranges = {"x_range": self._entries, "y_range": self._times}
            plot = theme.figure(f"{half}, first trajectory", "entry", "snapshot", 230, tools="", **ranges)
            mapper = LinearColorMapper(palette=interp_palette(RdBu11, 255), low=-1, high=1)
            plot.image("image", x=-0.5, y=-0.5, dw="dw", dh="dh", source=source, color_mapper=mapper)
            plot.grid.visible = False
            for axis in plot.axis:
                axis.ticker.update(min_interval=1, num_minor_ticks=0)
            plots.append(plot)
        self.layout = theme.grid(*plots, min_width=180, visible=False)

    def show(self, data: Snapshots | None) -> None:
        self.layout.visible = data is not None
        if data is not None and data is not self._shown:
            count = len(data.times)
            self._entries.update(start=-0.5, end=data.size - 0.5)
            self._times.update(start=-0.5, end=count - 0.5)
            for source, half in zip(self._sources, halves(data.states[0]), strict=True):
                source.data = {"image": [_picture(half)], "dw": [data.size], "dh": [count]}
        self._shown = data


def _picture(values: np.ndarray) -> np.ndarray:
    # An odd stride keeps the stripes that interleaved entries make.
    rows, columns = (math.ceil(length / _MOST_PIXELS) | 1 for length in values.shape)
    picture = values[::rows, ::columns] - np.median(values[::rows, ::columns])
    return (picture / (np.abs(picture).max() or 1)).astype(np.float32)
