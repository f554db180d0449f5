"""Lesson 3, fit against prediction, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="prediction").servable()
