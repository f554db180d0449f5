"""`reduce`, `evaluate` and `solve`."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sympdash as sd
from sympdash.cli import main
from sympdash.cli.output import still_free

SYSTEMS = """
import sympdash as sd
spring = sd.System(lambda q, p, k: (p @ p + k * q @ q) / 2, ([1.0, 0.5], [0.0, 1.0]), {"k": (1, 2)},
                   t_end=1.0, steps=20)
stiffer = sd.System(lambda q, p, k: p @ p / 2 + k * q @ q, ([1.0, 0.5], [0.0, 1.0]), {"k": (1, 2)},
                    t_end=1.0, steps=20)
# q' = q², which leaves every bound at t = 1.
runaway = sd.System(lambda q, p: p @ q**2, ([1.0], [0.0]), t_end=0.5, steps=20)
"""
SMALL_WAVE = "wave --set nodes=16 -m psd -d 6"


def not_json(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SYSTEMS, encoding="utf-8")

    def run_command(line, status=0):
        with pytest.raises(SystemExit) as exit:
            main(shlex.split(line))
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        parsed = json.loads(out, parse_constant=not_json) if "--json" in line and out else None
        return SimpleNamespace(out=out, err=err, json=parsed)

    return run_command


@pytest.fixture
def runs(run):
    data = sd.snapshots(sd.LinearWave(nodes=16), count=6)
    sd.save_trajectories("runs.npz", data)
    return data


@pytest.mark.parametrize("command", ["reduce", "evaluate", "solve"])
def test_help_has_an_example(run, command):
    assert f"Example: sympdash {command}" in run(f"{command} --help").out


def test_every_option_of_every_method_is_a_flag(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    flags = set(re.findall(r"--([\w-]+)", run("reduce --help").out))
    assert {o.name.replace("_", "-") for method in sd.METHODS.values() for o in method.options} <= flags


def test_the_commands_agree_with_python(run):
    made = run(f"reduce {SMALL_WAVE} --balance --margin 0 --count 7 --json").json
    wave = sd.LinearWave(nodes=16)
    rom = sd.reduce(sd.snapshots(wave, margin=0, count=7), "psd", dim=6, balance=True)
    assert sd.load(made["model"]).run == rom.run
    assert (made["model"], made["held_out"], made["partial"]) == ("wave-psd-6.safetensors", True, False)
    assert made["errors"]["reduction_p"] == max(case["reduction_p"] for case in made["cases"])

    (case,) = run("evaluate wave-psd-6.safetensors --at mu=0.51 --t-end 2 --json").json["cases"]
    assert case.pop("parameters") == {"mu": 0.51}
    assert case == pytest.approx(rom.errors(mu=0.51, t_end=2).as_dict(), abs=1e-12)

    warnings = run("solve wave-psd-6.safetensors --at mu=0.9 --t-end 2 -o run.csv").err
    assert "mu is outside" in warnings
    assert "data ends at t = 1" in warnings
    np.testing.assert_allclose(
        sd.read_snapshots("run.csv").states[0], rom.solve(mu=0.9, t_end=2).states, atol=1e-9
    )


def test_a_training_point_is_not_called_held_out(run):
    assert "held-out parameters" in run(f"reduce {SMALL_WAVE} --at mu=0.45,0.55 -o m").out
    assert "1 of them in the training data" in run("evaluate m --at mu=0.45,0.5").out
    assert run("reduce oscillators --set t_end=1 -m pod -d 2 --json").json["held_out"] is False


def test_a_full_solve_from_a_given_state(run):
    Path("start.txt").write_text("1, 0\n0, 0\n")
    np.save("start.npy", [[1, 0], [0, 0]])
    for name in ("start.txt", "start.npy"):
        found = run(f"solve mine.py:spring --at k=1 --initial-state {name} -o x.npz --force --json").json
        saved = np.load("x.npz")
        np.testing.assert_allclose(saved["states"][:, 0], np.cos(saved["times"]), atol=1e-3)
        assert found["final_energy"] == pytest.approx(0.5)


def test_a_start_that_the_model_cannot_represent_gets_a_warning(run):
    rom = sd.load(run(f"reduce {SMALL_WAVE} --json").json["model"])
    np.save("rough.npy", (-1.0) ** np.arange(36))
    np.save("exact.npy", rom.decode(np.ones(6)))
    line = "solve wave-psd-6.safetensors --at mu=0.5 --initial-state"
    assert "represents this initial state only" in run(f"{line} rough.npy").err
    assert run(f"{line} exact.npy --json").json["initial_error"] < 1e-12


def test_a_file_is_judged_on_what_was_held_out(run, runs):
    made = run("reduce runs.npz -m pod -d 4 -o m --json")
    train, test = sd.read_snapshots("runs.npz").split()
    assert "6 trajectories of 200 states" in made.err
    assert made.json["run"]["data"] == train.digest
    assert made.json["errors"] == pytest.approx(sd.load("m").errors(against=test).as_dict())
    again = run("evaluate m --against runs.npz --json").json
    assert (again["held_out"], again["errors"]) == (True, pytest.approx(made.json["errors"]))
    assert "cannot solve without a Hamiltonian" in run("solve m --at mu=0.5", 2).err

    assert "the training data" in run("reduce runs.npz -m pod -o all --no-hold-out").out
    assert run("evaluate all --against runs.npz --json").json["held_out"] is False


def test_one_trajectory_is_judged_on_later_times(run, runs):
    sd.save_trajectories("one.csv", runs.select([2]))
    made = run("reduce one.csv --system wave --set nodes=16 -m psd -d 6 -o m").out
    assert re.search(r"held-out times, 0\.79\d* to 1:\n.*projection +q +p +reduction +q +p", made)
    assert "held-out times" in run("evaluate m --against one.csv").out


def test_an_open_layout_names_its_flags(run, runs):
    np.save("bare.npy", runs.states[0].T)
    asked = run("reduce bare.npy -m pod", 2).err
    assert all(flag in asked for flag in ("--dt NUMBER", "--time-axis 1", "--order interleaved"))
    made = run("reduce bare.npy -m pod --dt 0.5 --time-axis 1 --order stacked --parameter mu=0.4 --json").json
    assert made["cases"][0]["parameters"] == {"mu": 0.4}


def test_a_users_model_needs_its_own_system(run):
    run("reduce --system mine.py:spring -m psd -d 4 --count 3 -o m")
    for command in ("evaluate m", "solve m --at k=1.5"):
        assert "--system FILE.py:NAME" in run(command, 2).err
        assert "This system differs" in run(f"{command} --system mine.py:stiffer", 2).err
    assert run("evaluate m --system mine.py:spring --json").json["errors"]["reduction"] < 1e-10


def test_a_diverged_solve_names_its_step_and_keeps_what_it_reached(run):
    failed = run("solve --system mine.py:runaway --t-end 2 -o part.npz --json", 1)
    step = failed.json["diverged_at"]
    assert 35 <= step <= 41
    assert f"diverged at step {step}" in failed.err
    assert len(np.load("part.npz")["times"]) == step


def test_a_diverged_model_is_a_result_in_valid_json(run):
    run("reduce mine.py:runaway -m psd -d 2 -o m")
    np.savez("long.npz", states=np.tile([1.0, 0.0], (81, 1)), times=np.linspace(0, 2, 81))
    errors = run("evaluate m --system mine.py:runaway --against long.npz --json").json["errors"]
    assert errors["reduction"] is None
    table = run("evaluate m --system mine.py:runaway --against long.npz").out
    assert f"diverged at step {errors['diverged_at']}" in table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reduce", "Name one system or a snapshot file"),
        ("reduce wav", "no file and no system"),
        ("reduce lost.npz", "No such file"),
        ("reduce wave -d 3", "even"),
        ("reduce wave -d many", "--dim"),
        ("reduce wave -m svd", "svd"),
        ("reduce wave -m psd --depth 2", "psd has no option --depth"),
        ("reduce wave --depth 0", "depth must be between"),
        ("reduce wave --set nodez=3", "no option 'nodez'"),
        ("reduce wave --set nodes", "NAME=VALUE"),
        ("reduce wave --dt 1", "--dt applies only to a snapshot file"),
        ("reduce runs.npz --count 3", "--count applies only to a system"),
        ("reduce mine.py:spring --set k=1", "--set applies only"),
        ("reduce wave -o lost/m", "Cannot write lost/m"),
        ("reduce wave -o .", "is a folder"),
        ("reduce wave -o mine.py", "exists"),
        ("reduce runs.npz -o runs.npz --force", "also the input"),
        ("evaluate mine.py", "not a model file"),
        ("solve wave", "--at NAME=VALUE"),
        ("solve wave --at mu=nan", "finite number"),
        ("solve wave --at mu=1 --at mu=2", "twice"),
        ("solve wave --at mu=0.5 -o run.txt", ".npz or .csv"),
        ("solve wave --at mu=0.5 -o runs.npz", "exists"),
        ("solve wave --at mu=0.5 --initial-state mine.py", "Cannot read a state"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(run, line, message):
    np.savez("runs.npz", states=np.ones((6, 4)), times=np.arange(6))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    failed = run(line, 2)
    assert (failed.out, failed.err.count("\n")) == ("", 1)
    assert message in failed.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    for name in ("m.npz", "m-2.npz"):
        (tmp_path / name).touch()
    assert still_free(tmp_path / "m.npz", force=False).name == "m-3.npz"
    assert still_free(tmp_path / "m.npz", force=True).name == "m.npz"


def test_ctrl_c_keeps_the_best_checkpoint(run):
    line = "reduce wave --set nodes=16 --count 6 --depth 2 --width 8 --steps 10000000 -o m --json"
    command = [sys.executable, "-m", "sympdash", *line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Step ") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    result = json.loads(out)
    assert (process.returncode, result["partial"]) == (130, True)
    assert "partial" in err
    assert 0 < result["step"] == sd.load("m").history[-1].step < result["steps"]


def test_a_regression_is_judged_on_held_out_trajectories_and_never_on_later_times(run, runs):
    report = run("reduce runs.npz -m regression --regressor spline -o r.safetensors --json").json
    assert (report["held_out"], report["errors"]["projection"]) == (True, None)
    assert report["errors"]["reduction"] < 0.1
    assert "no times beyond its data" in run("solve r.safetensors --at mu=0.5 --t-end 2", 2).err
    sd.save_trajectories("few.npz", runs.select([0, 1]))
    assert "--no-hold-out" in run("reduce few.npz -m regression", 2).err


def test_a_search_for_a_tolerance_reports_its_trials(run):
    command = "reduce wave --set nodes=16 --count 6 -m psd --tolerance 0.05"
    made = run(f"{command} --json").json
    rom = sd.load("wave-auto.safetensors")
    assert (made["accuracy"]["met"], made["accuracy"]["error"]) == (True, rom.accuracy.error)
    assert made["errors"]["motion"] < 0.05
    assert str(rom.accuracy) in run(f"{command} --force").out
    assert "search for a tolerance has no option --width" in run(f"{command} --width 8", 2).err
