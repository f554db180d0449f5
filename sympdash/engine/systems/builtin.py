"""The base of the built-in systems, which are known by their name and settings."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar

from sympdash.engine.dynamics.equations import Equations
from sympdash.engine.dynamics.system import System
from sympdash.engine.errors import InputError
from sympdash.engine.help import option_help, parameter, with_section
from sympdash.engine.options import Option, check_options


class BuiltinSystem(System):
    """A system made from declared settings through `System`'s public arguments."""

    name: ClassVar[str]
    options: ClassVar[tuple[Option, ...]]
    __signature__: ClassVar[inspect.Signature]

    def __init_subclass__(cls) -> None:
        settings = [parameter(option, inspect.Parameter.POSITIONAL_OR_KEYWORD) for option in cls.options]
        cls.__signature__ = inspect.Signature(settings)
        cls.__doc__ = with_section(cls, "Args", {option.name: option_help(option) for option in cls.options})

    def __init__(self, *leading: Any, **settings: Any) -> None:
        if len(leading) > len(self.options):
            raise InputError(f"{type(self).__name__} takes at most {len(self.options)} settings.")
        given = {option.name: value for option, value in zip(self.options, leading, strict=False)} | settings
        self.settings = check_options(self.options, given, type(self).__name__)
        super().__init__(label=self.label, **self.declare(**self.settings))

    @abstractmethod
    def declare(self, *settings: Any, **named: Any) -> dict[str, Any]:
        """The arguments of `System`."""

    @cached_property
    def equations(self) -> Equations:
        return Equations.of(self, (type(self), *self.settings.values()))

    def _verify(self) -> None:
        """The tests check these declarations, which saves every user a compilation."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.settings.values())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, BuiltinSystem) and type(self) is type(other) and self.settings == other.settings
        )

    def __hash__(self) -> int:
        return hash((self.name, *self.settings.values()))

    def __repr__(self) -> str:
        changed = (o.name for o in self.options if self.settings[o.name] != o.default)
        return f"{type(self).__name__}({', '.join(f'{name}={self.settings[name]!r}' for name in changed)})"
