"""The options that say how a file is laid out, and the questions that are asked when they are needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sympdash.engine.arrays import finite_array
from sympdash.engine.errors import InputError
from sympdash.engine.integrators.time_grid import check_times
from sympdash.engine.options import Option, is_whole

FIRST, MOST_CHOICES = "first", 8
LAYOUT = (
    Option("states", None, "The array or the columns that hold whole states.", str),
    Option("q", None, "The arrays or columns that hold q, as u, or x,y,z, or u*, or 2..5.", str),
    Option("p", None, "Those that hold p, in the same order.", str),
    Option("order", None, "How q and p lie in a state.", str, ("stacked", "interleaved", "by_node")),
    Option("times", None, f"The array or column of times, or '{FIRST}' for the first column or row.", str),
    Option("dt", None, "The step of evenly spaced times from 0.", float, bounds=(1e-300, 1e300)),
    Option("time_axis", None, "The axis along which time runs, from 0.", int),
    Option("trajectory_axis", None, "The axis or axes that run over the trajectories, from 0.", tuple),
    Option("one_trajectory", None, "Every axis but time belongs to the state.", bool),
    Option("decimal", None, "The decimal mark of a CSV file.", str, (".", ",")),
    Option("header", None, "Whether a CSV file's first row of numbers only labels the columns.", bool),
)
OPTIONS = {option.name: option for option in LAYOUT}


def check_layout(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as plain values. `parameters` becomes {name: values, or None to read them}."""
    layout = {name: _checked(name, value) for name, value in given.items() if value is not None}
    if not layout.get("one_trajectory", True):
        del layout["one_trajectory"]
    if ("q" in layout) != ("p" in layout):
        raise InputError("Give the options q and p together.")
    for one, other in (("states", "q"), ("times", "dt"), ("trajectory_axis", "one_trajectory")):
        if one in layout and other in layout:
            raise InputError(f"Give either the option {one} or the option {other}, not both.")
    return layout


def _checked(name: str, value: Any) -> Any:
    if name == "parameters" and isinstance(value, str | list | tuple):
        return dict.fromkeys(map(str, [value] if isinstance(value, str) else value))
    if name == "parameters" and isinstance(value, Mapping):
        return {str(n): None if v is None else finite_array(v, str(n)).tolist() for n, v in value.items()}
    if name == "parameters":
        raise InputError('parameters must be names in the file, as in ["mu"], or values: {"mu": [0.4, 0.5]}.')
    if name not in OPTIONS:
        raise InputError(f"Unknown layout option {name!r}. There are: {', '.join(OPTIONS)}, parameters.")
    if name == "trajectory_axis" and is_whole(value):
        return int(value)
    if name == "times" and not isinstance(value, str):
        return check_times(value).tolist()
    return OPTIONS[name].check(value)


@dataclass(frozen=True)
class Choice:
    label: str
    options: Mapping[str, Any]
    """The options that make this choice. A value of None is one that the user has to supply."""

    def is_made(self, answers: Mapping[str, Any]) -> bool:
        return all(name in answers and value in (None, answers[name]) for name, value in self.options.items())


@dataclass(frozen=True)
class Question:
    topic: str
    text: str
    choices: Sequence[Choice]
    open: bool


@dataclass
class Layout:
    """The user's answers, and the questions and notes that one pass over a file raises."""

    answers: Mapping[str, Any]
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def decide(self, text: str, choices: Sequence[Choice], *names: str, settled: bool = False) -> Any:
        """The user's values for the options `names`, or else the first choice's, which give a preview."""
        given = {name: self.answers[name] for name in names if name in self.answers}
        if len(choices) > 1 or None in choices[0].options.values():
            self.questions.append(Question(names[0], text, choices, open=not (given or settled)))
        return given or choices[0].options


class WrongLayout(InputError):
    """The numbers may be sound, and another answer may read them."""


def _in_python(name: str, value: Any) -> str:
    return f"{name}={list(value) if name == 'parameters' else value!r}"


class AmbiguousLayout(InputError):
    """A file that can be read in more than one way.

    Attributes:
        file: its name.
        questions: each with its `text` and its `choices`, whose `options` are for `read_snapshots`.
    """

    def __init__(self, file: str, questions: Sequence[Question]) -> None:
        self.file, self.questions = file, tuple(questions)
        super().__init__(self.explain(_in_python, ", ", "{}={}".format))

    def explain(self, spell: Callable[..., str], separator: str, blank: Callable[..., str]) -> str:
        """The questions, with each option written by `spell`, or by `blank` if the user supplies its value."""

        def offer(choice: Choice) -> str:
            kind = "NUMBER" if "dt" in choice.options else "NAMES"
            options = (blank(n, kind) if v is None else spell(n, v) for n, v in choice.options.items())
            return f"{separator.join(options)} ({choice.label})"

        asked = (f"{q.text} Give {' or '.join(map(offer, q.choices))}." for q in self.questions)
        return "\n".join([f"{self.file} does not say how it is laid out.", *asked])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.questions)
