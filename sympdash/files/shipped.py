"""The trained models that ship in the package. `python -m sympdash.files.shipped` rebuilds them."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from sympdash.engine.reduction.api import reduce
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.systems import build_system
from sympdash.files.model_file import load

FOLDER = Path(__file__).parent / "shipped_models"
SHIPPED = ("wave",)


@cache
def shipped_model(name: str = "wave") -> ReducedModel:
    """Default `sae` at dim 4 and seed 0, on that built-in system."""
    return load(FOLDER / f"{name}.safetensors")


def rebuild() -> None:
    for name in SHIPPED:
        reduce(build_system(name), "sae", dim=4, seed=0).save(FOLDER / f"{name}.safetensors")
        print(f"Rebuilt {FOLDER / name}.safetensors")


if __name__ == "__main__":
    rebuild()
