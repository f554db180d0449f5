"""`sympdash export` as a command. The file itself is used in tests/browser/test_lessons.py."""

import pytest

from sympdash.cli import main


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(["export", *map(str, arguments)])
    return ending.value.code


def test_it_replaces_a_file_only_when_asked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "torus.html"
    file.write_text("my notes")
    assert run("torus") == 2
    assert "--force" in capsys.readouterr().err
    assert file.read_text() == "my notes"
    assert run("torus", "--force", "--set", "p2=0.5") == 0
    assert "POD fits as well as PSD" in file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["workbench"], "Choose from torus, moving-wave, prediction, long-times."),
        (["torus", "--set", "phi1"], "NAME=VALUE"),
        (["torus", "--set", "phi1=-1"], "between 0.01 and 1"),
        (["torus", "--set", "mu=0.5"], "no setting 'mu'"),
        (["torus", "--set", "p1=0", "--set", "p2=0"], "at rest"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(tmp_path, capsys, arguments, cause):
    assert run(*arguments, "--out", tmp_path / "lesson.html") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(tmp_path.iterdir()) == []
