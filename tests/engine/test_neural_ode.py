"""Networks fitted through their own solutions, judged on trajectories that they have not seen."""

import numpy as np
import pytest

import sympdash as sd


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_a_network_hamiltonian_predicts_a_pendulum_at_a_new_parameter(pendulum):
    solved = sd.snapshots(pendulum, count=6)
    seen = []
    fitted = sd.fit_neural_ode(
        sd.Snapshots(solved.states, solved.times, solved.parameters), steps=600, on_progress=seen.append
    )
    assert error(fitted.solve(g=1.25).states, pendulum.solve(g=1.25).states) < 0.03
    assert tuple(seen) == fitted.history


def test_a_network_field_learns_damping():
    times = np.linspace(0, 6, 61)

    def spiral(start):
        path = 100 * start * np.exp((-0.3 - 2j) * times)
        return np.c_[path.real, path.imag]

    data = sd.Snapshots([spiral(1), spiral(-0.5 + 1j), spiral(-1j)], times)
    fitted = sd.fit_neural_ode(data, "field", steps=400, width=8, depth=1)
    unseen = spiral(0.6 + 0.5j)
    assert error(fitted.solve(initial_state=unseen[0]).states, unseen) < 0.03


@pytest.mark.parametrize(
    ("width", "options", "message"),
    [(2, {"kind": "lagrangian"}, "Unknown kind"), (2, {"epochs": 3}, "no option"), (300, {}, "at most 256")],
)
def test_bad_input_is_named(width, options, message):
    with pytest.raises(sd.InputError, match=message):
        sd.fit_neural_ode(sd.Snapshots(np.ones((3, width)), [0, 1, 2]), **options)
