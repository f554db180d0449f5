"""The dashboard's template with nothing in it."""

from sympdash.views.notebook import load_extensions
from sympdash.views.shell import template

load_extensions()
template(main=["Empty"]).servable()
