"""Link values against Param's own declarations."""

import param
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sympdash.app.components.links import LinkState
from sympdash.app.state.links import MAX_VALUE_LENGTH, from_text, set_from_text, to_text


class Settings(param.Parameterized):
    speed = param.Number(0.5, bounds=(0, 1))
    rate = param.Number(None, allow_None=True)
    dim = param.Integer(4, bounds=(2, 80))
    on = param.Boolean(False)
    label = param.String("")
    method = param.Selector(objects=["pod", "psd"])
    dims = param.ListSelector([2], objects=[2, 4, 8])
    sensors = param.List([1], item_type=int)
    window = param.Range((0.0, 1.0), bounds=(0, 1))


NAMES = [name for name in Settings.param if name != "name"]


@given(
    st.fixed_dictionaries(
        {
            "speed": st.floats(0, 1),
            "rate": st.none() | st.floats(allow_nan=False, allow_infinity=False),
            "dim": st.integers(2, 80),
            "on": st.booleans(),
            "label": st.text(max_size=30),
            "method": st.sampled_from(["pod", "psd"]),
            "dims": st.lists(st.sampled_from([2, 4, 8])),
            "sensors": st.lists(st.integers(-5, 500)),
            "window": st.tuples(st.floats(0, 0.5), st.floats(0.5, 1)),
        }
    )
)
def test_every_value_survives_a_link(values):
    restored = Settings()
    for name, value in values.items():
        set_from_text(restored, name, to_text(value))
    assert {name: getattr(restored, name) for name in values} == values


@pytest.mark.parametrize(
    "bad",
    [
        "speed=2",
        "speed=nan",
        "rate=inf",
        "dim=4.5",
        "dim=1%2B1",
        "dim=",
        "on=maybe",
        "method=sae",
        "dims=2,3",
        "sensors=1,x",
        "window=0.5",
        "window=0,2",
        "label=" + "x" * (MAX_VALUE_LENGTH + 1),
    ],
    ids=lambda query: query[:16],
)
def test_a_bad_value_costs_only_itself(bad):
    name = bad.partition("=")[0]
    good = {"speed": 0.25, "dim": 10, "method": "psd", "on": True}
    good.pop(name, None)
    settings, link = Settings(), LinkState("&".join([bad, *(f"{k}={to_text(v)}" for k, v in good.items())]))
    link.keep(settings, NAMES)
    assert getattr(settings, name) == getattr(Settings(), name)
    assert {key: getattr(settings, key) for key in good} == good
    (message,) = link.problems
    assert f"Ignored {name}=" in message
    assert len(message) < 400


def test_a_value_that_a_watcher_refuses_is_put_back():
    def refuse_odd(event):
        if event.new % 2:
            raise ValueError("dim must be even.")

    settings, link = Settings(), LinkState("dim=7&speed=1")
    settings.param.watch(refuse_odd, "dim")
    link.keep(settings, NAMES)
    assert (settings.dim, settings.speed) == (4, 1)
    assert link.problems == ["Ignored dim=7 in the link. dim must be even."]


def test_a_link_sets_only_the_listed_parameters():
    settings = Settings()
    LinkState("speed=1&dim=10&name=x").keep(settings, ["speed"])
    assert (settings.speed, settings.dim) == (1, 4)


@pytest.mark.parametrize("text", ["1", "1.0", "1e0"])
def test_a_number_among_choices_may_be_spelled_in_any_way(text):
    assert from_text(param.Selector(objects=[0.1, 1.0]), text) == 1.0
