"""A search as it goes: each trial's error against its cost, and what has been reached."""

from __future__ import annotations

from bokeh.models.annotations.geometry import Span

from sympdash.app.components import layout, markup, theme
from sympdash.app.components.plot import Curve, Plot, fill, positive_extent, source
from sympdash.app.state.workbench.bench import Workbench
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.search.accuracy import Accuracy
from sympdash.notation import number

_NOT_BEGUN = "Press Train. Each trial appears here as it is judged, and the best so far is solved above."
_WORST_SHOWN = 10.0
"""An unstable model's error would squeeze all the others into a corner."""
_CSS = "p { margin-bottom: 0.3em; } .key b { font-size: 1.5em; line-height: 0.8; }"


class SearchView:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._shown: object = ()
        self._plot = Plot(
            "Motion error of each trial",
            "operations in one solve",
            styles=("thin dashed", "large ring"),
            log=True,
            x_axis_type="log",
        )
        self._trials = source("x", "y", "color", "text", name="trials")
        dots = self._plot.figure.scatter("x", "y", source=self._trials, color="color", size=12)
        self._plot.hover([dots], "@text")
        self._tolerance = Span(
            dimension="width", line_color=theme.WARNING_COLOR, line_dash="dashed", line_width=2
        )
        self._plot.figure.add_layout(self._tolerance)
        self._text = markup.prose(css=_CSS)
        self.layout = layout.grid(self._plot, self._text)

    def update(self) -> None:
        model = self._bench.model
        accuracy = (model and model.accuracy) or Accuracy(self._bench.scene.chosen)
        if accuracy != self._shown:
            self._shown = accuracy
            self._draw(accuracy)

    def _draw(self, accuracy: Accuracy) -> None:
        judged = sorted((t for t in accuracy.trials if t.error and t.cost), key=lambda trial: trial.cost or 0)
        points = {trial: (trial.cost, min(trial.error or 0, _WORST_SHOWN)) for trial in judged}
        costs, errors = ([point[axis] for point in points.values()] for axis in (0, 1))
        self._plot.frame(
            positive_extent(costs or [1e4, 1e8]), positive_extent(errors or [0.01, 1], accuracy.tolerance)
        )
        self._tolerance.location = accuracy.tolerance
        texts = {trial: f"{trial.name}, dim {trial.dim}: {number(trial.error)}" for trial in points}
        fill(self._trials, [(*point, theme.color(t.method), texts[t]) for t, point in points.items()])
        by_name = {
            (t.name, theme.color(t.method)): [p for o, p in points.items() if o.name == t.name]
            for t in points
        }
        lines = [
            Curve("thin dashed", color, name, *zip(*own, strict=True))
            for (name, color), own in by_name.items()
        ]
        chosen = [(t, point) for t, point in points.items() if t == accuracy.trial]
        rings = [Curve("large ring", theme.color("auto"), t.name, [x], [y]) for t, (x, y) in chosen]
        self._plot.show(*lines, *rings)
        self._text.object = _text(accuracy) if accuracy.trials else markup.muted(_NOT_BEGUN)


def _text(accuracy: Accuracy) -> str:
    methods = dict.fromkeys(
        trial.method for trial in accuracy.trials if trial.error and trial.method in METHODS
    )
    marks = [("●", theme.color(method), METHODS[method].label) for method in methods]
    marks.append(("ring", theme.color("auto"), "chosen"))
    marks += [("thin dashed", theme.WARNING_COLOR, "tolerance")] * (accuracy.tolerance is not None)
    unjudged = sum(trial.error is None for trial in accuracy.trials)
    left_out = f"Not drawn: {unjudged} of {len(accuracy.trials)} trials, which failed or could not win."
    return (
        f'<p role="status"><b>{markup.as_text(accuracy.headline)}</b></p>'
        f"<p>{markup.as_text(' '.join(accuracy.details))}</p>{markup.key(*marks)}"
        + markup.muted(left_out)
        * bool(unjudged)
    )
