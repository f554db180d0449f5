"""The options that say how a file is laid out, and the questions that are asked when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sympdash.engine.arrays import finite_array
from sympdash.engine.dynamics.model import check_times
from sympdash.engine.errors import InputError
from sympdash.engine.options import Option

FIRST = "first"
LAYOUT = (
    Option("states", None, "The array that holds whole states.", str),
    Option("q", None, "The array that holds q, where q and p are separate.", str),
    Option("p", None, "The array that holds p.", str),
    Option("order", None, "Within a state: q1 q2 p1 p2, or q1 p1 q2 p2.", str, ("stacked", "interleaved")),
    Option(
        "times", None, f"The array or column of times, or '{FIRST}' for a table's first column or row.", str
    ),
    Option(
        "dt", None, "The time step, for evenly spaced snapshots from time 0.", float, bounds=(1e-300, 1e300)
    ),
    Option("time_axis", None, "The axis along which time runs, from 0.", int),
    Option("trajectory_axis", None, "The axis that runs over the trajectories, from 0.", int),
    Option("one_trajectory", None, "Every axis but time belongs to the state.", bool),
    Option("decimal", None, "The decimal mark of a CSV file.", str, (".", ",")),
    Option(
        "header", None, "Whether a first row of 0, 1, 2, ... in a CSV file only numbers the columns.", bool
    ),
)
_EXCLUSIVE = (("states", "q"), ("times", "dt"), ("trajectory_axis", "one_trajectory"))


def check_layout(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as plain values. `parameters` becomes {name: values, or None to read them}."""
    options, layout = {option.name: option for option in LAYOUT}, {}
    for name, value in given.items():
        if value is None or (name == "one_trajectory" and value is False):
            continue
        if name == "parameters":
            layout[name] = _parameters(value)
        elif name == "times" and not isinstance(value, str):
            layout[name] = check_times(value).tolist()
        elif name in options:
            layout[name] = options[name].check(value)
        else:
            raise InputError(f"Unknown layout option {name!r}. There are: {', '.join(options)}, parameters.")
    if ("q" in layout) != ("p" in layout):
        raise InputError("Give the options q and p together.")
    for one, other in _EXCLUSIVE:
        if one in layout and other in layout:
            raise InputError(f"Give either the option {one} or the option {other}, not both.")
    return layout


def _parameters(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        value = dict.fromkeys(map(str, [value] if isinstance(value, str) else value))
    if not isinstance(value, Mapping):
        raise InputError('parameters must be names in the file, as in ["mu"], or values: {"mu": [0.4, 0.5]}.')
    return {str(n): None if v is None else finite_array(v, str(n)).tolist() for n, v in value.items()}


@dataclass(frozen=True)
class Choice:
    label: str
    options: Mapping[str, Any]
    """The options that make this choice. A value of None is a number that the user has to supply."""

    def is_made(self, layout: Mapping[str, Any]) -> bool:
        return all(name in layout and value in (None, layout[name]) for name, value in self.options.items())


@dataclass(frozen=True)
class Question:
    topic: str
    text: str
    choices: tuple[Choice, ...]
    open: bool

    @property
    def names(self) -> set[str]:
        """The options that answer it."""
        return {name for choice in self.choices for name in choice.options}


@dataclass
class Interview:
    """Collects every question in one pass, by going on with the first choice where there is no answer yet."""

    layout: Mapping[str, Any]
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def decide(self, topic: str, text: str, choices: Sequence[Choice], *names: str) -> Mapping[str, Any]:
        """The user's values for the options `names`, or else those of the first choice."""
        given = {name: self.layout[name] for name in names or [topic] if name in self.layout}
        unsettled = len(choices) > 1 or any(None in choice.options.values() for choice in choices)
        if unsettled and all(question.topic != topic for question in self.questions):
            self.questions.append(Question(topic, text, tuple(choices), open=not given))
        return given or choices[0].options


def _in_python(name: str, value: Any) -> str:
    return f"{name}={'NUMBER' if value is None else repr(value)}"


class AmbiguousLayout(InputError):
    """A file that can be read in more than one way."""

    def __init__(self, file: str, questions: Sequence[Question]) -> None:
        self.file, self.questions = file, tuple(questions)
        super().__init__(self.explain(_in_python, ", "))

    def explain(self, spell: Callable[[str, Any], str], separator: str) -> str:
        """The questions, with each option written by `spell`."""

        def offer(choice: Choice) -> str:
            return f"{separator.join(spell(*option) for option in choice.options.items())} ({choice.label})"

        asked = (f"{q.text} Give {' or '.join(map(offer, q.choices))}." for q in self.questions)
        return "\n".join([f"{self.file} does not say how it is laid out.", *asked])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.questions)
