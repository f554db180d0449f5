"""`sympdash serve`: where it listens, what it refuses, and how it stops."""

import signal
import socket
import sys
from types import SimpleNamespace

import psutil
import pytest

from benchmarks.serving import sympdash_server
from sympdash.cli import main
from sympdash.cli.system_spec import load_system
from sympdash.views import classroom

SPRING = """
import sympdash as sd
spring = sd.System(lambda q, p: (p @ p + q @ q) / 2, ([1.0], [0.0]), t_end=1, steps=10)
number = 3
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(SPRING)
    (tmp_path / "broken.py").write_text("1 / 0")


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    (line,) = capsys.readouterr().err.splitlines()
    assert ended.value.code == 2
    return line


def test_a_system_is_a_built_in_name_or_a_name_in_a_file(files):
    assert (load_system("wave").size, load_system("mine.py:spring").steps) == (130, 10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--port", "x"], "--port"),
        (["--port", "70000"], "--port"),
        (["--prot", "1"], "--prot"),
        (["--system", "wav"], "Choose from wave"),
        (["--system", "none.py:x"], "no file none.py"),
        (["--system", "mine.py:number"], "It has: spring"),
        (["--system", "broken.py:x"], "ZeroDivisionError"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(files, capsys, arguments, cause):
    assert cause in refusal(capsys, "serve", *arguments)


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Cannot listen on port {port}" in refusal(capsys, "serve", "--port", port)


def test_it_listens_on_loopback_only_and_ctrl_c_stops_it_in_the_middle_of_work():
    with sympdash_server() as served:
        listening = [
            c.laddr for c in psutil.Process(served.process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert listening == [("127.0.0.1", served.port)]
        with socket.create_connection(("127.0.0.1", served.port)) as connection:
            connection.sendall(b"HEAD /favicon.ico HTTP/1.0\r\n\r\n")
            assert connection.recv(4) == b"HTTP"  # so the loop runs, and with it the warm-up
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(timeout=60) == 0
        assert "Traceback" not in served.output


def test_the_invitation_names_the_real_network_first(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "docker0": "198.51.100.1",
        "eth0": "198.51.100.2",
        "wlan0": "198.51.100.3",
    }
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=a)] for name, a in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {n: SimpleNamespace(isup=n != "eth0") for n in addresses}
    )
    room = classroom.Classroom()
    assert room.addresses == ["198.51.100.3", "198.51.100.1"]
    assert f"Join with http://198.51.100.3:5006/login#{room.code}" in room.invitation(5006)
    assert "█" in room.invitation(5006)
    assert room.code != classroom.Classroom().code
