"""The training loop: a generator of immutable records."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from sympdash.engine.compiled import compiled
from sympdash.engine.interruption import working_time
from sympdash.engine.shapes import Array, Count, Scalar
from sympdash.engine.training.optimizers import Optimizer

STRIDE = 100
"""Steps from one checkpoint to the next, and the most in one call of the compiled code."""
SECONDS_PER_RECORD = 0.3
QUICK_COMPILATION = {"xla_backend_optimization_level": 1}
"""It compiles a fifth sooner, and the step runs as fast."""


class Checkpoint(NamedTuple):
    step: int
    loss: float
    """The mean over the steps since the checkpoint before."""
    validation: float | None


def lowest_validation(history: tuple[Checkpoint, ...]) -> float:
    return min((c.validation for c in history if c.validation is not None), default=math.inf)


@dataclass(frozen=True)
class Plan:
    optimizer: Optimizer
    learning_rate: float
    steps: int
    smoothing: float
    """The weights that are reported and kept are a running mean with this decay, which calms their jitter."""
    precision: str
    validate_every: int
    """A multiple of `STRIDE`."""
    keep_best: bool
    tries_untrained: bool = False
    """A network may start as a good linear model, which on a stiff system training can fail to beat."""


@dataclass(frozen=True, eq=False)
class LoopState:
    step: int
    seconds: float
    """Time spent in the loop. Time for which the generator is left suspended does not count."""
    remaining: float | None
    history: tuple[Checkpoint, ...]
    weights: Any
    best: Any
    done: bool
    diverged: bool = False


class _Carry(NamedTuple):
    weights: Any
    smoothed: Any
    moments: optax.OptState


@compiled(static=("optimizer",), options=QUICK_COMPILATION)
def _initial_state(optimizer: Optimizer, weights: Any, rate: Scalar, steps: Count) -> optax.OptState:
    return optimizer.build(rate, steps).init(weights)


@compiled(static=("loss", "optimizer"), options=QUICK_COMPILATION)
def _descend(
    loss: Callable[..., Array],
    optimizer: Optimizer,
    carry: _Carry,
    data: Any,
    batches: Array,
    count: Count,
    rate: Scalar,
    steps: Count,
    smoothing: Scalar,
) -> tuple[_Carry, Array]:
    """One step for each of the first `count` batches."""
    transformation = optimizer.build(rate, steps)

    def step(index: Count, state: Any) -> Any:
        (weights, smoothed, moments), losses = state
        value, gradient = jax.value_and_grad(loss)(weights, data, batches[index])
        updates, moments = transformation.update(gradient, moments, weights)
        weights = optax.apply_updates(weights, updates)
        smoothed = optax.incremental_update(weights, smoothed, 1 - smoothing)
        return _Carry(weights, smoothed, moments), losses.at[index].set(value)

    with jax.default_matmul_precision("highest"):  # A GPU would otherwise round float32 to ten bits.
        return jax.lax.fori_loop(0, count, step, (carry, jnp.zeros(len(batches), rate.dtype)))


def train(
    loss: Callable[[Any, Any, Array], Array],
    validate: Callable[[Any], float],
    weights: Any,
    data: Any,
    batches: Iterator[np.ndarray],
    plan: Plan,
) -> Iterator[LoopState]:
    """Minimise `loss(weights, data, batch)` over `batches`.

    `loss` is hashable, and equal losses share their compiled code. Records come every few tenths of a second,
    and the first before anything is compiled. Their timing has no effect on the result. Each checkpoint has
    a record, and `best` changes only there, so a stopped training can be repeated. If the loss stops being
    finite, training ends with the best weights so far.
    """
    history: tuple[Checkpoint, ...] = ()
    untrained, best, lowest = weights, weights, math.inf
    yield LoopState(0, 0.0, None, history, weights, best, False)

    resumed = working_time()
    rate, smoothing, working = jax.tree.map(
        lambda values: np.asarray(values, plan.precision), (plan.learning_rate, plan.smoothing, weights)
    )
    steps = np.asarray(plan.steps)
    carry = _Carry(working, working, _initial_state(plan.optimizer, working, rate, steps))
    carry, data = jax.device_put((carry, data))
    step, count, seconds, reported = 0, 1, 0.0, 0.0
    losses: list[float] = []
    paces: list[float] = []
    while step < plan.steps:
        began = working_time()
        count = min(count, STRIDE - step % STRIDE, plan.steps - step)
        chunk = np.array(list(islice(batches, count)))[np.arange(STRIDE) % count]
        carry, values = _descend(loss, plan.optimizer, carry, data, chunk, count, rate, steps, smoothing)
        losses += np.asarray(values)[:count].tolist()
        if not step:
            first_loss = losses[0]
        paces.append((working_time() - began) / count)
        step, count = step + count, max(1, int(SECONDS_PER_RECORD / paces[-1]))
        weights = jax.device_get(carry.smoothed)
        if not all(np.isfinite(leaf).all() for leaf in (losses, *jax.tree.leaves(weights))):
            yield LoopState(step, seconds + working_time() - resumed, 0.0, history, best, best, True, True)
            return
        done = step == plan.steps
        if at_checkpoint := done or step % STRIDE == 0:
            error = validate(weights) if done or step % plan.validate_every == 0 else None
            history, losses = (*history, Checkpoint(step, float(np.mean(losses)), error)), []
            if error is not None and error < lowest:
                best, lowest = weights, error
            if not plan.keep_best or lowest == math.inf:
                best = weights
            if done and plan.tries_untrained and (error := validate(untrained)) < lowest:
                best, history = untrained, (Checkpoint(0, first_loss, error), *history)
        now = working_time()
        seconds, resumed = seconds + now - resumed, now
        if at_checkpoint or seconds - reported >= SECONDS_PER_RECORD / 2:
            remaining = float(np.median(paces[1:][-20:])) * (plan.steps - step) if paces[1:] else None
            yield LoopState(step, seconds, 0.0 if done else remaining, history, weights, best, done)
            resumed, reported = working_time(), seconds
