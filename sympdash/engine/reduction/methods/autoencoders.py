"""The trained methods. They share one trainer, and differ in their layers and their latent field."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.data.snapshots import Snapshots
from sympdash.engine.errors import InputError
from sympdash.engine.networks.architectures import paper_network, stacked
from sympdash.engine.networks.autoencoder import Autoencoder
from sympdash.engine.reduction.bases.from_svd import balanced_by_mode, linear_stage
from sympdash.engine.reduction.bases.scaled import ScaledSnapshots
from sympdash.engine.reduction.decoders import NetworkDecoder
from sympdash.engine.reduction.fitting import fit_network
from sympdash.engine.reduction.methods import recipe as recipes
from sympdash.engine.reduction.methods.linear import PSD
from sympdash.engine.reduction.methods.method import HAMILTONIAN, Method
from sympdash.engine.reduction.methods.recipe import Recipe
from sympdash.engine.reduction.model import ReducedModel
from sympdash.engine.reduction.progress import Progress
from sympdash.engine.reduction.rounds import in_rounds, or_else
from sympdash.engine.reduction.stages import StageFit
from sympdash.engine.reduction.unrolling import with_unrolling
from sympdash.engine.training.optimizers import LEARNING_RATES

if TYPE_CHECKING:
    from sympdash.engine.reduction.run import Run

MAX_FULL_WIDTH = 1024
MAX_STAGES = 8
MAX_WEIGHTS = 30_000_000
FEWEST_MODES = 32
_SIZES = {"steps", "rollout_steps", "width", "depth"}
"""Whoever changes one of these has chosen the size of the training."""
_SHAPED = tuple(option.name for option in (*recipes.SHAPE, recipes.LAYERS))


@dataclass(frozen=True)
class TrainedMethod(Method):
    projection: str = "symplectic"
    """Of the system's field: "symplectic" or "least squares"."""
    base: Recipe | None = None
    """The recipe of a method that has no presets."""
    changes: tuple[tuple[str, Any], ...] = ()
    """What this method changes in each preset."""
    trained = True

    def recipe(self, options: dict[str, Any]) -> Recipe:
        """The preset with the user's options applied."""
        given = {n: v for n, v in options.items() if v is not None and n not in ("preset", "hamiltonian")}
        if "encoder_depth" in given:
            given.setdefault("tied", False)
        usual = self.base or recipes.PRESETS[options["preset"]]
        if any(given[name] != getattr(usual, name) for name in given.keys() & _SIZES):
            given.setdefault("rounds", 1)
        if self.base is None and given.get("optimizer", usual.optimizer) != usual.optimizer:
            given.setdefault("learning_rate", LEARNING_RATES[given["optimizer"]])
        return replace(usual, **dict(self.changes) | given)

    def resolve(self, given: Mapping[str, Any], has_system: bool) -> dict[str, Any]:
        options = super().resolve(given, has_system)
        recipe = self.recipe(options)
        if options.get("hamiltonian") == "learned" and not recipe.dynamics_weight:
            recipe = replace(recipe, dynamics_weight=Recipe.dynamics_weight)
        if not recipe.tied and recipe.encoder_depth is None:
            recipe = replace(recipe, encoder_depth=recipe.depth)
        fixed = _SHAPED if recipe.architecture == "paper" else ()
        return {
            name: None if name in fixed else getattr(recipe, name, value) for name, value in options.items()
        }

    def check(self, options: dict[str, Any], dim: int, size: int, has_system: bool) -> None:
        super().check(options, dim, size, has_system)
        recipe = self.recipe(options)
        if not recipe.linear_stage and size > MAX_FULL_WIDTH:
            raise InputError(
                f"A network on the whole state grows with N², and its limit is N = {MAX_FULL_WIDTH}, not {size}. "
                'Use "sae" with its linear stage.'
            )
        if recipe.tied and recipe.encoder_depth is not None:
            raise InputError("A tied encoder has the decoder's depth. Leave out tied or encoder_depth.")
        shaped = [name for name in _SHAPED if options.get(name) is not None]
        if recipe.architecture == "paper" and shaped:
            raise InputError(
                f'The paper\'s network is fixed. Leave out {shaped[0]}, or use architecture="stacked".'
            )
        if options["dynamics_weight"] == 0 and self.learns(options, has_system):
            raise InputError("A Hamiltonian is learned through the dynamics loss. Give dynamics_weight > 0.")
        stages = recipe.stages
        if len(stages) > MAX_STAGES or any(stage % 2 or not dim < stage <= 2 * size for stage in stages):
            raise InputError(
                f"stages must be at most {MAX_STAGES} even dimensions above dim={dim} and up to {2 * size}, "
                f"not {stages}."
            )

    def fit(self, data: Snapshots, run: Run, options: dict[str, Any]) -> Iterator[Progress]:
        recipe, learned = self.recipe(options), self.learns(options, data.system is not None)
        dynamics = "learned" if learned else self.projection

        def fit(recipe: Recipe, earlier: ReducedModel | None) -> Iterator[Progress]:
            prepare = partial(
                ScaledSnapshots, data, balance=recipe.balance, normalise=recipe.balance, centre=recipe.balance
            )
            design, start = partial(_decoder, recipe, run.dim, earlier), earlier.weights if earlier else None
            return fit_network(data, run, recipe, prepare, design, dynamics, start)

        records = in_rounds(fit, recipe, data)
        lone = run.dim == 2 and len(data) == 1 and data.controls is None and not learned
        usual = (recipe.architecture, recipe.layers, recipe.checkpoint) == ("stacked", "gradient", "best")
        if recipe.unroll and lone and usual and recipe.dynamics_weight:
            records = with_unrolling(records, fit, recipe, data)
        if self.symplectic and recipe.rounds > 1 and recipe.checkpoint == "best":
            linear = {"balance": False, "hamiltonian": options["hamiltonian"]}
            records = or_else(records, partial(PSD.fit, data, run, linear), recipe, data)
        return records


def _decoder(
    recipe: Recipe, dim: int, earlier: ReducedModel | None, data: ScaledSnapshots, random: np.random.Generator
) -> NetworkDecoder:
    fit = earlier.decoder.fit if earlier else _stage(data, recipe, dim)
    network = _network(recipe, dim // 2, fit.stage.dim // 2)
    if network.weight_count > MAX_WEIGHTS:
        raise InputError(
            f"This network has {network.weight_count:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Make it narrower or shallower."
        )
    return NetworkDecoder(fit, network, weights=network.initial_weights(random))


def _stage(data: ScaledSnapshots, recipe: Recipe, dim: int) -> StageFit:
    if not recipe.linear_stage:
        return StageFit(data.lift(np.eye(data.size)), np.empty(0))
    fewest = max(FEWEST_MODES, dim, *(stage // 2 for stage in recipe.stages))
    fit = linear_stage(data, dim, recipe.stage_tolerance, fewest, max(fewest, recipe.most_modes))
    return balanced_by_mode(data, fit) if recipe.balance else fit


def _network(recipe: Recipe, latent_half: int, half: int) -> Autoencoder:
    if recipe.architecture == "paper":
        return paper_network(latent_half, half, recipe.activation)
    if max(recipe.stages, default=0) > 2 * half:
        raise InputError(
            f"stages must not exceed {2 * half}, twice the snapshots' rank, but are {recipe.stages}."
        )
    halves = [latent_half, *sorted({stage // 2 for stage in recipe.stages} | {half})]
    encoder_depth = recipe.depth if recipe.encoder_depth is None else recipe.encoder_depth
    decoder, encoder = (
        stacked(halves, recipe.layers, depth, recipe.latent_depth, recipe.width, recipe.activation)
        for depth in (recipe.depth, encoder_depth)
    )
    return Autoencoder(decoder, None if recipe.tied else encoder)


_RIVAL_OPTIONS = (recipes.PRESET, recipes.ROUNDS, *recipes.SHAPE, *recipes.OPTIONS)

SAE = TrainedMethod(
    "sae",
    "Symplectic autoencoder",
    "SympNets and PSD layers, trained on the dynamics as well as the states.",
    True,
    (
        recipes.PRESET,
        recipes.ROUNDS,
        *recipes.SHAPE,
        recipes.LAYERS,
        *recipes.OPTIONS,
        recipes.ARCHITECTURE,
        recipes.UNROLL,
        HAMILTONIAN,
    ),
)
SAE_PAPER = TrainedMethod(
    "sae-paper",
    "Symplectic autoencoder, as published",
    "The paper's network, loss and optimiser. Its decoder keeps p in a linear subspace.",
    True,
    (*recipes.OPTIONS, HAMILTONIAN),
    base=recipes.PAPER,
)
AUTOENCODER = TrainedMethod(
    "autoencoder",
    "Unstructured autoencoder",
    "The same recipe without symplecticity, solved by manifold Galerkin projection.",
    False,
    _RIVAL_OPTIONS,
    projection="least squares",
    changes=(("layers", "coupling"),),
)
WEAK_AUTOENCODER = TrainedMethod(
    "autoencoder-weak",
    "Weakly symplectic autoencoder",
    "The same recipe with symplecticity as a penalty in the loss.",
    False,
    (*_RIVAL_OPTIONS, recipes.PENALTY),
    changes=(("layers", "coupling"), ("penalty_weight", 0.1)),
)
