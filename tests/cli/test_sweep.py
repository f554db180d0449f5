"""`sympdash sweep`."""

import csv
import json
from pathlib import Path

import pytest

from sympdash.cli import main
from sympdash.studies import task

SMALL = ["wave", "--set", "nodes=14", "-m", "psd"]
CHAIN = """
import sympdash as sd

def hamiltonian(q, p, dim):
    return (p @ p + dim * q @ q) / 2

chain = sd.System(hamiltonian, ([1.0, 0, 2], [0.0, 1, 0]), {"dim": (1, 2)}, t_end=1, steps=9)
"""


@pytest.fixture
def sweep(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, for its status, output and remarks."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["sweep", *arguments])
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_part_of_figure_4_as_a_table_a_csv_and_an_svg(sweep):
    status, out, _ = sweep(
        "--preset", "figure-4", "-m", "psd", "-d", "4,10", "--csv", "e.csv", "--svg", "e.svg"
    )
    assert status == 0
    assert ["psd", "4", "1", "0.798", "0.909"] in [line.split()[:5] for line in out.splitlines()]
    rows = csv.DictReader(Path("e.csv").read_text().splitlines())
    errors = {(row["dim"], row["mu"]): float(row["reduction"]) for row in rows}
    assert len(errors) == 8
    assert errors["10", "0.51"] == pytest.approx(0.488104, abs=1e-6)
    assert "μ = 0.625" in Path("e.svg").read_text(encoding="utf-8")


def test_a_users_system_as_json(sweep):
    Path("chain.py").write_text(CHAIN)
    status, out, _ = sweep("--system", "chain.py:chain", "-m", "psd", "--at", "dim=1.5", "--json")
    lossy, exact = json.loads(out)["rows"]
    assert (status, exact["dim"], exact["parameter dim"]) == (0, 4, 1.5)
    assert exact["reduction"] < 1e-10 < lossy["reduction"]


def test_a_file_is_replaced_only_when_asked(sweep):
    Path("e.csv").write_text("mine")
    status, _, remarks = sweep(*SMALL, "--csv", "e.csv")
    assert (status, Path("e.csv").read_text()) == (2, "mine")
    assert "--force" in remarks
    assert sweep(*SMALL, "--csv", "e.csv", "--force")[0] == 0
    assert "reduction" in Path("e.csv").read_text()


def test_ctrl_c_keeps_the_finished_runs_and_the_same_command_resumes(sweep, monkeypatch):
    begun, run_training = [], task.run_training

    def interrupted_once(run, source):
        begun.append(run.dim)
        if begun == [2, 4]:
            raise KeyboardInterrupt
        return run_training(run, source)

    monkeypatch.setattr(task, "run_training", interrupted_once)
    status, _, remarks = sweep(*SMALL)
    assert status == 130
    assert "1 of 2 runs" in remarks
    assert (sweep(*SMALL)[0], begun) == (0, [2, 4, 4])


def test_a_failed_run_is_reported_with_status_1_and_the_rest_are_written(sweep):
    Path("chain.py").write_text(CHAIN)
    status, out, remarks = sweep("chain.py:chain", "-m", "pod", "--csv", "e.csv")
    assert status == 1
    assert "pod at dim 4: Failed" in out  # The snapshots span only three dimensions.
    assert "1 of 2 runs failed" in remarks
    assert {row["status"] for row in csv.DictReader(Path("e.csv").read_text().splitlines())} == {
        "done",
        "failed",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name one system"),
        (["--preset", "figure-5"], "figure-4"),
        (["wave", "-m", "psd,svd"], "Unknown method"),
        (["wave", "-m", "psd:depth=2"], "balance"),
        (["wave", "-d", "3"], "even"),
        (["wave", "--seeds", "0..999999"], "limit"),
        (["wave", "--at", "nu=1"], "Unknown parameter"),
        (["wave", "--csv", "x", "--svg", "x"], "same file"),
        (["wave", "--csv", "no/such/e.csv"], "Cannot write"),
        (["wave", "--svg", "x", "--at", "mu=" + ",".join(map(str, range(30)))], "24 test points"),
    ],
)
def test_bad_input_is_one_line_before_any_work(sweep, arguments, message):
    status, out, remarks = sweep(*arguments)
    assert (status, out, remarks.count("\n")) == (2, "", 1)
    assert message in remarks
    assert not any(Path().iterdir())
