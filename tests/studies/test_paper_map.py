"""docs/paper.md names real code for every equation and figure."""

import pkgutil
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docs" / "paper.md").read_text(encoding="utf-8")
CODE = re.compile(r"`([a-z_.]+:[\w.]+)`")
TESTS = re.compile(r"`(tests/\S+\.py)::(\w+)`")


def mapped(section):
    """The first cell of each row of that section's table."""
    table = TEXT.split(f"## {section}\n")[1].split("\n## ")[0]
    return [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("| ")]


def test_every_equation_and_figure_has_a_row():
    numbers = []
    for first, last in re.findall(r"\((\d+)\)(?: to \((\d+)\))?", ", ".join(mapped("Equations"))):
        numbers += range(int(first), int(last or first) + 1)
    assert sorted(numbers) == list(range(1, 52))
    assert {f"figure {number}" for number in range(1, 5)} <= set(mapped("Figures"))


def test_the_named_code_exists():
    assert len(CODE.findall(TEXT)) > 30
    for name in CODE.findall(TEXT):
        pkgutil.resolve_name(f"sympdash.{name}")
    for file, name in TESTS.findall(TEXT):
        assert f"def {name}(" in (ROOT / file).read_text(encoding="utf-8")
