"""Labels for a logarithmic axis. Bokeh's own are often only two, and linear within two decades."""

from __future__ import annotations

from typing import Any

from bokeh.models import CustomJSTicker, CustomJSTickFormatter

# The sparsest round values of which at least four are in view, also after a zoom.
_TICKS = """
const low = Math.min(cb_data.start, cb_data.end), high = Math.max(cb_data.start, cb_data.end)
if (!(low > 0 && high < Infinity)) return []
const first = Math.floor(Math.log10(low)), last = Math.ceil(Math.log10(high))
const powers = Array.from({length: last - first + 1}, (_, index) => first + index)
const ticks = (digits, every = 1) => powers.filter((power) => power % every === 0)
  .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)))
  .filter((tick) => low <= tick && tick <= high)
const choices = [
  ...[100, 50, 30, 20, 10, 5, 3, 2, 1].map((every) => ticks([1], every)),
  ...[[1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]].map((digits) => ticks(digits)),
]
const precision = 2 - Math.floor(Math.log10(1 - low / high) || 0)
const narrow = [1, 3, 5, 7].map((eighth) => low + eighth / 8 * (high - low))
return choices.find((choice) => choice.length >= 4)
  ?? narrow.map((tick) => Number(tick.toPrecision(Math.min(precision, 16))))
"""
_LABEL = """
if (ticks.every((value) => value >= 1e-4 && value < 1e5)) return String(tick)
const [digits, power] = tick.toExponential().split("e")
const raised = [...String(Number(power))].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("")
return `${digits === "1" ? "" : `${digits}×`}10${raised}`
"""


def label_log_axis(axis: Any, grid: Any) -> None:
    axis.ticker = grid.ticker = CustomJSTicker(major_code=_TICKS)
    axis.formatter = CustomJSTickFormatter(code=_LABEL)
