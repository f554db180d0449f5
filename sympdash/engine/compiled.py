"""`jax.jit` with a bounded memory. It is for module-level functions, whose code JAX would keep for good.

Each kind of call gets a `jax.jit` of its own, and JAX frees compiled code together with that object. So a plain
`jax.jit` is still right for a function that one object owns.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial, wraps
from typing import Any

import jax
from jax.tree_util import PyTreeDef, register_static

from sympdash.engine.compilation import tune_jax
from sympdash.engine.traces import constants, equations

CAPACITY = 120_000
"""The size of all the code that is kept, in equations of its jaxprs."""
LEAST_SIZE = 200
LASTING = 40
"""Code that is used again after this many others were made has outlived its training, and may fill half the room."""
LARGEST_AT_ONCE = 12
"""So many fit however large they are, or a system with huge constants would flush out its own code at each call."""
BYTES_PER_EQUATION = 10_000
"""Converts constants, which compiled code holds copies of, into a size."""


@register_static
@dataclass(frozen=True)
class _Static:
    value: Hashable


@dataclass(eq=False)
class _Code:
    key: Hashable
    call: Callable[..., Any]
    parts: frozenset[int]
    """The ids of the static values that it was made for."""
    size: int
    made: int
    used: int


# Threads share these without a lock, since `forget` runs wherever the garbage collector does. Each access is one
# atomic operation, and a call that is running holds on to its code.
_kept: dict[Hashable, _Code] = {}
_clock = 0
"""Time, counted in kinds of call that were new."""


def compiled(
    function: Callable[..., Any] | None = None,
    *,
    static: tuple[str, ...] = (),
    options: Mapping[str, Any] | None = None,
) -> Any:
    """Compile like `jax.jit`, with the arguments named in `static` as constants and XLA's `options`."""
    if function is None:
        return partial(compiled, static=static, options=options)
    places = [list(inspect.signature(function).parameters).index(name) for name in static]

    @wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        arguments = list(given)
        for place, name in zip(places, static, strict=True):
            if place < len(arguments):
                arguments[place] = _Static(arguments[place])
            elif name in named:
                named[name] = _Static(named[name])
        leaves, structure = jax.tree_util.tree_flatten((arguments, named))
        key = (function, structure, *[getattr(leaf, "shape", ()) for leaf in leaves])
        code = _kept.get(key) or _keep(key, _specialised(function, structure, options), structure, leaves)
        code.used = _clock
        return code.call(*leaves)

    return call


def forget(identity: int) -> None:
    """Free the code that was compiled for the static value with this `id`."""
    for code in list(_kept.values()):
        if identity in code.parts:
            _kept.pop(code.key, None)


def _specialised(function: Callable[..., Any], structure: PyTreeDef, options: Any) -> Any:
    def plain(value: Any) -> Any:
        return value.value if isinstance(value, _Static) else value

    def of_leaves(*leaves: Any) -> Any:
        arguments, named = structure.unflatten(leaves)
        return function(*map(plain, arguments), **{name: plain(value) for name, value in named.items()})

    of_leaves.__name__ = function.__name__
    return jax.jit(of_leaves, compiler_options=options)


def _keep(key: Hashable, call: Any, structure: PyTreeDef, leaves: list[Any]) -> _Code:
    global _clock
    tune_jax()
    size = min(max(LEAST_SIZE, _size(call.trace(*leaves).jaxpr)), CAPACITY // LARGEST_AT_ONCE)
    _clock += 1
    new = _kept.setdefault(key, _Code(key, call, frozenset(map(id, _parts(structure))), size, _clock, _clock))
    others = [code for code in list(_kept.values()) if code is not new]
    recent = sorted(others, key=lambda code: -code.used)
    # Otherwise a stream of trainings would flush out the solve that a whole class keeps coming back to.
    lasting = _fitting([code for code in recent if code.used - code.made >= LASTING], CAPACITY // 2)
    staying = _fitting(lasting + [code for code in recent if code not in lasting], CAPACITY - size)
    for code in set(recent) - set(staying):
        _kept.pop(code.key, None)
    return new


def _fitting(codes: list[_Code], room: int) -> list[_Code]:
    """Those that fit, in order. One that is too large does not take the smaller ones with it."""
    chosen = []
    for code in codes:
        if code.size <= room:
            chosen.append(code)
            room -= code.size
    return chosen


def _size(jaxpr: Any) -> int:
    held = sum(getattr(constant, "nbytes", 0) for constant in constants(jaxpr))
    return held // BYTES_PER_EQUATION + len(equations(jaxpr))


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, PyTreeDef):
        inside = [value.node_data(), *value.children()]
    elif is_dataclass(value) and not isinstance(value, type):
        inside = [getattr(value, field.name) for field in fields(value)]
    else:
        inside = list(value) if isinstance(value, tuple) else []
    for part in inside:
        yield from _parts(part)
