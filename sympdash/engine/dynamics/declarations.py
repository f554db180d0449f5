"""Checks of what a user declares about a system, with messages that say what to change."""

from __future__ import annotations

import inspect
import keyword
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse

from sympdash.engine.arrays import finite_array, is_traced, real_array
from sympdash.engine.dynamics.identity import probe_points
from sympdash.engine.errors import InputError, cause
from sympdash.engine.geometry.symplectic import halves, join
from sympdash.engine.shapes import State, Theta

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System

MAX_PARAMETERS = 32
RESERVED = frozenset(
    {"q", "p", "self", "system", "initial_state", "t_end", "times", "controls", "integrator"}
    | {"against", "margin", "count"}
)
"""Keywords of `solve`, `errors` and `snapshots`, beside which parameters are passed by name."""


def check_names(names: Sequence[Any]) -> None:
    if len(names) > MAX_PARAMETERS:
        raise InputError(f"There are {len(names)} parameters, and the limit is {MAX_PARAMETERS}.")
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise InputError(
                f"The parameter name {name!r} is not a valid Python name. Rename it, to mu for example."
            )
        if name in RESERVED:
            raise InputError(f"The parameter name {name!r} collides with a keyword of sympdash. Rename it.")


def check_ranges(parameters: Any) -> dict[str, tuple[float, float]]:
    if not isinstance(parameters, Mapping):
        raise InputError('parameters must map each name to its range, as in {"k": (0.5, 2.0)}.')
    check_names(list(parameters))
    ranges = {}
    for name, given in parameters.items():
        ends = finite_array(given, f"The range of {name}")
        if ends.shape != (2,) or ends[0] > ends[1]:
            raise InputError(f"The range of {name} must be (low, high) with low ≤ high, not {given}.")
        ranges[name] = (float(ends[0]), float(ends[1]))
    return ranges


def check_signatures(hamiltonian: Any, initial_state: Any, names: list[str]) -> None:
    functions = [("hamiltonian", hamiltonian, ["q", "p"])]
    if callable(initial_state):
        functions.append(("initial_state", initial_state, []))
    for label, function, leading in functions:
        try:
            inspect.signature(function).bind(*leading, **dict.fromkeys(names))
        except TypeError as error:
            raise InputError(
                f"{label} must be a function of ({', '.join(leading + names)}), but {error}. "
                "Every parameter arrives by name, used or not."
            ) from error


def initial_pair(initial_state: Any, named: Mapping[str, Any], second: str = "p0") -> tuple[Any, Any]:
    """q0, and the momentum or velocity called `second`, from a pair or a function of the parameters."""
    pair = initial_state(**named) if callable(initial_state) else initial_state
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"initial_state must give the pair (q0, {second}).")
    xp = jnp if is_traced(pair) else np
    pair = pair if xp is jnp else [real_array(half, "The initial state") for half in pair]
    q, p = (xp.atleast_1d(xp.asarray(half, float)) for half in pair)
    if q.ndim != 1 or q.shape != p.shape or not q.size:
        raise InputError(
            f"q0 and {second} must be vectors of one length, but have shapes {q.shape} and {p.shape}. "
            "Flatten them, and reshape them where they are used."
        )
    return q, p


def check_pattern(pattern: Any, size: int) -> sparse.csr_array:
    if np.shape(pattern) != (2 * size, 2 * size):
        raise InputError(
            f"sparsity must be the Hessian's {2 * size} × {2 * size} pattern, not {np.shape(pattern)}."
        )
    present = (sparse.csr_array(pattern) != 0).astype(float)
    return sparse.csr_array(present + present.T)


def check_forcing(forcing: Any, size: int) -> np.ndarray:
    matrix = finite_array(forcing.toarray() if sparse.issparse(forcing) else forcing, "forcing")
    if matrix.ndim != 2 or len(matrix) != 2 * size or not matrix.size:
        raise InputError(
            f"forcing must have {2 * size} rows and a column for each input, not shape {matrix.shape}."
        )
    return matrix.copy()


def check_grid(grid: Sequence[Any] | None, size: int) -> tuple[np.ndarray, ...]:
    if grid is None:
        return (np.arange(float(size)),)
    axes = tuple(finite_array(axis, "grid") for axis in grid)
    if len(axes) > 2 or any(axis.ndim != 1 for axis in axes) or math.prod(map(len, axes)) != size:
        raise InputError(f"grid must be (x,) or (y, x), with coordinates for {size} nodes in all.")
    return axes


def verify(system: System) -> None:
    """Check the Hamiltonian itself, and then each declared structure against it."""
    x0 = finite_array(system.start(system.centre), "The initial state")
    _verify_traceable(system, x0)
    # The declared quadratic form is what is being checked, so the Hamiltonian is evaluated directly.
    evaluate = jax.jit(jax.value_and_grad(system.total_energy))
    energy, gradient = evaluate(x0, system.centre)
    if not np.isfinite(energy):
        raise InputError(
            f"hamiltonian returns {float(energy)} at the initial state. Look for a division by zero, or a root or "
            "logarithm of a negative number."
        )
    if not np.isfinite(gradient).all():
        raise InputError(
            "The gradient of hamiltonian is NaN or infinite at the initial state. Look for jnp.sqrt or "
            "jnp.linalg.norm at zero, and for jnp.where with a branch that is not finite."
        )
    random = np.random.default_rng(0)
    for x, theta in zip(*probe_points(system), strict=True):
        energy, gradient = map(np.asarray, evaluate(x, theta))
        if not np.isfinite(gradient).all():
            continue  # A random state may lie outside the Hamiltonian's domain.
        if system.quadratic is not None:
            declared_energy, declared = system.energy_and_gradient(x, theta)
            if not (
                agree(declared, gradient) and abs(declared_energy - energy) <= 1e-8 * abs(x) @ abs(gradient)
            ):
                raise InputError(
                    "quadratic does not agree with hamiltonian. H must equal ½ Σ c xᵀQx exactly."
                )
        if system.separable:
            (q, p), (other_q, other_p) = halves(x), halves(x0)
            slope_q = halves(np.asarray(evaluate(join(q, other_p), theta)[1]))[0]
            slope_p = halves(np.asarray(evaluate(join(other_q, p), theta)[1]))[1]
            if np.isfinite(mixed := join(slope_q, slope_p)).all() and not agree(mixed, gradient):
                raise InputError(
                    "hamiltonian couples q and p, so it is not separable. Remove separable=True."
                )
        if system.sparsity is not None:
            _verify_pattern(system, x, theta, random)


def agree(first: State[np.ndarray], second: State[np.ndarray]) -> bool:
    """Whether two states or gradients are equal but for rounding, in q and in p."""
    pairs = zip(halves(first), halves(second), strict=True)
    return all(np.abs(a - b).max() <= 1e-8 * np.abs(b).max() for a, b in pairs)


def _verify_traceable(system: System, x0: State[np.ndarray]) -> None:
    try:
        result = jax.eval_shape(system.total_energy, x0, system.centre)
    except Exception as error:
        raise InputError(
            "JAX cannot trace hamiltonian. Write it with jax.numpy in place of numpy or math, and with jnp.where "
            f"in place of if. It was called with q and p of length {system.size} and raised {cause(error)}"
        ) from error
    if not hasattr(result, "shape"):
        raise InputError("hamiltonian must return one number, the total energy.")
    if result.shape != ():
        raise InputError(
            f"hamiltonian returns an array of shape {result.shape}, not a scalar. Sum it, with jnp.sum for example."
        )
    if result.dtype.kind != "f":
        raise InputError(
            f"hamiltonian returns a {result.dtype} number. It must return a real floating-point one."
        )


def _verify_pattern(
    system: System, x: State[np.ndarray], theta: Theta[np.ndarray], random: np.random.Generator
) -> None:
    """Moving a few entries may change the gradient only in the rows that the pattern links to them."""
    assert system.sparsity is not None
    widest = max(1, np.diff(system.sparsity.indptr).max())
    moved = random.random((8 * min(widest, 16), len(x))) < 1 / (widest + 1)
    slope = jax.linearize(lambda x: jax.grad(system.total_energy)(x, theta), x)[1]
    response = np.abs(jax.jit(jax.vmap(slope))(moved * random.normal(size=moved.shape)))
    stray = (response > 1e-10 * response.max(axis=0)) & ((system.sparsity @ moved.T).T == 0)
    if stray.any():
        row = np.argwhere(stray)[0, 1]
        raise InputError(
            f"The Hessian of hamiltonian has an entry in row {row} that sparsity leaves out. Add it."
        )
