"""The dashboard's template with nothing in it."""

from sympdash.app.notebook.loading import load_extensions
from sympdash.app.shell.shell import template

load_extensions()
template(main=["Empty"]).servable()
