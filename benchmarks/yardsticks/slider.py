"""The least that a Panel slider can do to a plot: one curve, recomputed on the server."""

import numpy as np
import panel_material_ui as pmui

from sympdash.app.components.plot import Plot
from sympdash.app.shell.shell import template

x = np.linspace(0, 1, 130)
plot = Plot("", height="260px", y_range=(-1.1, 1.1), tools="box_zoom,reset,save").figure
source = plot.line(x, np.sin(5 * x)).data_source
slider = pmui.FloatSlider(label="μ", start=0.3, end=0.7, step=0.001, value=0.51)
slider.param.watch(lambda event: source.update(data={"x": x, "y": np.sin(10 * event.new * x)}), "value")
template(sidebar=[slider], main=[plot]).servable()
