"""Exponential families, whose natural and moment parameters are a Legendre pair."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.arrays import finite_or_traced, is_traced
from sympdash.engine.dynamics.legendre import legendre
from sympdash.engine.errors import InputError
from sympdash.engine.shapes import Array


class ExponentialFamily:
    """The densities p(x) = h(x) exp(ηᵀT(x) − A(η)), whose natural parameters η and moments are a Legendre pair.

    Args:
        log_partition: A(η), written with jax.numpy.
        start: a point of A's domain.

    Example:
        >>> round(float(sd.ExponentialFamily.bernoulli().natural(0.75)), 4)  # The log-odds, log 3.
        1.0986
    """

    def __init__(self, log_partition: Callable[[Array], Array], start: Any) -> None:
        self._conjugate = legendre(log_partition, start)
        self._shape = np.shape(start)

        def scalar(natural: Array) -> Array:
            return jnp.reshape(log_partition(natural), ())

        self._cumulants = jax.jit(lambda eta: (*jax.value_and_grad(scalar)(eta), jax.hessian(scalar)(eta)))

    @classmethod
    @cache
    def gaussian(cls) -> ExponentialFamily:
        """T = (x, x²) and h = 1/√(2π), so η = (mean/variance, −1/(2 variance))."""
        return cls(lambda eta: -(eta[0] ** 2) / (4 * eta[1]) - jnp.log(-2 * eta[1]) / 2, [0.0, -0.5])

    @classmethod
    @cache
    def bernoulli(cls) -> ExponentialFamily:
        """η is the log-odds."""
        return cls(jax.nn.softplus, 0.0)

    @classmethod
    @cache
    def poisson(cls) -> ExponentialFamily:
        """h = 1/x!, and η is the logarithm of the rate."""
        return cls(jnp.exp, 0.0)

    def log_partition(self, natural: Any) -> Array:
        return self._cumulant(natural, 0)

    def moments(self, natural: Any) -> Array:
        """The mean of T, which is ∇A."""
        return self._cumulant(natural, 1)

    def covariance(self, natural: Any) -> Array:
        """The covariance of T, which is A's Hessian."""
        return self._cumulant(natural, 2)

    def natural(self, moments: Any) -> Array:
        """The η with these moments, which is ∇A*."""
        return self._at_moments(self._conjugate.gradient, moments)

    def relative_entropy(self, moments: Any, natural: Any = None) -> Array:
        """From the member with these `moments` to that with `natural` parameters, or else to the base measure h.

        The second is A*(m), and may be negative since h need not be normalised.
        """
        to_base = self._at_moments(self._conjugate, moments)
        if natural is None:
            return to_base
        pairing = (self._sized(natural, "natural") * self._sized(moments, "moments")).sum()
        return to_base + self.log_partition(natural) - pairing

    def _sized(self, values: Any, name: str) -> Array:
        array = finite_or_traced(values, name)
        if array.shape != self._shape:
            raise InputError(f"{name} must have shape {self._shape} in this family, not {array.shape}.")
        return array

    def _cumulant(self, natural: Any, order: int) -> Array:
        cumulants = self._cumulants(self._sized(natural, "natural"))
        if is_traced(*cumulants):
            return cumulants[order]
        if not np.isfinite(cumulants[0]):
            raise InputError(f"No member has the natural parameters {natural}: A is not finite there.")
        return np.asarray(cumulants[order])[()]

    def _at_moments(self, function: Callable[[Array], Array], moments: Any) -> Array:
        checked = self._sized(moments, "moments")
        self.log_partition(self._conjugate.start)
        try:
            return function(checked)
        except InputError as error:
            raise InputError(
                f"No member has the moments {checked}. They lie on or beyond the boundary of the family's moments, "
                "as a variance or a probability of 0 does, or A is not strictly convex. Move them inside."
            ) from error
