"""Everything that the workbench draws at one moment, with the settings that produced it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympdash.app.state.workbench.testbed import Case, Testbed
from sympdash.app.state.workbench.thinning import ThinnedSolution
from sympdash.engine.errors import Diverged, InputError
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.run import Run


@dataclass(frozen=True)
class ComparedRun:
    """A run in the comparison. Until it has a model, `note` says why not."""

    run: Run
    model: ReducedModel | None = None
    note: str = ""
    predicts: bool = True
    """False for a basis whose dynamics would have to be learned first."""


@dataclass(frozen=True, eq=False)
class Scene:
    """The baselines come first among `compared`. `results` lacks those that are not solved yet."""

    testbed: Testbed
    case: Case
    compared: tuple[ComparedRun, ...]
    chosen: Run
    truth: ThinnedSolution | None = None
    results: Mapping[Run, ThinnedSolution | str] = field(default_factory=dict)
    """A solution, or why there is none."""
    message: str = ""

    def solution(self, run: Run) -> ThinnedSolution | None:
        result = self.results.get(run)
        return result if isinstance(result, ThinnedSolution) else None

    @property
    def dim(self) -> int:
        """The chosen run's or, if that has none, that of the baselines or of its model."""
        first = self.compared[0]
        return self.chosen.dim or (first.model or first.run).dim

    @property
    def has_dynamics(self) -> bool:
        return METHODS[self.chosen.method].has_dynamics

    @property
    def model(self) -> ReducedModel | None:
        """The chosen run's model, or failing that a baseline's."""
        models = {c.run: c.model for c in self.compared if c.model is not None}
        return models.get(self.chosen) or next(reversed(models.values()), None)

    @property
    def outside_range(self) -> dict[str, tuple[float, float]]:
        """The training range of each parameter whose value lies outside it."""
        ranges, values = self.model.parameters if self.model else {}, self.testbed.parameters(self.case)
        return {n: ends for n, ends in ranges.items() if n in values and not ends[0] <= values[n] <= ends[1]}

    @property
    def data_end(self) -> float | None:
        """The last time of the training data, if the solution goes on beyond it."""
        beyond = self.model is not None and self.testbed.times(self.case)[-1] > self.model.horizon
        return self.model.horizon if self.model and beyond else None


def solve_scene(testbed: Testbed, case: Case, compared: tuple[ComparedRun, ...], chosen: Run) -> Scene:
    try:
        truth = testbed.truth(case)
    except (InputError, Diverged) as error:
        return Scene(testbed, case, compared, chosen, message=f"The full model has no solution here. {error}")
    shown = None if truth is None else testbed.thinned_truth(truth, case)
    results = {c.run: testbed.thinned(c.model, case, c.predicts) for c in compared if c.model is not None}
    return Scene(testbed, case, compared, chosen, shown, results)
