"""Keeping a model's parameters apart from the keywords of the functions that take them by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from sympdash.engine.dynamics.model import Model
from sympdash.engine.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def given_parameters(parameters: Any, named: Mapping[str, Any]) -> Any:
    """The parameters, which came either as `parameters` or each by name."""
    if named and parameters is not None:
        raise InputError(f"Give {', '.join(named)} inside parameters, or give every parameter by name.")
    return named if parameters is None else parameters


def model_parameters(parameters: Any, named: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(given := given_parameters(parameters, named), Mapping):
        raise InputError('A model\'s parameters go by name, as in mu=0.5 or parameters={"mu": 0.5}.')
    return given


def parameters_by_name(
    *passed_on_to: Callable[..., Any],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Refuse a keyword that is both the function's own and a parameter of the model, its first argument.

    With `parameters=` there is no doubt, and every keyword is the function's.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        declared = [p for f in (function, *passed_on_to) for p in inspect.signature(f).parameters.values()]
        own = {p.name for p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            model = arguments[0] if arguments else keywords.get(declared[0].name)
            if isinstance(model, Model) and not isinstance(keywords.get("parameters"), Mapping):
                for name in sorted(own & keywords.keys() & model.parameters.keys()):
                    raise InputError(
                        f"{name} is both a parameter of this model and a keyword of {function.__name__}. Give the "
                        f'model\'s as parameters={{"{name}": ...}}, or parameters={{}} if they need no value.'
                    )
            return function(*arguments, **keywords)

        *shown, named = (signature := inspect.signature(function)).parameters.values()
        shown += [p for p in declared if p.kind is p.KEYWORD_ONLY and p.name not in signature.parameters]
        checked.__signature__ = signature.replace(parameters=[*shown, named])  # type: ignore[attr-defined]
        return checked

    return decorate
