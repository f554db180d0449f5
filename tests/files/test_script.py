import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import sympdash as sd
from sympdash.cli.system_spec import load_system
from sympdash.engine.data.sampling import Sampling
from sympdash.files.script import reproducing_script
from sympdash.files.trajectories import trajectory_bytes

SPRING = """
import sympdash as sd
spring = sd.System(lambda q, p, k: (p @ p + k * q @ q) / 2, ([1.0, 0.5], [0.0, 1.0]), {"k": (1, 2)},
                   t_end=1.0, steps=10, label='"); raise SystemExit("')
"""


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_script(text, *arguments):
        (tmp_path / "again.py").write_text(text, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["again.py", *arguments])
        return runpy.run_path("again.py")["rom"]

    return run_script


@pytest.mark.parametrize(
    "sampling", [{}, {"margin": 0, "count": 3, "t_end": 0.5}, {"mu": [0.45, 0.1 + 0.4]}], ids=str
)
def test_the_script_makes_the_same_model(execute, tmp_path, capsys, sampling):
    data = sd.snapshots(sd.LinearWave(nodes=16, ends="fixed", actuators=(3,)), **sampling)
    rom = sd.reduce(data, "psd", dim=6, balance=True)
    again = execute(reproducing_script(rom.run))
    assert again.run == rom.run
    (saved,) = tmp_path.glob("wave-psd-6-*.safetensors")
    np.testing.assert_allclose(sd.load(saved).solve(mu=0.5).states, rom.solve(mu=0.5).states, atol=1e-12)
    assert "another run" not in capsys.readouterr().out


def test_a_label_is_printed_and_never_run(execute, capsys):
    label = '"""\'); raise SystemExit("\\\n\r\0 {1/0} μ'
    run = sd.Run.describe(sd.LinearWave(nodes=16), "pod", 2, sampling=Sampling(count=2))
    execute(reproducing_script(run, label=label))
    assert capsys.readouterr().out.startswith(label + "\nMeasured against")


def test_a_users_system_is_the_argument_and_an_edit_is_noticed(execute, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(SPRING)
    run = sd.Run.describe(load_system("mine.py:spring"), "psd", 2, sampling=Sampling(count=2))
    with pytest.raises(SystemExit, match=r"FILE\.py:NAME"):
        execute(reproducing_script(run))
    assert execute(reproducing_script(run), "mine.py:spring").run == run
    assert "another run" not in capsys.readouterr().out
    (tmp_path / "mine.py").write_text(SPRING.replace("/ 2", "/ 3"))
    execute(reproducing_script(run), "mine.py:spring")
    assert "another run" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.safetensors"))) == 2


@pytest.mark.parametrize("kind", ["built-in", "own-system", "upload"])
def test_scripts_of_the_first_release_still_run(execute, tmp_path, capsys, kind):
    (tmp_path / "mine.py").write_text(SPRING)
    (tmp_path / "runs.npz").write_bytes(
        trajectory_bytes(sd.snapshots(sd.LinearWave(nodes=16), count=6), "npz")
    )
    script = Path(__file__).with_name("released") / f"{kind}.py.txt"
    rom = execute(script.read_text(encoding="utf-8"), *["mine.py:spring"] * (kind == "own-system"))
    assert "Errors(projection=" in capsys.readouterr().out
    assert [sd.load(path).dim for path in tmp_path.glob("*.safetensors")] == [rom.dim]
