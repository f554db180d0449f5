"""Small arrays travel inside a message, large ones beside it, and both arrive whole."""

import numpy as np
import pytest
from bokeh.core.serialization import Deserializer, Serializer

from sympdash.app.compat.wire import for_sending


@pytest.mark.parametrize(("shape", "buffers"), [((0,), 0), ((200,), 0), ((3, 5), 0), ((200, 130), 1)])
def test_an_array_survives_the_journey(shape, buffers):
    values = np.random.default_rng(0).normal(size=shape[::-1]).T
    message = Serializer().serialize([for_sending(values, np.float32)])
    assert len(message.buffers) == buffers
    (arrived,) = Deserializer().deserialize(message)
    np.testing.assert_array_equal(arrived, values.astype(np.float32), strict=True)


def test_bokeh_still_sends_a_small_array_apart():
    assert len(Serializer().serialize([np.zeros(3)]).buffers) == 1
