"""Lesson 1, why POD fails, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="torus").servable()
