"""Builds the manual as a site, from the repository's root: `sphinx-build -W -c docs . site`."""

import re
import shutil
from pathlib import Path

project = html_title = "sympdash"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True


def add_contents(app, name, source):
    """The README's table of pages is the site's navigation."""
    if name == root_doc:
        pages = re.findall(r"^\| \[(.+?)\]\((.+?)\.(?:md|rst)\)", source[0], re.MULTILINE)
        source[0] += "\n```{toctree}\n:hidden:\n" + "".join(f"{t} <{page}>\n" for t, page in pages) + "```\n"


def add_index(app, error):
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
