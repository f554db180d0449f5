"""The Inverse and control page, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="inverse").servable()
