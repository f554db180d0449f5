"""Whether a true trajectory is the one that its parameters give. A model with no dynamics knows no other."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sympdash.engine.data.references import state_error
from sympdash.engine.networks.perceptron import ParameterScale
from sympdash.engine.shapes import State, Theta

if TYPE_CHECKING:
    from sympdash.engine.reduction.model import ReducedModel

SAME_START = 0.02
BEYOND_THE_DATA = 2
"""Times the spread of the data's first states at the nearest parameters."""


def is_another_start(
    rom: ReducedModel, time: float, state: State[np.ndarray], theta: Theta[np.ndarray]
) -> bool:
    """False where that cannot be told. The model's own prediction is no judge, since it may be poor."""
    later, origin = rom.lead_time(time), rom.origin
    if (system := rom.starting_system) is not None:
        own = system.start(theta)
        if later:
            own = system.solve(initial_state=own, times=[rom.times[0], time], **rom.named(theta)).states[-1]
        return state_error(state, own, origin.typical_motion) > SAME_START
    if later or (theta < origin.thetas.min(axis=0)).any() or (theta > origin.thetas.max(axis=0)).any():
        return False
    scale = ParameterScale.of(origin.thetas)
    distances = np.linalg.norm(scale(origin.thetas) - scale(theta), axis=1)
    nearest, *_ = neighbours = origin.starts[distances.argsort()[: 2 * len(theta) + 2]]
    spread = np.linalg.norm(neighbours - nearest, axis=1).max() if distances.min() else 0.0
    allowed = BEYOND_THE_DATA * spread + SAME_START * max(float(np.linalg.norm(nearest)), 1.0)
    return bool(np.linalg.norm(rom.stage.project(state) - nearest) > allowed)
