"""`auto`: the search over the other methods, as a method itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.options import check_options
from sympdash.engine.reduction.methods.method import HAMILTONIAN, Method
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.search.candidates import SEARCHED
from sympdash.engine.reduction.search.goal import OPTIONS, Goal
from sympdash.engine.reduction.search.records import search

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run


@dataclass(frozen=True)
class Search(Method):
    find_method: Callable[[str], Method]
    trained = True
    searches = True

    def check(self, options: dict[str, Any], dim: int, size: int, has_system: bool) -> None:
        super().check(options, dim, size, has_system)
        if not Goal(dim, **self.resolve(options, has_system)).candidates:
            raise InputError(
                f"{options['among']} never uses the system's Hamiltonian. Leave out hamiltonian."
            )

    def resolve(self, given: Mapping[str, Any], has_system: bool) -> dict[str, Any]:
        """With a system, both kinds of Hamiltonian are tried unless one is asked for."""
        options = check_options(self.options, given, self.name)
        return options if has_system else options | {"hamiltonian": "learned"}

    def within(self, method: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """Its options for a tolerance that came with the name of another method."""
        if self.find_method(method).name not in SEARCHED:
            raise InputError(
                f"A tolerance is searched for among {', '.join(SEARCHED)}, and not {method}. "
                "Name one of those, or leave out the method."
            )
        for name in options.keys() - {option.name for option in self.options if option.name != "among"}:
            raise InputError(
                f"A search chooses the options of {method} itself. Leave out {name} or tolerance."
            )
        return {**options, "among": method}

    def goal(self, run: Run) -> Goal:
        return Goal(run.dim, **self.resolve(dict(run.options), run.system is not None))

    def largest_runs(self, run: Run, size: int, parameters: int) -> Iterator[Run]:
        """Each candidate at the largest dimension that it can reach."""
        goal, reached = self.goal(run), dict[str, int]()
        for candidate in goal.candidates:
            dims = goal.dims(size, candidate, parameters) or [goal.largest_dim(size, candidate)]
            dim = reached[candidate.method] = reached[candidate.method] if candidate.gain else max(dims)
            yield replace(run, dim=dim).with_method(candidate.method, **candidate.options)

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        return search(data, run, Goal(run.dim, **options), self._fit_candidate)

    def _fit_candidate(self, data: Snapshots, run: Run) -> Iterator[Progress]:
        method = self.find_method(run.method)
        given = check_options(method.options, dict(run.options), run.method)
        method.check(given, run.dim, data.size, data.system is not None)
        yield from method.fit(data, run, check_options(method.options, dict(run.resolved), run.method))


def search_over(find_method: Callable[[str], Method]) -> Search:
    summary = (
        "Tries the other methods, and keeps the most accurate or, within a tolerance, the cheapest to solve."
    )
    return Search("auto", "Automatic search", summary, True, (*OPTIONS, HAMILTONIAN), find_method)
