"""Runs the tutorial's code."""

import ast
import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
_BLOCK = re.compile(r"```python\n(.*?)```\n(?:\n!\[[^]]*\]\((.*?)\))?", re.DOTALL)


def follow_tutorial():
    """The variables that it leaves, and the plot that ends each block, by the picture that follows it."""
    variables, plots = {}, {}
    for code, picture in _BLOCK.findall(PAGE.read_text(encoding="utf-8")):
        block = ast.parse(code)
        last = block.body.pop() if picture else None
        exec(compile(block, PAGE.name, "exec"), variables)
        if picture:
            plots[(PAGE.parent / picture).resolve()] = eval(ast.unparse(last), variables)
    return variables, plots
