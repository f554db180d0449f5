"""`help(sd.X)` is enough to use X, and its examples are true."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd

PUBLIC = {name: getattr(sd, name) for name in sd.__all__ if callable(getattr(sd, name))} | {
    "solve": sd.System.solve,
    "from_lagrangian": sd.System.from_lagrangian,
    "errors": sd.ReducedModel.errors,
}
MAIN = ["System", "solve", "snapshots", "Snapshots", "read_snapshots", "reduce", "training", "ReducedModel"]
MAIN += ["load", "sweep", "adjoint", "calibrate", "optimal_control", "legendre", "manifold_adam"]


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"InputError", "PoorStart"}))
def test_help_names_every_argument_and_the_result(name):
    text, signature = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name])
    arguments = [argument for argument in signature.parameters if argument != "self" and argument[0] != "_"]
    assert [
        a for a in arguments if not re.search(rf"`{a}`|^ +(\*\*|\w+, )*{a}[:,]", text, re.MULTILINE)
    ] == []
    if inspect.isfunction(PUBLIC[name]) and signature.return_annotation != "None":
        assert "Returns:" in text


@pytest.mark.parametrize("name", sorted({*MAIN, *(n for n in PUBLIC if ">>>" in PUBLIC[n].__doc__)}))
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"sd": sd, "np": np, "jnp": jnp}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("kind", sd.SYSTEMS.values())
def test_a_built_in_system_takes_what_its_signature_shows(kind):
    defaults = {name: p.default for name, p in inspect.signature(kind).parameters.items()}
    assert kind(*defaults.values()) == kind(**defaults) == kind()
    assert defaults == kind().settings


def test_reduce_shows_the_options_of_every_method():
    declared = {option.name for method in sd.METHODS.values() for option in method.options}
    assert declared <= set(inspect.signature(sd.reduce).parameters)
    assert re.search(r"width: [^:]*By default 64 in sae,", " ".join(sd.reduce.__doc__.split()))


def test_an_equation_number_names_its_paper():
    for file in Path(sd.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Constant) and re.search(r"(^|\s)\(\d\d?\)(?! @)", str(node.value)):
                assert "Brantner and Kraus" in " ".join(node.value.split()), f"{file.name}:{node.lineno}"
