import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sympdash as sd


@pytest.fixture(scope="session")
def paper_data():
    return sd.snapshots(sd.LinearWave(), margin=0)


@pytest.fixture(scope="session")
def pendulum():
    return sd.System(
        hamiltonian=lambda q, p, g: jnp.sum(p**2 / 2 + g * (1 - jnp.cos(q))),
        initial_state=lambda g: (np.array([1.0]), np.array([0.0])),
        parameters={"g": (0.5, 2.0)},
        t_end=5.0,
        steps=100,
        separable=True,
    )


@pytest.fixture
def compilations():
    """A list that grows each time that XLA is asked for compiled code."""
    seen = []

    def listen(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            seen.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)
