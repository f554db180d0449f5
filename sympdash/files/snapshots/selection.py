"""Which of a file's arrays hold the states, the times and the parameters."""

from __future__ import annotations

import itertools
import keyword
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sympdash.engine.arrays import finite_array
from sympdash.engine.dynamics.declarations import MAX_PARAMETERS, RESERVED
from sympdash.engine.errors import InputError
from sympdash.files.snapshots.contents import Contents
from sympdash.files.snapshots.layout import FIRST, Choice, Interview
from sympdash.files.snapshots.names import Role, family, leaf, role

MOST_CHOICES = 12
EVEN_STEPS = Choice("evenly spaced, with this step", {"dt": None})
_NEVER_STATES = (Role.TIMES, Role.STEP, Role.TIME_AXIS, Role.PARAMETER, Role.DERIVED)


def _group(name: str) -> str:
    return name.rpartition("/")[0]


def _named(names: Iterable[str], wanted: Role) -> list[str]:
    return [name for name in names if role(name) is wanted]


def choose_states(contents: Contents, interview: Interview) -> tuple[str, ...]:
    """The name of the array of states, or the names of q and of p."""
    found = (_states_by_name(contents) or _states_by_shape(contents))[:MOST_CHOICES]
    given = "states" in interview.layout or "q" in interview.layout
    if not found and not given:
        raise InputError(f"It holds no array of states. It has: {contents.listing()}.")
    if not given and len(found) == len(found[0]) == 1 and role(lone := found[0][0]) in (Role.Q, Role.P):
        raise InputError(
            f"It has {lone} alone, and a state needs both q and p. If it holds both, name it states."
        )
    choices = [
        Choice(f"{names[0]} holds q and p", {"states": names[0]})
        if len(names) == 1
        else Choice(f"{names[0]} is q and {names[1]} is p", {"q": names[0], "p": names[1]})
        for names in found
    ]
    return tuple(interview.decide("states", "Where are the states?", choices, "states", "q", "p").values())


def _states_by_name(contents: Contents) -> list[tuple[str, ...]]:
    if whole := _named(contents.names, Role.STATES):
        return [(name,) for name in whole]
    q, p = _named(contents.names, Role.Q), _named(contents.names, Role.P)
    if not q:  # Beside a p of its own shape, x is no grid.
        shapes = [contents.arrays[name].shape for name in p if name in contents.arrays]
        q = [name for name, x in contents.arrays.items() if leaf(name).lower() == "x" and x.shape in shapes]
    return [pair for pair in itertools.product(q, p) if _group(pair[0]) == _group(pair[1])]


def _states_by_shape(contents: Contents) -> list[tuple[str, ...]]:
    arrays = {
        name: array
        for name, array in contents.arrays.items()
        if role(name) not in _NEVER_STATES and array.dtype.kind in "fiuc" and array.size > 1
    }
    flawed = [name for name in contents.flaws if role(name) not in _NEVER_STATES]
    tables = {n: a for n, a in arrays.items() if (a.ndim == 3 if contents.arranged else a.squeeze().ndim > 1)}
    if flawed and not tables:
        return [(name,) for name in flawed]
    arrays = dict(itertools.islice((tables or arrays).items(), MOST_CHOICES))
    pairs = [(a, b) for a, b in itertools.permutations(arrays, 2) if arrays[a].shape == arrays[b].shape]
    if with_momentum := [pair for pair in pairs if role(pair[1]) is Role.P]:
        return list(with_momentum)
    halves = {name for name, _ in pairs if arrays[name].squeeze().ndim == 1 or arrays[name].shape[-1] == 1}
    return [*((name,) for name in arrays if name not in halves), *pairs, *((name,) for name in flawed)]


def companions(contents: Contents, chosen: tuple[str, ...]) -> list[str]:
    """The other names, less those that belong to other states, as test/mu does beside train/states."""
    own = _group(chosen[0]) + "/"
    groups = {_group(name) + "/" for name in contents.names if role(name) in (Role.STATES, Role.Q)}
    rivals = tuple(group for group in groups if not own.startswith(group))
    return [name for name in contents.names if name not in chosen and not name.startswith(rivals)]


def choose_times(
    contents: Contents, others: list[str], array: np.ndarray, edge: bool, interview: Interview
) -> Mapping[str, Any]:
    """Either {"times": a name, values or FIRST} or {"dt": step}. `edge`: the first column or row rises."""
    named = [n for n in _named(others, Role.TIMES) if leaf(n) != "T" or contents.take(n).size > 1]
    fitting = [name for name in named if set(contents.take(name).shape) & set(array.shape) - {1}]
    if named := [name for name in fitting if leaf(name) == "times"] or fitting or named:
        choices = [Choice(f"the array {name}", {"times": name}) for name in named]
    elif steps := [name for name in _named(others, Role.STEP) if contents.take(name).size == 1]:
        choices = [Choice(steps[0], {"dt": finite_array(contents.take(steps[0]), steps[0]).item()})]
    else:
        rising = [n for n in others if role(n) is None and _may_be_times(contents.arrays.get(n), array)]
        choices = [Choice(f"the array {name}", {"times": name}) for name in rising[:MOST_CHOICES]]
        choices += [*[Choice("the first column or row", {"times": FIRST})] * edge, EVEN_STEPS]
    return ask_times(choices, interview)


def ask_times(choices: list[Choice], interview: Interview) -> Mapping[str, Any]:
    return interview.decide("times", "What are the times?", choices, "times", "dt")


def rises(values: np.ndarray) -> bool:
    return values.dtype.kind in "fiu" and len(values) > 1 and bool((values[1:] > values[:-1]).all())


def _may_be_times(vector: np.ndarray | None, array: np.ndarray) -> bool:
    return (
        vector is not None
        and vector.squeeze().ndim == 1
        and vector.size in array.shape
        and rises(vector.ravel())
    )


def time_vector(contents: Contents, name: str) -> np.ndarray:
    """The times, which a file may repeat for each trajectory."""
    times = np.atleast_1d(finite_array(contents.take(name), name).squeeze())
    if times.ndim == 1:
        return times
    for rows in (times, times.T) if times.ndim == 2 else ():
        if np.ptp(rows, axis=0).max() <= 1e-9 * np.ptp(rows):
            return rows[0]
    raise InputError(
        f"{name} gives the trajectories different times, and they must share theirs. "
        "Interpolate them to common times."
    )


def parameter_candidates(
    contents: Contents, others: list[str], interview: Interview
) -> dict[str, np.ndarray]:
    """The arrays that are parameters if they have a value for each trajectory."""
    if "parameters" in interview.layout:
        asked = interview.layout["parameters"].items()
        return {n: (contents.take(n) if v is None else np.array(v)).squeeze() for n, v in asked}
    names = [n for n in others if role(n) is Role.PARAMETER or (n in contents.arrays and _has_no_role(n))]
    return {name: a.squeeze() for name in names if (a := contents.take(name)).dtype.kind in "fiuc"}


def _has_no_role(name: str) -> bool:
    return role(name) is None and role(family(name)[0]) not in (Role.Q, Role.P, Role.STATES)


def is_parameter(name: str, interview: Interview) -> bool:
    """Whether the user or the name itself says so, whatever the shape."""
    return "parameters" in interview.layout or role(leaf(name)) is Role.PARAMETER


def choose_parameters(candidates: dict[str, np.ndarray], count: int, interview: Interview) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    # A saved workspace has scalars of all kinds, which would pass for the parameters of one trajectory.
    crowded = sum(values.size == count for values in candidates.values()) > MAX_PARAMETERS
    for path, values in candidates.items():
        name, declared = _python_name(path), is_parameter(path, interview)
        if declared and values.ndim == 2:
            if values.shape.count(count) != 1:
                raise InputError(
                    f"{path} has shape {values.shape}, which does not show a row for each of {count} "
                    "trajectories. Save each parameter as a vector of its own."
                )
            columns = values if values.shape[1] == count else values.T
            parameters |= {f"{name}{number}": column for number, column in enumerate(columns, 1)}
        elif declared and not values.ndim:
            parameters[name] = np.full(count, values)
        elif declared or (
            values.ndim < 2 and values.size == count and not crowded and _may_be_parameter(path, values)
        ):
            parameters[name] = values
    return parameters


def _may_be_parameter(path: str, values: np.ndarray) -> bool:
    """One that varies is kept even with a NaN in it, so that the NaN is reported."""
    return values.size > 1 or (
        leaf(path) not in RESERVED and np.isrealobj(values) and bool(np.isfinite(values))
    )


def _python_name(path: str) -> str:
    """Parameters are passed as keywords, so "wave speed" becomes wave_speed and "lambda" becomes lambda_."""
    name = "mu" if path.casefold() in ("mu", "μ") else re.sub(r"\W+", "_", leaf(path))
    name = f"_{name}" if not name[:1].isidentifier() else name
    return f"{name}_" if keyword.iskeyword(name) or name in RESERVED else name
