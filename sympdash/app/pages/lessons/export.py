"""A lesson as one HTML file that needs no server and no network."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import cast
from urllib.parse import urlencode

from bokeh.document import Document
from bokeh.resources import INLINE
from panel.io.save import save

from sympdash.app.compat.stylesheets import inline_stylesheets
from sympdash.app.components import layout, markup
from sympdash.app.components.links import LinkState
from sympdash.app.components.projector import Projector
from sympdash.app.pages.lessons.page import LessonPage
from sympdash.app.pages.page import Context
from sympdash.app.pages.registry import PAGES
from sympdash.engine.errors import InputError

LESSONS = {slug: entry for slug, entry in PAGES.items() if entry.view.startswith(f"{__package__}.")}

# Panel's own template links icons on a CDN, and panel-material-ui's would fetch its script from one.
_TEMPLATE = """<!DOCTYPE html>
<html lang="en"><head>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title | e }}</title><link rel="icon" href="data:,">
<style>body { margin: 0; padding: 6px; color: #1c2228; font-family: system-ui, sans-serif; }</style>
{{ bokeh_css | safe }}{{ bokeh_js | safe }}
</head><body>
{% for root in roots %}<div id="{{ root.elementid }}" data-root-id="{{ root.id }}"></div>{% endfor %}
{{ plot_script | safe }}
</body></html>
"""


def lesson_html(slug: str, settings: Mapping[str, str] | None = None, projector: bool = False) -> str:
    """The lesson, opening on its question. `settings` are names and texts as in its link."""
    if slug not in LESSONS:
        raise InputError(f"Unknown lesson {slug!r}. Choose from {', '.join(LESSONS)}.")
    settings = dict(settings or {})
    link = LinkState(urlencode({"revealed": "false"} | settings))
    page = cast(LessonPage, LESSONS[slug].build(Context(link=link)))
    for name, text in settings.items():
        if name not in link.keys:
            raise InputError(f"The lesson {slug} has no setting {name!r}. It has: {', '.join(link.keys)}.")
        if name in link.refused:
            raise InputError(f"Cannot set {name} to {text!r}. {link.refused[name]}")
    lesson = page.lesson
    lesson.result  # noqa: B018 (raises if the settings have no result)
    values = ", ".join(
        f"{lesson.param[name].label}: {_plain(getattr(lesson, name))}" for name in lesson.settings()
    )
    footer = layout.row(
        markup.prose(markup.muted(f"Computed by sympdash. {values}.")), Projector(value=projector)
    )
    file, document = io.StringIO(), Document()
    document.add_root(layout.column(*page.main(), footer).get_root(document))
    inline_stylesheets(document.models)
    save(document, file, title=lesson.title, resources=INLINE, template=_TEMPLATE)
    return file.getvalue()


def _plain(value: float | bool) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else f"{value:g}"
