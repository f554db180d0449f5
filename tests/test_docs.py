"""The manual's links lead somewhere, its reference is whole, and its tutorial is true."""

import re
from pathlib import Path

import numpy as np
import pytest

import sympdash as sd
from tests.support.tutorial import follow_tutorial

ROOT = Path(__file__).parent.parent


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_reference_has_every_public_function_and_class():
    listed = re.findall(
        r"auto(?:function|class):: (\w+)", (ROOT / "docs" / "reference.rst").read_text("utf-8")
    )
    assert sorted(listed) == sorted(name for name in sd.__all__ if callable(getattr(sd, name)))


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, plots = follow_tutorial()
    assert [path.exists() for path in plots] == [True] * 3
    assert found["errors"].reduction < 0.02 < 0.5 < found["psd"].errors(against=found["test"]).reduction
    assert found["errors"].motion_differs
    assert (found["far"].outside_range, found["rom"].errors(v=0.8).motion > 0.5) == (("v",), True)
    np.testing.assert_allclose(found["middle"], found["system"].solve(v=0.45).read([100]), atol=0.1)
