"""Model files that released versions wrote must keep opening, with the results that they had."""

import json
from pathlib import Path

import numpy as np
import pytest

import sympdash as sd

FOLDER = Path(__file__).parent / "released"
FINAL_STATES = json.loads((FOLDER / "final_states.json").read_text())


def own_system():
    return sd.System(
        lambda q, p, mu: p @ p / 2 + mu * (q @ q) ** 2 + q[0] * q[1],
        lambda mu: ([1.0, 0.0, mu], [0.0, 0.5, 0.0]),
        {"mu": (0.4, 0.7)},
        t_end=1.0,
        steps=20,
    )


@pytest.mark.parametrize("name", FINAL_STATES)
def test_a_released_file_solves_as_it_did(name):
    rom = sd.load(FOLDER / f"{name}.safetensors", system=own_system() if "own" in name else None)
    np.testing.assert_allclose(rom.solve(mu=0.5).states[-1], FINAL_STATES[name], rtol=0, atol=1e-8)
