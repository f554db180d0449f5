"""The Study page, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="study").servable()
