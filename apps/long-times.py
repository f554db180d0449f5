"""Lesson 4, long times, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="long-times").servable()
