"""The Legendre transform F*(y) = yᵀv − F(v), where ∇F(v) = y."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.arrays import finite_or_traced, is_traced
from sympdash.engine.errors import InputError
from sympdash.engine.lapack import positive_inverse, solve_symmetric
from sympdash.engine.shapes import Array, Count, Flag, Scalar, Vector

MAX_ITERATIONS = 300
MAX_ENTRIES = 2048
EPSILON = float(np.finfo(float).eps)
SEARCHING, FOUND, OUTSIDE, NOT_CONVEX, NO_SOLUTION = range(5)
_FAILURES = {
    OUTSIDE: "The function is not finite at v = {v}, where the search begins. Give a start inside its domain.",
    NOT_CONVEX: "The function is not strictly convex at v = {v}, so it has no Legendre transform there.",
    NO_SOLUTION: "No v has ∇F(v) = {y}: that lies on or beyond the edge of the gradient's range. Move it inside.",
}


class _Search(NamedTuple):
    v: Vector
    iterations: Count
    status: Count


def _maximise(function: Callable[[Array], Array], y: Array, start: Vector) -> _Search:
    """Newton's method on F(v) − yᵀv. Each step is halved until it descends, and so stays in F's domain."""

    def improve(search: _Search) -> _Search:
        v = search.v
        (value, slope), curve = jax.linearize(jax.value_and_grad(function), v)
        hessian = jax.vmap(curve)(jnp.eye(len(v)))[1]
        inverse = positive_inverse(hessian)
        step = inverse @ (y - slope)
        rounding = 64 * EPSILON * (jnp.abs(value) + jnp.abs(y) @ jnp.abs(v))

        def too_long(share: Scalar) -> Flag:
            rise = function(v + share * step) - value - share * y @ step
            descends = jnp.isfinite(rise) & (rise <= 1e-4 * share * (slope - y) @ step + rounding)
            return ~descends & (share > 1e-100) & jnp.isfinite(step).all()

        share = jax.lax.while_loop(too_long, lambda share: share / 2, jnp.ones(()))
        size, terms = jnp.maximum(jnp.abs(v).max(), 1), jnp.abs(y) + jnp.abs(hessian) @ jnp.abs(v)
        solved = (jnp.abs(y - slope) <= 1e-9 * terms + EPSILON * terms.max()).all()
        # At the edge of the range, rounding ends the residual while v still runs off, or is not determined.
        determined = EPSILON * (jnp.abs(inverse) @ jnp.abs(y)).max() <= 1e-3 * size
        found = solved & determined & (jnp.abs(step).max() <= 1e-5 * size)
        first = search.iterations == 0
        concave = (jnp.diag(hessian) < -EPSILON).any() | (
            (hessian**2).sum() > 1.001 * jnp.trace(hessian) ** 2
        )
        status = jnp.select(
            [~jnp.isfinite(value), ~jnp.isfinite(step).all(), found, search.iterations == MAX_ITERATIONS],
            [
                jnp.where(first, OUTSIDE, NO_SOLUTION),
                jnp.where(first | concave, NOT_CONVEX, NO_SOLUTION),
                FOUND,
                NO_SOLUTION,
            ],
            SEARCHING,
        )
        return _Search(jnp.where(status <= FOUND, v + share * step, v), search.iterations + 1, status)

    first = _Search(start, jnp.asarray(0), jnp.asarray(SEARCHING))
    return jax.lax.while_loop(lambda search: search.status == SEARCHING, improve, first)


def curvatures(function: Callable[[Array], Array], v: Vector) -> Vector:
    """The eigenvalues of the Hessian in rising order, or NaN where it or the function is not finite."""
    hessian = jax.jacfwd(jax.grad(function))(v)
    return jnp.where(jnp.isfinite(function(v) + hessian.sum()), jnp.linalg.eigvalsh(hessian), jnp.nan)


def _inner_point(function: Callable[[Array], Array], length: int) -> Vector:
    """The first of 0, 1, −1 and 1/(length + 1) at which the function is strictly convex."""
    points = jnp.outer(jnp.array([0, 1, -1, 1 / (length + 1)]), jnp.ones(length))
    return points[jnp.argmax(jax.vmap(lambda v: curvatures(function, v)[0] > 0)(points))]


class Conjugate:
    """F*, for a strictly convex F(v, *arguments) of a number or a vector v.

    JAX can differentiate it to any order, in y and in the arguments, by the implicit function theorem.
    Where there is no transform a plain call raises an error, and a traced one gives NaN.
    """

    def __init__(self, function: Callable[..., Array], start: Any = None) -> None:
        if not callable(function):
            raise InputError(f"Give a function F(v), not a {type(function).__name__}.")
        self.function = function
        self.start = None if start is None else finite_or_traced(start, "start")
        self._compiled = jax.jit(self._transform)

    def __call__(self, y: Any, *arguments: Any) -> Array:
        return self._checked(y, arguments)[0]

    def gradient(self, y: Any, *arguments: Any) -> Array:
        """∇F*(y), which is the v with ∇F(v) = y."""
        return self._checked(y, arguments)[1]

    def _checked(self, y: Any, arguments: tuple[Any, ...]) -> tuple[Any, Array]:
        y = finite_or_traced(y, "y")
        if y.ndim > 1 or not 0 < y.size <= MAX_ENTRIES:
            raise InputError(
                f"y must be a number or a vector of 1 to {MAX_ENTRIES} entries, not shape {y.shape}."
            )
        if self.start is not None and self.start.size not in (1, y.size):
            raise InputError(f"y must have {self.start.size} entries, like start, not {y.size}.")
        value, v, status, reached = self._compiled(y, arguments)
        if is_traced(value):
            return value, v
        if (failure := _FAILURES.get(int(status))) is not None:
            raise InputError(failure.format(v=np.asarray(reached).round(6), y=y))
        return float(value), np.asarray(v)[()]

    def _transform(self, y: Array, arguments: tuple[Any, ...]) -> tuple[Array, Array, Array, Array]:
        def function(v: Vector) -> Scalar:
            value = jnp.asarray(self.function(v.reshape(y.shape), *arguments), float)
            if value.size != 1:
                raise InputError(
                    f"F returns shape {value.shape}, not one number. Sum it, with jnp.sum for example."
                )
            return value.reshape(())

        def solve(_: Any, start: Vector) -> tuple[Vector, Any]:
            search = _maximise(function, flat, start)
            v = jnp.where(search.status == FOUND, search.v, jnp.nan)
            return v, (search.status.astype(float), search.v)

        def solve_linear(linear: Callable[[Vector], Vector], right: Vector) -> Vector:
            return solve_symmetric(jax.jacfwd(linear)(jnp.zeros(len(flat))), right)

        flat = y.ravel()
        start = _inner_point(function, len(flat)) if self.start is None else jnp.ones(len(flat)) * self.start
        v, (status, reached) = jax.lax.custom_root(
            lambda v: jax.grad(function)(v) - flat,
            jax.lax.stop_gradient(start),
            solve,
            solve_linear,
            has_aux=True,
        )
        return flat @ v - function(v), v.reshape(y.shape), status, reached.reshape(y.shape)


def legendre(function: Callable[..., Array], start: Any = None) -> Conjugate:
    """The Legendre transform F*(y) = yᵀv − F(v), where ∇F(v) = y.

    Args:
        function: a strictly convex `F(v, *arguments)` of a number or a vector, written with jax.numpy.
        start: a point inside its domain. By default 0, 1, −1 and a point of the simplex are tried.

    Returns:
        `F*(y, *arguments)`, which JAX can differentiate. Its method `gradient` gives v.

    Example:
        >>> round(sd.legendre(jnp.exp)(2.0), 4)  # 2 log 2 − 2
        -0.6137
    """
    return Conjugate(function, start)
