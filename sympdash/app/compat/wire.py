"""Arrays on their way to the browser. Bokeh 3.9 and 3.10 send each apart from its message, however small."""

from __future__ import annotations

from typing import Any

import numpy as np
from bokeh.core.serialization import Serializable, Serializer
from numpy.typing import ArrayLike, DTypeLike

_MOST_INLINE_BYTES = 8192


class _Inline(np.ndarray, Serializable):
    def to_serializable(self, serializer: Serializer) -> Any:
        return Serializer(deferred=False).encode(np.asarray(self))


def for_sending(values: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """The values as a cell of a Bokeh source. A small array travels inside the message's text.

    Any other follows in two WebSocket frames of its own, which a browser takes between two paints.
    """
    array = np.ascontiguousarray(values, dtype)
    return array.view(_Inline) if array.nbytes <= _MOST_INLINE_BYTES else array
