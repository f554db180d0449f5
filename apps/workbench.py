"""The workbench, for `panel serve apps/*.py`."""

import sympdash as sd

sd.dashboard(page="workbench").servable()
