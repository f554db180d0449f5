"""Structure-preserving model reduction."""

from typing import Any


def dashboard(subject: Any = None, page: str | None = None) -> Any:
    """The whole app as a Panel object, to serve or to show in a notebook.

    With a `System` or a `ReducedModel` it opens on the workbench, with that system or model chosen.
    `page` names another page to open on.
    """
    from sympdash.views.shell import Shell

    return Shell(subject, page)
