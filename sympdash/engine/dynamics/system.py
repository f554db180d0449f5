"""A parametrised Hamiltonian system: the full model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial

from sympdash.engine.arrays import is_traced
from sympdash.engine.compiled import compiled
from sympdash.engine.dynamics import declarations
from sympdash.engine.dynamics.equations import Equations
from sympdash.engine.dynamics.lagrangian import hamiltonian_form
from sympdash.engine.dynamics.model import Model, scalar
from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import j_times, join
from sympdash.engine.integrators.integrate import Field
from sympdash.engine.integrators.quadratic import QuadraticForm
from sympdash.engine.integrators.steppers.sparse_newton import SparseJacobian
from sympdash.engine.integrators.time_grid import MAX_STEPS, SUBSTEPS
from sympdash.engine.options import Option
from sympdash.engine.shapes import A, Array, Scalar, State, States, Theta, Vector

MARGIN = Option("margin", 0.0, "Sampling beyond each end of a range, as a part of it.", float, bounds=(0, 1))
STEPS = Option("steps", 1, "Intervals between the returned states.", int, bounds=(1, MAX_STEPS))


@compiled(static=("equations",))
def _energies(equations: Equations, states: States, theta: Theta) -> tuple[Array, Array]:
    return jax.vmap(jax.value_and_grad(equations.total_energy), (0, None))(states, theta)


class System(Model):
    """A parametrised Hamiltonian system ẋ = J∇H(x; θ) + B u for x = [q, p]: the full model.

    Args:
        hamiltonian: `H(q, p, **parameters)`, a scalar, written with jax.numpy.
        initial_state: a function of the parameters that returns (q0, p0), or that pair itself.
        parameters: the range (low, high) of each named parameter.
        t_end, steps: a solve returns steps + 1 evenly spaced states from 0 to t_end.
        substeps: integrator steps from one returned state to the next.
        separable: H = T(p) + V(q), which allows Störmer–Verlet.
        sparsity: a 2N × 2N matrix that is nonzero wherever the Hessian of H can be.
        quadratic: pairs (c, Q) with H = ½ Σ c xᵀQx; c is a number or a function of the parameters.
        forcing: the 2N × inputs matrix B.
        margin: how far beyond each end of a range `snapshots` may sample, as a part of the range.
        grid: the coordinates of the nodes along each of one or two axes, for plots.
        label: a name to show.

    What is declared is checked against `hamiltonian` at random states.

    Example:
        >>> pendulum = sd.System(
        ...     hamiltonian=lambda q, p, g: jnp.sum(p**2 / 2 - g * jnp.cos(q)),
        ...     initial_state=([1.0], [0.0]),
        ...     parameters={"g": (5.0, 15.0)},
        ...     t_end=2.0,
        ...     steps=100,
        ... )
        >>> pendulum.solve(g=9.81).states.shape
        (101, 2)
    """

    def __init__(
        self,
        hamiltonian: Callable[..., Scalar],
        initial_state: Any,
        parameters: Mapping[str, Sequence[float]] | None = None,
        *,
        t_end: float,
        steps: int,
        substeps: int = 1,
        separable: bool = False,
        sparsity: Any = None,
        quadratic: Sequence[tuple[Any, Any]] | None = None,
        forcing: Any = None,
        margin: float = 0.0,
        grid: Sequence[Any] | None = None,
        label: str = "Your system",
    ) -> None:
        self.hamiltonian, self.initial_state, self.label = hamiltonian, initial_state, str(label)
        self.parameters = declarations.check_ranges({} if parameters is None else parameters)
        if scalar(t_end, "t_end") <= 0:
            raise InputError(f"t_end must be positive, not {t_end}.")
        self.times = np.linspace(0, t_end, STEPS.check(steps) + 1)
        self.times.flags.writeable = False
        self.substeps = SUBSTEPS.check(substeps)
        self.separable = Option("separable", False, "", bool).check(separable)
        self.margin = MARGIN.check(margin)
        self.centre = np.array([(low + high) / 2 for low, high in self.parameters.values()])
        declarations.check_signatures(hamiltonian, initial_state, list(self.parameters))
        self.size = len(self.start(self.centre)) // 2
        self.quadratic = None if quadratic is None else QuadraticForm(quadratic, self.size)
        self.sparsity = None if sparsity is None else declarations.check_pattern(sparsity, self.size)
        self.forcing = None if forcing is None else declarations.check_forcing(forcing, self.size)
        self.sparse_jacobian = None if sparsity is None else SparseJacobian(self.sparsity)
        self._grid = declarations.check_grid(grid, self.size)
        self._verify()

    @cached_property
    def equations(self) -> Equations:
        return Equations.of(self)

    @property
    def total_energy(self) -> Any:
        """H(x, θ) of one state, traceable."""
        return self.equations.total_energy

    def __getstate__(self) -> dict[str, Any]:
        """Compiled code is made again where the system arrives."""
        return {name: value for name, value in vars(self).items() if name not in ("equations", "field")}

    @staticmethod
    def from_lagrangian(
        lagrangian: Callable[..., Scalar],
        initial_state: Any,
        parameters: Mapping[str, Sequence[float]] | None = None,
        **options: Any,
    ) -> System:
        """The system of a Lagrangian. Its states are still [q, p], with p = ∂L/∂v.

        Args:
            lagrangian: `L(q, v, **parameters)`, strictly convex in the velocity v, written with jax.numpy.
            initial_state: a function of the parameters that returns (q0, v0), or that pair itself.
            parameters: the range (low, high) of each named parameter.
            **options: those of `System`, among them `t_end` and `steps`.

        Returns:
            A `System` whose Hamiltonian is the Legendre transform of L.
        """
        return System(*hamiltonian_form(lagrangian, initial_state, parameters), parameters, **options)

    def _verify(self) -> None:
        declarations.verify(self)

    @cached_property
    def field(self) -> Field:
        return Partial(self.equations)

    def start(self, theta: Theta[A]) -> State[A]:
        return join(*declarations.initial_pair(self.initial_state, self.named(theta)))

    def energy(self, states: States[A], theta: Theta) -> A:
        """H of each of the `states`, for any leading batch shape, with `theta` as `system.theta(mu=...)` gives it."""
        return self.energy_and_gradient(states, theta)[0]

    def energy_and_gradient(self, states: States[A], theta: Theta) -> tuple[A, A]:
        xp = jnp if is_traced(states, theta) else np
        gradient: Any
        rows = xp.asarray(states, float).reshape(-1, 2 * self.size)
        if self.quadratic is not None and xp is np:
            gradient = self.quadratic.gradient(rows, np.asarray(self.coefficients(np.asarray(theta))))
            energy = np.einsum("ki,ki->k", rows, gradient) / 2
        else:
            energy, gradient = map(xp.asarray, _energies(self.equations, rows, theta))
        return energy.reshape(np.shape(states)[:-1]), gradient.reshape(np.shape(states))

    def coefficients(self, theta: Theta[A]) -> Vector[A]:
        """The cₖ(θ) of a declared quadratic form."""
        return self.equations.coefficients(theta)

    @property
    def affine(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None:
        if (form := self.quadratic) is None:
            return None
        return lambda theta: (
            j_times(form.gradient(np.eye(self.dimension), self.coefficients(theta))),
            np.zeros(self.dimension),
        )

    @property
    def system(self) -> System:
        return self

    @property
    def grid(self) -> tuple[np.ndarray, ...]:
        return self._grid

    def _repr_html_(self) -> str:
        from sympdash.app.notebook.tables import system_table

        return system_table(self)

    def __repr__(self) -> str:
        return f"System({self.label!r}, size={self.size}, parameters={self.parameters})"
