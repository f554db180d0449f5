"""One package to a page."""
