"""A solution in time, of a full or a reduced model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from sympdash.engine.errors import InputError
from sympdash.engine.geometry.symplectic import halves
from sympdash.engine.interruption import slow_property
from sympdash.engine.shapes import Controls, Half, Latents, Matrix, Orbit, State, States, Times

if TYPE_CHECKING:
    from sympdash.engine.dynamics.model import Model


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A solution in time, as `solve` returns it. A reduced model's states are decoded when first asked for.

    Attributes:
        times: the K times.
        path: the solution in the coordinates that the model integrates in.
        model: the full or reduced model.
        parameters: their values, by name.
        controls: (K − 1, inputs), or None.
        given_state: the initial state, if it was not the model's own.
        recorded: whether `path` holds given states, which the model is only compared with.
    """

    times: Times[np.ndarray]
    path: Orbit[np.ndarray] = field(repr=False)
    model: Model
    parameters: dict[str, float]
    controls: Controls[np.ndarray] | None = field(default=None, repr=False)
    given_state: State[np.ndarray] | None = field(default=None, repr=False)
    recorded: bool = False

    @slow_property
    def initial_error(self) -> float | None:
        """The relative error with which a reduced model represents its initial state; None for a full one."""
        if self.recorded:
            return None
        return self.model.initial_error(np.array(list(self.parameters.values())), self.given_state)

    @slow_property
    def states(self) -> States[np.ndarray]:
        """(K, 2N): row k is [q, p] at `times[k]`."""
        return self.states_at(slice(None))

    def states_at(self, rows: Any) -> np.ndarray:
        """`states[rows]`, decoding only those."""
        return self.path[rows] if self.recorded else self.model.to_state(self.path[rows])

    @property
    def q(self) -> Half[np.ndarray]:
        """The first half of `states`."""
        return halves(self.states)[0]

    @property
    def p(self) -> Half[np.ndarray]:
        """The second half of `states`."""
        return halves(self.states)[1]

    @property
    def latent(self) -> Latents[np.ndarray] | None:
        """The latent states (K, dim) of a reduced model; None for a full one."""
        return None if self.recorded else self.model.to_latent(self.path)

    def read(self, indices: Any) -> Matrix[np.ndarray]:
        """`states[:, indices]`, at a cost that does not grow with the size of the state."""
        chosen, length = np.asarray(indices), 2 * self.model.size
        if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or ((chosen < 0) | (chosen >= length)).any():
            raise InputError(
                f"indices must be a list of whole numbers from 0 to {length - 1}, not {indices}."
            )
        return self.path[:, chosen] if self.recorded else self.model.observe(self.path, chosen)

    @property
    def outside_range(self) -> tuple[str, ...]:
        """The parameters whose values lie outside the model's range: for a reduced model, its data's."""
        ranges = self.model.parameters
        return tuple(n for n, value in self.parameters.items() if not ranges[n][0] <= value <= ranges[n][1])

    @property
    def beyond_data(self) -> np.ndarray:
        """For each time, whether it is later than a reduced model's training data."""
        return self.times > self.model.horizon + 1e-9 * (self.times[-1] - self.times[0])

    def plot(self, kind: str = "state") -> Any:
        """A HoloViews plot of the "state", the "phase" portrait (latent, if reduced) or the "energy"."""
        from sympdash.app.notebook.trajectory_plots import plot_trajectory

        return plot_trajectory(self, kind)

    def __len__(self) -> int:
        return len(self.times)

    def _repr_html_(self) -> str:
        from sympdash.app.notebook.tables import trajectory_table

        return trajectory_table(self)

    def __repr__(self) -> str:
        values = "".join(f", {name}={value:g}" for name, value in self.parameters.items())
        return (
            f"Trajectory({len(self)} states of size {2 * self.model.size}, to t={self.times[-1]:g}{values})"
        )
