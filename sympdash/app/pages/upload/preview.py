"""The first trajectory as two pictures, in which a wrong layout shows as stripes or a break."""

from __future__ import annotations

import math

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.palettes import RdBu11, interp_palette

from sympdash.app.components import layout
from sympdash.app.components.plot import Plot, source
from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.geometry.symplectic import halves

_MOST_PIXELS = 200


class Preview:
    def __init__(self) -> None:
        self._shown: Snapshots | None = None
        mapper = LinearColorMapper(palette=interp_palette(RdBu11, 255), low=-1, high=1)
        self._plots = [
            Plot(f"{half}, first trajectory", "entry", "snapshot", height="230px") for half in "qp"
        ]
        self._pictures = [plot.picture(source("image"), mapper) for plot in self._plots]
        for plot in self._plots:
            plot.figure.grid.visible = False
            for axis in plot.figure.axis:
                axis.ticker.update(min_interval=1, num_minor_ticks=0)
        self.layout = layout.grid(*self._plots, least="180px", visible=False)

    def show(self, data: Snapshots | None) -> None:
        self.layout.visible = data is not None
        if data is not None and data is not self._shown:
            for plot, picture, half in zip(self._plots, self._pictures, halves(data.states[0]), strict=True):
                plot.frame((-0.5, data.size - 0.5), (-0.5, len(half) - 0.5))
                picture.glyph.update(x=-0.5, y=-0.5, dw=data.size, dh=len(half))
                picture.data_source.data = {"image": [_picture(half)]}
        self._shown = data


def _picture(values: np.ndarray) -> np.ndarray:
    # An odd stride keeps the stripes that interleaved entries make.
    rows, columns = (math.ceil(length / _MOST_PIXELS) | 1 for length in values.shape)
    picture = values[::rows, ::columns] - np.median(values[::rows, ::columns])
    return (picture / (np.abs(picture).max() or 1)).astype(np.float32)
