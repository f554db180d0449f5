"""The shapes in the engine's annotations are those that its arrays really have."""

import ast
import inspect
import sys
import typing
from functools import cache
from pathlib import Path
from types import UnionType

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import AbstractArray, jaxtyped

import sympdash as sd
from sympdash.engine import shapes

ENGINE = str(Path(shapes.__file__).parent)


@cache
def annotations(file):
    """Those of each function and class, by its name and its first line."""
    found = {}
    for node in ast.walk(ast.parse(Path(file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.FunctionDef):
            given = {
                a.arg: a.annotation for a in node.args.posonlyargs + node.args.args + node.args.kwonlyargs
            }
            found[min(part.lineno for part in (node, *node.decorator_list))] = given | {
                "return": node.returns
            }
    return found


@cache
def shaped(text):
    """The array types that an annotation allows, if it is one of ours."""
    try:
        hint = eval(text, vars(shapes))
    except NameError:
        return ()
    options = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)
    if typing.get_origin(hint) is typing.Annotated:
        return typing.get_args(hint.__metadata__[0])
    if any(typing.get_origin(option) is typing.Annotated for option in options):
        return shaped(text.removesuffix(" | None"))
    return tuple(o for o in options if isinstance(o, type) and issubclass(o, AbstractArray))


class Watch:
    def __init__(self):
        self.checked, self.wrong, self._arguments = set(), set(), {}

    def __call__(self, frame, event, result):
        code = frame.f_code
        if not code.co_filename.startswith(ENGINE) or code.co_flags & inspect.CO_GENERATOR:
            return
        if event == "call":
            self._arguments[frame] = dict(frame.f_locals)
        elif event == "return" and code.co_name[0] != "<":
            declared = annotations(code.co_filename).get(code.co_firstlineno, {})
            texts = {name: ast.unparse(node) for name, node in declared.items() if node}
            self._check(code.co_qualname, texts, self._arguments.pop(frame) | {"return": result})
            if type(result).__module__.startswith("sympdash.engine"):
                fields = inspect.get_annotations(type(result))
                texts = {name: getattr(text, "__forward_arg__", text) for name, text in fields.items()}
                self._check(
                    type(result).__name__, texts, {name: getattr(result, name, None) for name in texts}
                )

    def _check(self, owner, texts, values):
        with jaxtyped("context"):
            for name, text in texts.items():
                if isinstance(value := values.get(name), np.ndarray | jax.Array) and (kinds := shaped(text)):
                    self.checked.add((owner, name))
                    if not isinstance(value, kinds):
                        self.wrong.add(f"{owner}: {name} is no {text}, but {value.dtype}{value.shape}")


def use_the_engine():
    """Sizes that no other test has, so that everything is traced here, and that differ along every axis."""
    wave = sd.LinearWave(nodes=19, actuators=(3, 5, 7))
    data = sd.forced_snapshots(wave, amplitude=1, duration=0.1, count=7, t_end=0.06)
    for method in ("pod", "psd-complex", "psd-optimized"):
        sd.reduce(data, method, dim=4).errors(mu=0.5)
    alone = sd.snapshots(wave, count=7, t_end=0.06)
    alone = sd.Snapshots(alone.states, alone.times, alone.parameters)
    small = {"dim": 4, "steps": 2, "depth": 1, "width": 9, "batch_size": 11}
    sd.reduce(alone, **small).solve(mu=0.5).read([1, 2, 3])
    rom = sd.reduce(data, **small, rollout_steps=1)
    rom.errors(mu=0.5)
    for model in (wave, rom):
        sd.adjoint(model, terminal=lambda x, theta: x[3] ** 2, mu=0.5, t_end=0.06)
    pendulum = sd.System.from_lagrangian(
        lambda q, v, g: v @ v / 2 + g * jnp.cos(q).sum(),
        ([1.0, 2.0], [0.0, 0.0]),
        {"g": (1, 2)},
        t_end=1,
        steps=7,
    )
    pendulum.solve(g=1.5)


def test_arrays_have_their_declared_shapes():
    sys.setprofile(watch := Watch())
    try:
        use_the_engine()
    finally:
        sys.setprofile(None)
    assert sorted(watch.wrong) == []
    assert len(watch.checked) > 350
