"""The tables of docs/studies.md, from the results that ship in the package. Nothing is trained."""

from __future__ import annotations

from sympdash.studies.presets import PRESETS
from sympdash.studies.results import Results
from sympdash.studies.shipped import shipped_results
from sympdash.studies.sweep import Point, point_text
from tests.support.markdown import print_table


def _shipped(preset: str) -> Results:
    return Results(PRESETS[preset].sweep(), shipped_results())


def _text(value: float | None) -> str:
    return f"{value:#.2g}".rstrip(".")


def figure_4() -> None:
    """The rivals' reduction errors over that of `sae`, and then both errors of all three methods."""
    results = _shipped("figure-4")
    tests = results.sweep.tests
    header = ["2n", *map(point_text, tests)]

    def errors(measure: str, dim: int, point: Point) -> list[float]:
        return [
            getattr(results.by_dim(label)[dim][0].errors[point], measure) for label in results.sweep.curves
        ]

    def ratios(dim: int, point: Point) -> str:
        *rivals, sae = errors("reduction", dim, point)
        return " / ".join(f"{rival / sae:.{int(rival < 20 * sae)}f}" for rival in rivals)

    print_table(header, ([dim, *(ratios(dim, point) for point in tests)] for dim in (4, 8, 30)))
    for measure in ("reduction", "projection"):
        cells = {
            dim: [map(_text, errors(measure, dim, point)) for point in tests] for dim in results.sweep.dims
        }
        print_table(header, ([dim, *map(" / ".join, row)] for dim, row in cells.items()))


def ablation() -> None:
    rows = (
        [
            line.label,
            f"{line.results[0].weights:,}",
            *(_text(line.figures[m]) for m in ("projection", "reduction")),
        ]
        for line in _shipped("ablation").summary
    )
    print_table(["step", "weights", "projection error", "reduction error"], rows)
