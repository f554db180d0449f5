"""The ready-made studies, all on the linear wave at the paper's four test values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sympdash.engine.reduction.methods.recipe import PAPER
from sympdash.engine.reduction.methods.recipe import PRESETS as RECIPES
from sympdash.engine.systems import build_system
from sympdash.studies.lists import parse_dims, parse_seeds
from sympdash.studies.sweep import Sweep
from sympdash.studies.variant import Variant

PAPER_STEPS = 12_500
"""The paper's 100 epochs of 4,000 snapshots in batches of 32."""
INGREDIENTS = {
    "add balancing": ("balance",),
    "add linear stage": ("linear_stage",),
    "add deep decoder": ("architecture",),
    "add tied encoder": ("tied",),
    "add sine activation": ("activation",),
    "add dynamics loss": ("dynamics_weight",),
    "add optimiser": (
        "optimizer",
        "learning_rate",
        "schedule",
        "steps",
        "rounds",
        "batch_size",
        "batching",
        "precision",
    ),
    "add best checkpoint": ("checkpoint",),
}
"""What turns the paper's recipe into the default one, in order: the options that each step lets go."""


@dataclass(frozen=True)
class Preset:
    """`dims` and `seeds` are as a user would type them."""

    title: str
    summary: str
    variants: Mapping[str, Variant]
    dims: str
    seeds: str
    margin: float | None = None
    system: str = "wave"

    def choose(self, names: Iterable[str]) -> dict[str, Variant]:
        """Each name is one of this preset's labels, or the text of a variant."""
        return {name: self.variants.get(name) or Variant.parse(name) for name in map(str.strip, names)}

    def sweep(self) -> Sweep:
        dims, seeds = parse_dims(self.dims), parse_seeds(self.seeds)
        return Sweep.grid(build_system(self.system), self.variants, dims, seeds, margin=self.margin)


def _ablation() -> dict[str, Variant]:
    """Each rung is `sae` with the paper's value for every ingredient that is still to come."""
    paper = vars(PAPER) | {"steps": PAPER_STEPS, "tied": False}
    held = {name: paper[name] for names in INGREDIENTS.values() for name in names}
    held = {name: value for name, value in held.items() if value != getattr(RECIPES["default"], name)}
    rungs = {"sae-paper": Variant.of("sae-paper", margin=0)}
    for label, names in INGREDIENTS.items():
        held = {name: value for name, value in held.items() if name not in names}
        # The paper's network has a separate encoder already, and takes no option on its shape.
        options = {name: v for name, v in held.items() if name != "tied" or "architecture" not in held}
        rungs[label] = Variant.of("sae", margin=0, **options)
    return rungs | {"add margin (= sae)": Variant.of("sae")}


def _with_and_without_dynamics() -> dict[str, Variant]:
    variants = {}
    for method in ("sae", "autoencoder", "autoencoder-weak"):
        variants[method] = Variant.of(method, rounds=1)
        variants[f"{method} without"] = Variant.of(method, rounds=1, dynamics_weight=0.0)
    return variants


PRESETS = {
    "figure-4": Preset(
        "The paper's figure 4",
        "Each method sees only the paper's 20 wave speeds, and is tested at four others.",
        {method: Variant.of(method) for method in ("psd", "sae-paper", "sae")},
        dims="4..30",
        seeds="0",
        margin=0.0,
    ),
    "ablation": Preset(
        "From sae-paper to sae",
        "Each row adds one ingredient of the default recipe to all those above it.",
        _ablation(),
        dims="4",
        seeds="0",
    ),
    "dynamics-loss": Preset(
        "What the dynamics loss adds",
        "Three autoencoders, with it and without, on the same data, linear stage, optimiser and budget.",
        _with_and_without_dynamics(),
        dims="4",
        seeds="0..2",
    ),
}
