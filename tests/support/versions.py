"""Which of the allowed libraries are installed."""

import panel as pn

PANEL_1_9 = pn.__version__.startswith("1.9.")
