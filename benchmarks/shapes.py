"""Memory and memory mappings while ever new shapes are trained, as a class or a long sweep does."""

from __future__ import annotations

import argparse

import jax
import numpy as np
import psutil

import sympdash as sd

REPORT_EVERY = 10


def train_and_use(index: int) -> None:
    """A new width and node count each time, on a quadratic and on a nonlinear system."""
    system = (sd.LinearWave if index % 3 else sd.SineGordon)(nodes=24 + index)
    data = sd.snapshots(system, count=3, t_end=system.t_end * (0.2 + index / 500))
    model = sd.reduce(data, "sae", dim=2 + 2 * (index % 4), width=8 + index, steps=3)
    model.errors(mu=system.centre[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=160)
    shapes, process, events = parser.parse_args().shapes, psutil.Process(), []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
    slider = sd.reduce(sd.LinearWave(), "sae", steps=3)
    slider.solve(mu=0.5).states  # noqa: B018
    print("shapes  memory (MB)  mappings  executables  compiled again for the slider")
    again = 0
    for index in range(shapes):
        train_and_use(index)
        if (index + 1) % REPORT_EVERY == 0:
            events.clear()
            assert np.isfinite(slider.solve(mu=0.5 + index / 5000).states).all()
            again += sum(event.endswith("backend_compile_duration") for event in events)
            megabytes, mappings = process.memory_info().rss / 1e6, len(process.memory_maps(grouped=False))
            executables = len(jax.devices()[0].client.live_executables())
            print(f"{index + 1:6} {megabytes:12.0f} {mappings:9} {executables:12} {again:30}", flush=True)


if __name__ == "__main__":
    main()
