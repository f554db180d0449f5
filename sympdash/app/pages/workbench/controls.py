"""The drawer: what to reduce and how, and the buttons that train."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import panel_material_ui as pmui

from sympdash.app.components import layout, markup
from sympdash.app.components.controls import FIELD, WIDE, button
from sympdash.app.jobs.queue import State
from sympdash.app.pages.workbench.option_fields import OptionFields, Sliders, ToleranceField
from sympdash.app.state.workbench.bench import Workbench
from sympdash.engine.options import SEED
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.progress import Progress

_SECTIONS = {
    "Architecture and training": ("options",),
    "System and snapshots": ("system_settings", "sampling"),
}
_NARROW = {"sizing_mode": None, "width": 105, "margin": (7, 10, 7, 0)}
_STATUS_CSS = ":host { min-height: 4.4em; font-size: 0.875rem; }"
_KEPT = {True: " Its best checkpoint is shown.", False: " It had no checkpoint yet, and is untrained."}
_FINISHED = {
    "queue": "Finished{}.",
    "cache": "Finished earlier{}, and taken from the cache.",
    "added": "An opened model.",
}
_SEARCHING = {
    State.RUNNING: "{}…",
    State.PAUSED: "Paused. {}.",
    State.CANCELLED: "Cancelled. The best model so far is shown.",
}
# A press this soon after a refusal was meant for the value that was refused.
_SAME_GESTURE_SECONDS = 1.0


class Controls:
    def __init__(self, bench: Workbench, notify: Callable[[str], None]) -> None:
        self._bench, self._settings, self._notify = bench, bench.settings, notify
        methods = {method.label: name for name, method in METHODS.items()}
        self._widgets = {
            "system": pmui.Select(label="System", **FIELD | {"margin": (18, 10, 7, 10)}),
            "horizon": pmui.FloatSlider(
                label="Time span (× the data)", start=1, end=3, step=0.25, format="0[.][00]", **FIELD
            ),
            "method": pmui.Select(label="Method", options=methods, **FIELD),
            "dim": pmui.IntInput(label="Latent dimension", start=2, step=2, value=4, **FIELD),
            "seed": pmui.IntInput(
                label="Seed", start=0, end=SEED.bounds and SEED.bounds[1], **FIELD | _NARROW
            ),
        }
        self._sliders = Sliders(self._settings, self.attempt)
        self._tolerance = ToleranceField(self._settings, self.attempt)
        self._fields = [OptionFields(self._settings, self.attempt, *groups) for groups in _SECTIONS.values()]
        self._sections = pmui.Accordion(
            *zip(_SECTIONS, (fields.layout for fields in self._fields), strict=True),
            toggle=True,
            disable_gutters=True,
            elevation=0,
            sizing_mode="stretch_width",
            margin=0,
            title_variant="body1",
            sx={"& .MuiAccordionDetails-root": {"padding": "4px 0"}},
        )
        in_row = WIDE | {"margin": (4, 4)}
        self._train = button("Train", self._press_train, "contained", **in_row)
        self._pause = button("Pause", self._toggle_pause, **in_row)
        self._cancel = button("Cancel", bench.cancel, **in_row)
        self._skip = button("Skip to the result", partial(self.attempt, bench.skip), "text", margin=(0, 10))
        self._refused_at = -math.inf
        self._status = markup.prose(css=_STATUS_CSS)
        self.sync()
        for name, widget in self._widgets.items():
            widget.param.watch(partial(self._apply, name), "value")
        self._sections.param.watch(lambda _: self.sync(), "active")
        self._settings.param.watch(lambda _: self.sync(), "selection")
        widgets = self._widgets
        self.objects = [
            widgets["system"],
            self._sliders.layout,
            widgets["horizon"],
            widgets["method"],
            self._tolerance.layout,
            layout.row(widgets["dim"], widgets["seed"]),
            layout.row(self._train, self._pause, self._cancel, margin=(0, 6)),
            self._status,
            self._skip,
            self._sections,
        ]

    def attempt(self, change: Callable[[], object]) -> None:
        try:
            change()
        except ValueError as error:
            self._refuse(str(error))

    def sync(self) -> None:
        """Make every widget show the settings."""
        settings, widgets = self._settings, self._widgets
        # An uploaded file may have the name of a built-in system.
        systems = {label + " " * (key in settings.brought): key for key, label in settings.labels.items()}
        widgets["system"].param.update(options=systems, value=settings.system)
        for name, widget in widgets.items():
            widget.value = getattr(settings, name)
        widgets["horizon"].visible = not settings.selection.testbed.upload
        widgets["dim"].label = "Latent dimension" if settings.selection.run.dim else "Dimension of POD, PSD"
        widgets["dim"].visible = not settings.searches_dim
        widgets["seed"].margin = (FIELD if settings.searches_dim else _NARROW)["margin"]
        self._sliders.sync()
        self._tolerance.sync()
        for index in self._sections.active:
            self._fields[index].sync()

    def update(self) -> None:
        state = self._bench.status.state if self._bench.status else None
        under_way = state in (State.QUEUED, State.RUNNING, State.PAUSED)
        # Train stays enabled: by the time that it is pressed, a field may hold other settings.
        self._train.variant = "outlined" if under_way else "contained"
        self._train.disabled = self._settings.selection.testbed.source is None
        self._skip.visible = self._bench.can_skip
        self._pause.param.update(label="Resume" if state is State.PAUSED else "Pause", disabled=not under_way)
        self._cancel.disabled = not under_way
        others = sum(not e.ticket.status.finished for e in self._bench.entries if e is not self._bench.entry)
        elsewhere = markup.muted(f"Unfinished at other settings: {others}. See Runs.") if others else ""
        self._status.object = _status(self._bench) + elsewhere

    def _refuse(self, message: str) -> None:
        self._refused_at = time.monotonic()
        self._notify(message)
        self.sync()

    def _apply(self, name: str, event: Any) -> None:
        if event.new is None:
            self._refuse(f"{event.obj.label} needs a whole number.")
        elif event.new != getattr(self._settings, name):
            self.attempt(partial(setattr, self._settings, name, event.new))

    def _press_train(self) -> None:
        if time.monotonic() - self._refused_at > _SAME_GESTURE_SECONDS:
            self.attempt(self._bench.train)

    def _toggle_pause(self) -> None:
        paused = self._bench.status is not None and self._bench.status.state is State.PAUSED
        (self._bench.resume if paused else self._bench.pause)()


def _status(bench: Workbench) -> str:
    status, entry = bench.status, bench.entry
    if status is None:
        return markup.muted(METHODS[bench.settings.method].summary)
    if status.error:
        return markup.notice(f"Failed: {status.error}")
    if entry is bench.shipped:
        return markup.muted("Press Train to watch this model being learned from scratch.")
    progress = status.record
    steps = f"step {progress.step:,} of {progress.steps:,}" if progress else "the start"
    took = f" in {progress.seconds:.1f} s" if progress and progress.seconds else ""
    text = {
        State.QUEUED: f"Queued: number {status.position} in line.",
        State.RUNNING: f"Training: {steps}{_remaining(progress)}" if progress else "Preparing the snapshots…",
        State.PAUSED: f"Paused at {steps}.",
        State.CANCELLED: f"Cancelled at {steps}." + (_KEPT[bool(progress.history)] if progress else ""),
        State.DONE: _FINISHED[entry.origin].format(took),
    }[status.state]
    if progress and bench.searches:
        text = _SEARCHING.get(status.state, text).format(progress.activity)
    share = progress.step / progress.steps if progress and progress.steps else status.state is State.DONE
    return markup.progress_bar(share) + markup.status(text)


def _remaining(progress: Progress) -> str:
    if (seconds := progress.remaining) is None:
        return ", compiling…"
    return f", {seconds:.0f} s left." if seconds < 120 else f", {seconds / 60:.0f} min left."
