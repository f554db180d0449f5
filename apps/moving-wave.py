"""Lesson 2, the moving wave, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="moving-wave").servable()
