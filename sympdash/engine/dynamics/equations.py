"""What compiled code knows of a system."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from sympdash.engine.arrays import Array, array_module
from sympdash.engine.compiled import forget
from sympdash.engine.geometry.symplectic import apply_j, halves

if TYPE_CHECKING:
    from sympdash.engine.dynamics.system import System


@dataclass(frozen=True)
class Equations:
    """The field J∇H + B u. Compiled code holds this and never the system, which could then not be collected."""

    key: Hashable
    """Equations with equal keys share their compiled code."""
    total_energy: Any = field(compare=False)
    """H(x, θ) of one state."""
    coefficients: Callable[[Array], Array] = field(compare=False)
    """The cₖ(θ) of a declared quadratic form."""
    forcing: np.ndarray | None = field(compare=False)

    @classmethod
    def of(cls, system: System, key: Hashable | None = None) -> Equations:
        """Without a key they are this system's alone, and their code is freed with it."""
        hamiltonian, quadratic, names = system.hamiltonian, system.quadratic, tuple(system.parameters)

        def named(theta: Array) -> dict[str, Array]:
            return {name: theta[index] for index, name in enumerate(names)}

        def coefficients(theta: Array) -> Array:
            assert quadratic is not None
            return array_module(theta).asarray(quadratic.coefficients(named(theta)))

        energy = jax.jit(lambda x, theta: hamiltonian(*halves(x), **named(theta)))
        equations = cls(key or object(), energy, coefficients, system.forcing)
        if key is None:
            weakref.finalize(system, forget, id(equations)).atexit = False
        return equations

    def __call__(self, x: Array, u: Array | None, theta: Array, t: Array) -> Array:
        velocity = apply_j(jax.grad(self.total_energy)(x, theta))
        return velocity if u is None else velocity + self.forcing @ u
