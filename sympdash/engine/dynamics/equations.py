"""What compiled code knows of a system."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from sympdash.engine.arrays import array_module
from sympdash.engine.compiled import forget
from sympdash.engine.geometry.symplectic import apply_j, halves
from sympdash.engine.shapes import Array, Inputs, Scalar, State, Theta, Vector

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System


@dataclass(frozen=True)
class Equations:
    """The field J∇H + B u. Compiled code holds this and never the system, which could then not be collected."""

    key: Hashable
    """Equations with equal keys share their compiled code."""
    total_energy: Any = field(compare=False)
    """H(x, θ) of one state."""
    coefficients: Callable[[Theta], Any] = field(compare=False)
    """The cₖ(θ) of a declared quadratic form."""
    forcing: np.ndarray | None = field(compare=False)

    @classmethod
    def of(cls, system: System, key: Hashable | None = None) -> Equations:
        """A built-in system has a key. A user's equations are that system's alone, and their code is freed with it."""
        hamiltonian, quadratic, names = system.hamiltonian, system.quadratic, tuple(system.parameters)

        def named(theta: Theta) -> dict[str, Scalar]:
            return {name: theta[index] for index, name in enumerate(names)}

        def coefficients(theta: Theta) -> Vector:
            assert quadratic is not None
            return array_module(theta).asarray(quadratic.coefficients(named(theta)))

        def energy(x: State, theta: Theta) -> Scalar:
            return hamiltonian(*halves(x), **named(theta))

        if key is not None:
            return cls(key, jax.jit(energy), coefficients, system.forcing)
        frozen = _frozen(energy, np.zeros(2 * system.size), system.centre)
        equations = cls(object(), frozen, coefficients, system.forcing)
        weakref.finalize(system, forget, id(equations)).atexit = False
        return equations

    def __call__(self, x: State, u: Inputs | None, theta: Theta, t: Scalar) -> State:
        velocity = apply_j(jax.grad(self.total_energy)(x, theta))
        return velocity if u is None or self.forcing is None else velocity + self.forcing @ u


def _frozen(energy: Callable[[Array, Array], Array], x: State[np.ndarray], theta: Theta[np.ndarray]) -> Any:
    """H as it is now. Traced again later, it would mix edited variables with code that has the old values."""
    traced, outline = jax.make_jaxpr(energy, return_shape=True)(x, theta)
    arrays = [np.array(array) if isinstance(array, np.ndarray) else array for array in traced.consts]
    structure = jax.tree.structure(outline)
    return jax.jit(
        lambda x, theta: jax.tree.unflatten(
            structure,
            jax.core.eval_jaxpr(traced.jaxpr, arrays, jnp.asarray(x, float), jnp.asarray(theta, float)),
        )
    )
