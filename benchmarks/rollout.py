"""What the roll-out stage does for the wave's `sae` at dim 4: the worst reduction error over the range."""

from __future__ import annotations

import numpy as np

import sympdash as sd
from tests.support.markdown import print_table

ROLLOUT_STEPS = 200
RECIPES = {
    "default": {},
    '`preset="quick"`': {"preset": "quick"},
    '`hamiltonian="learned"`': {"hamiltonian": "learned"},
    "`dynamics_weight=0`": {"dynamics_weight": 0.0},
}


def main() -> None:
    wave = sd.LinearWave()
    data, tests = sd.snapshots(wave), sd.snapshots(wave, mu=np.linspace(*wave.parameters["mu"], 13))

    def row(name: str, options: dict[str, object]) -> list[str]:
        records = list(sd.training(data, "sae", 4, rollout_steps=ROLLOUT_STEPS, **options))
        before = next(record for record in records if record.step == record.steps - ROLLOUT_STEPS)
        models = before.best, records[-1].model, records[-1].best
        return [name, *(f"{model.errors(against=tests).reduction:.4f}" for model in models)]

    header = ["recipe", "before", f"after {ROLLOUT_STEPS} roll-out steps", "checkpoint kept"]
    print_table(header, (row(*pair) for pair in RECIPES.items()))


if __name__ == "__main__":
    main()
