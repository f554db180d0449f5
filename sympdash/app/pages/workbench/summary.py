"""The headline and the error figures above the animation. They double as the legend of every plot."""

from __future__ import annotations

import math

from sympdash.app.components import theme
from sympdash.app.components.markup import as_text, muted, notice
from sympdash.app.pages.workbench.wording import FULL, run_name
from sympdash.app.state.workbench.bench import Workbench
from sympdash.app.state.workbench.scene import ComparedRun, Scene
from sympdash.app.state.workbench.thinning import ThinnedSolution
from sympdash.engine.reduction.measures import Errors
from sympdash.engine.reduction.methods import METHODS
from sympdash.engine.reduction.run import Run
from sympdash.notation import number
from sympdash.studies.results import MOTION_NOTE
from sympdash.symbols import symbol

_WORTH_SAYING = 2
CSS = """
h1 { font-size: 1.35rem; margin: 0; }
.caption { color: var(--muted); margin: 0 0 0.4em; min-height: 1.45em; }
.flag { background: #c9850033; color: var(--panel-on-background-color); border-radius: 4px;
    padding: 0.05em 0.5em; }
.cards { display: flex; flex-wrap: wrap; gap: 8px; }
.card { flex: 1 1 12em; min-height: 5.5em; box-sizing: border-box; padding: 0.3em 0.7em; border-radius: 6px;
    border-left: 5px solid var(--color); background: color-mix(in srgb, var(--color) 11%, transparent); }
.card.full { flex: 0.15 1 8.5em; }
.card p { margin: 0; line-height: 1.3; }
.figure { font-size: 1.7em; font-weight: 700; font-variant-numeric: tabular-nums; margin-right: 0.15em; }
.details { color: var(--muted); font-size: 0.8em; }
.details span, .motion { white-space: nowrap; }
.behind { animation: fade 0.2s 0.4s forwards; }
@media (max-width: 599px) {
    .card, .card.full { flex: 1 1 9em; }
    .card:not(.full) .details { display: none; }
}
@keyframes fade { to { opacity: 0.4; } }
"""


def summary(bench: Workbench, behind: bool) -> str:
    scene = bench.scene
    cards = [_full_card(scene)] if scene.testbed.source is not None else []
    cards += [_card(scene, compared) for compared in scene.compared]
    return (
        f'<div class="{"behind" if behind else ""}"><h1>{as_text(_headline(scene))}</h1>'
        f'<p class="caption">{as_text(_caption(bench))} {" ".join(_flags(scene))}</p>'
        f"{notice(scene.message) if scene.message else ''}"
        f'<div class="cards">{"".join(cards)}</div></div>'
    )


def _errors(scene: Scene, run: Run) -> Errors | None:
    solution = scene.solution(run)
    return solution.errors if solution else None


def _headline(scene: Scene) -> str:
    sizes = f"{scene.testbed.label}: {2 * scene.testbed.size:,} dimensions"
    if not scene.has_dynamics:  # Beside PSD it would be no comparison at equal size.
        return f"{sizes} by regression, with no dynamics" + f"; POD and PSD keep {scene.dim}" * bool(
            scene.dim
        )
    sizes += f" reduced to {scene.dim}"
    psd = next((c.run for c in scene.compared if c.run.method == "psd"), scene.chosen)
    ours, theirs = _errors(scene, scene.chosen), _errors(scene, psd)
    if ours and theirs:
        # Where the reduction error flatters the model, it is no ground for a claim.
        noun, measure = ("a motion error", "motion") if ours.motion_differs else ("an error", "reduction")
        low, high = getattr(ours, measure), getattr(theirs, measure)
        if low and high and math.isfinite(high) and high >= _WORTH_SAYING * low:
            return f"{sizes}, with {noun} {high / low:,.0f} times below PSD's"
    return sizes


def _caption(bench: Workbench) -> str:
    testbed, case = bench.scene.testbed, bench.scene.case
    values = [f"{symbol(name)} = {value:.6g}" for name, value in testbed.parameters(case).items()]
    sentences = [testbed.measurement(case).description] if testbed.upload else []
    sentences += [f"At {', '.join(values)}."] if values else []
    found = (_errors(bench.scene, compared.run) for compared in bench.scene.compared)
    if any(errors and errors.motion_differs for errors in found):
        sentences.append(MOTION_NOTE)
    if bench.entry is bench.shipped:
        sentences.append("The shipped model, trained in advance and solved live.")
    elif bench.entry and bench.entry.label:
        sentences.append(f"Run: {bench.entry.label}")
    return " ".join(sentences)


def _flags(scene: Scene) -> list[str]:
    texts = [
        f"{symbol(name)} is outside the training range, "
        + (f"{low:.3g} to {high:.3g}" if low < high else f"which is {low:.3g} alone")
        for name, (low, high) in scene.outside_range.items()
    ]
    if scene.data_end is not None and not scene.testbed.upload:  # Its caption says so.
        texts.append(f"Times after {scene.data_end:.4g} are beyond the data")
    return [f'<span class="flag">{as_text(text)}</span>' for text in texts]


def _frame(method: str, name: str, body: str) -> str:
    return (
        f'<div class="card {method}" role="group" aria-label="{as_text(name)}" style="--color:{theme.color(method)}">'
        f"<p><b>{as_text(name)}</b></p>{body}</div>"
    )


def _full_card(scene: Scene) -> str:
    name = "Your data" if scene.testbed.upload else FULL
    state = "dimensions: the truth" if scene.truth or scene.message else "dimensions: solving…"
    body = f'<p><span class="figure">{2 * scene.testbed.size:,}</span></p><p class="details">{state}</p>'
    return _frame("full", name, body)


def _card(scene: Scene, compared: ComparedRun) -> str:
    result = scene.results.get(compared.run) or compared.note or ("" if scene.message else "Solving…")
    body = _figures(result) if isinstance(result, ThinnedSolution) else muted(result)
    found = compared.model and compared.model.accuracy and compared.model.origin.run
    name = f"Search: {METHODS[found.method].label}" if found else run_name(compared.run)
    return _frame(compared.run.method, name, body)


def _figures(solution: ThinnedSolution) -> str:
    errors = solution.errors
    if errors is None:
        return muted("Solved, with no data to compare it with.")
    details: dict[str, float | None]
    if errors.reduction is None:
        figure, noun = errors.projection, "projection error; drawn as a reconstruction"
        details = {"q": errors.projection_q, "p": errors.projection_p}
    else:
        figure = errors.reduction
        noun = "reduction error" if errors.diverged_at is None else f"at step {errors.diverged_at:,}"
        details = {"q": errors.reduction_q, "p": errors.reduction_p} if errors.diverged_at is None else {}
        details |= {"projection": errors.projection, "energy drift": errors.energy_drift}
    details["symplectic defect"] = errors.symplectic_defect
    listed = (f"<span>{name} {number(value)}</span>" for name, value in details.items() if value is not None)
    motion = (
        f' <span class="flag motion">motion error <b>{number(errors.motion)}</b></span>'
        * errors.motion_differs
    )
    return (
        f'<p><span class="figure">{number(figure)}</span> <span class="muted">{noun}</span>{motion}</p>'
        f'<p class="details">{" · ".join(listed)}</p>'
    )
