"""What every page of the dashboard provides to the shell."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import param

from sympdash.app.components.links import LinkState
from sympdash.engine.dynamics.system import System


@dataclass(frozen=True)
class Context:
    """What the shell provides to a page."""

    subject: Any = None
    """The System or ReducedModel passed to `sd.dashboard`, if any."""

    notify: Callable[[str], None] = print
    """Show a short message, as text, in a corner of the window."""

    link: LinkState = field(default_factory=lambda: LinkState(""))
    """The page's part of the address. The shell puts it above the page's content."""

    @property
    def system(self) -> System | None:
        """The subject's full model."""
        return None if self.subject is None else self.subject.system


class PageView(param.Parameterized):
    """A page, built when it is first opened and kept until its session ends."""

    def __init__(self, context: Context, **params: Any) -> None:
        super().__init__(**params)
        self.context = context

    def main(self) -> list[Any]:
        """The page's content, top to bottom. Called once."""
        raise NotImplementedError

    def sidebar(self) -> list[Any]:
        """Controls for the drawer, which a phone hides. Called once; with none there is no drawer."""
        return []

    def tick(self) -> None:
        """Apply what background threads have published. Called at 4 Hz while the page is shown."""

    def close(self) -> None:
        """Let go of jobs and threads: the session has ended."""
