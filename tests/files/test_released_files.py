"""What released versions saved must keep opening, with the results that it had."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sympdash as sd
from sympdash.engine.reduction.methods import recipe
from sympdash.files import model_file
from sympdash.studies import task

FOLDER = Path(__file__).parent / "released"
FINAL_STATES = json.loads((FOLDER / "final_states.json").read_text())


def own_system(coupling=1):
    return sd.System(
        lambda q, p, mu: p @ p / 2 + mu * (q @ q) ** 2 + coupling * q[0] * q[1],
        lambda mu: ([1.0, 0.0, mu], [0.0, 0.5, 0.0]),
        {"mu": (0.4, 0.7)},
        t_end=1.0,
        steps=20,
    )


@pytest.mark.parametrize("name", FINAL_STATES)
def test_a_released_file_solves_as_it_did(name):
    rom = sd.load(FOLDER / f"{name}.safetensors", system=own_system() if "own" in name else None)
    np.testing.assert_allclose(rom.solve(mu=0.5).states[-1], FINAL_STATES[name], rtol=0, atol=1e-8)


def change_todays_defaults(monkeypatch):
    """As a later release might: another sharpness, another width, and no option on the steps."""
    options = tuple(replace(o, default=28.0) if o.name == "sharpness" else o for o in sd.LinearWave.options)
    monkeypatch.setattr(sd.LinearWave, "options", options)
    monkeypatch.setitem(recipe.PRESETS, "default", replace(recipe.PRESETS["default"], width=7))
    sae = sd.METHODS["sae"]
    monkeypatch.setitem(
        sd.METHODS, "sae", replace(sae, options=tuple(o for o in sae.options if o.name != "steps"))
    )


@pytest.mark.parametrize("released", [True, False])
def test_a_file_does_not_depend_on_todays_defaults(monkeypatch, released):
    data = next(FOLDER.glob("1-sweep/sae*.safetensors")).read_bytes()
    if not released:
        data = model_file.to_bytes(
            next(sd.training(sd.LinearWave(nodes=8), "sae", 2, steps=100, depth=1)).model
        )
    before = model_file.from_bytes(data)
    change_todays_defaults(monkeypatch)
    after = model_file.from_bytes(data)
    assert after.system.settings["sharpness"] == 20
    assert dict(after.run.resolved)["steps"] == 100
    np.testing.assert_array_equal(after.solve(mu=0.5).states, before.solve(mu=0.5).states)


def test_a_file_notices_that_its_built_in_system_has_changed(monkeypatch):
    data = model_file.to_bytes(sd.reduce(sd.LinearWave(nodes=8), "psd", 2))
    start = sd.LinearWave.start
    monkeypatch.setattr(sd.LinearWave, "start", lambda self, theta: 2 * start(self, theta))
    with pytest.raises(sd.InputError, match="differs in its initial state"):
        model_file.from_bytes(data)


def test_a_released_sweep_store_needs_no_training_and_serves_no_other_system(tmp_path, monkeypatch):
    store = shutil.copytree(FOLDER / "1-sweep", tmp_path / "store")
    stored = {path.name[:3]: json.loads(path.read_bytes())["errors"][0] for path in store.glob("*.json")}
    monkeypatch.setattr(task, "run_training", None)
    sweeps = {
        "sae": (sd.LinearWave(nodes=8), ["sae:steps=100:width=4:depth=2"], 2),
        "psd": (own_system(), "psd", 4),
    }
    for method, arguments in sweeps.items():
        (row,) = sd.sweep(*arguments, at={"mu": [0.5]}, store=store).rows
        assert row["reduction"] == pytest.approx(stored[method]["reduction"], rel=1e-6)
    assert sd.sweep(own_system(coupling=2), "psd", 4, at={"mu": [0.5]}, store=store).failed
