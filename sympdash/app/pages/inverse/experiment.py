"""What the two halves of the page share: a heading, the job's standing, and a player over iterations."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from sympdash.app.compat.repaint import one_repaint
from sympdash.app.components import markup
from sympdash.app.components.player import Player
from sympdash.app.components.plot import Plot
from sympdash.app.jobs.queue import State
from sympdash.app.state.inverse.experiment import Experiment

small_plot = partial(Plot, height="max(13rem, min(29vh, 55vw))", margin=(0, 10, 0, 0))


def one_line(columns: np.ndarray) -> np.ndarray:
    """The columns of (..., points, curves) end to end, with a gap after each."""
    gap = np.full((*columns.shape[:-2], 1, columns.shape[-1]), np.nan)
    return np.concatenate([columns, gap], axis=-2).mT.reshape(*columns.shape[:-2], -1)


class ExperimentView:
    """A subclass builds `body` and `controls`, and then calls `follow`."""

    body: list[Any]
    controls: list[Any]

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.heading = markup.prose(css="h2, p { margin: 0; }", margin=(4, 10, 0, 10))
        self.table = markup.prose(margin=(0, 10))
        self.player = Player(seconds=7, counter="iteration")

    def follow(self, *also: str) -> None:
        """Keep the view up to date. `also` names the settings that change it at once, with no new record."""
        self.experiment.param.watch(self._update, ["record", "status", "problem", *also])
        self._update()

    def arrange(self) -> None:
        """Show only the controls that apply."""
        raise NotImplementedError

    def summary(self) -> tuple[str, str]:
        """The title and the sentence under it, as markup."""
        raise NotImplementedError

    def draw(self, record: Any) -> None:
        raise NotImplementedError

    def _update(self, *events: Any) -> None:
        experiment, status = self.experiment, self.experiment.status
        title, sentence = self.summary()
        if experiment.problem:
            line = markup.notice(experiment.problem)
        elif status is not None and status.state is State.QUEUED:
            line = markup.status(f"Queued: number {status.position} in line.")
        elif status is None or not status.finished:
            line = markup.status("Solving…")
        else:
            line = f"<p>{sentence}</p>"
        with one_repaint():
            self.arrange()
            self.heading.object = f"<h2>{title}</h2>{line}"
            if experiment.record is not None and {event.name for event in events} != {"status"}:
                self.draw(experiment.record)
