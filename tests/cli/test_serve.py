"""`sympdash serve`: where it listens, what it refuses, and how it stops."""

import http.client
import io
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id

from sympdash.app.classroom.join import Classroom
from sympdash.cli import main
from sympdash.cli.system_spec import load_system
from tests.support.servers import sympdash_server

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
        (["--proxy", "lab.example.org"], "as https://NAME"),
        (["--proxy", "https://lab.example.org/a(b"], "The path may have"),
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


def status(port, host, path="/favicon.ico", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers={"Host": host, **headers})
    with connection.getresponse() as reply:
        return reply.status


def handshake(port, host, origin, path="/torus/ws"):
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "c3ltcGRhc2gtdGVzdC1rZXk="
    upgrade["Sec-WebSocket-Protocol"] = f"bokeh, {generate_jwt_token(generate_session_id())}"
    return status(port, host, path, Origin=origin, **upgrade)


def test_it_serves_loopback_only_and_ctrl_c_stops_it_in_the_middle_of_work():
    with sympdash_server() as served:
        port = served.port
        listening = [
            c.laddr for c in psutil.Process(served.process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert listening == [("127.0.0.1", port)]
        # A forwarded port has another number.
        for host in (f"localhost:{port}", "LOCALHOST:8888", "127.0.0.1", "[::1]:9000", "lab.localhost:1"):
            assert (host, status(port, host)) == (host, 200)
        for host in (f"other.example:{port}", "localhost.example", "127.0.0.1.example", "notlocalhost"):
            assert {status(port, host, path) for path in ("/", "/torus", "/static/js/bokeh.js")} == {403}
            assert handshake(port, host, f"http://{host}") == 403
        assert handshake(port, f"localhost:{port}", "http://other.example") == 403
        assert handshake(port, "localhost:8888", "http://localhost:8888") == 101
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(timeout=60) == 0
        assert "Traceback" not in served.output


def test_a_proxy_adds_its_name_and_its_path():
    with sympdash_server("--no-warm-up", "--proxy", "https://Lab.example/apps/rom/") as served:
        port, script = served.port, "/apps/rom/static/js/bokeh.min.js"
        assert served.link == f"http://localhost:{port}/apps/rom/"
        assert "https://lab.example/apps/rom/" in served.output
        hosts = ("lab.example", "localhost", "lab-example", "other.example")
        assert [status(port, host, script) for host in hosts] == [200, 200, 403, 403]
        assert [status(port, "lab.example", path) for path in ("/torus", "/apps/rom")] == [404, 301]
        for host in ("lab.example", f"127.0.0.1:{port}"):  # Some proxies pass the name on, and some do not.
            assert handshake(port, host, "https://lab.example", "/apps/rom/torus/ws") == 101


# A stand-in for a library, which presses Ctrl-C where an exception is dropped, as in JAX's callback.
CTRL_C = """
import signal
class Collected:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
Collected()
"""


@pytest.mark.parametrize(
    ("program", "library"),
    [
        ([sys.executable, "-m", "sympdash", "solve", "wave"], "jax"),
        ([Path(sys.executable).with_name("sympdash"), "serve"], "jax"),
        ([sys.executable, "-m", "sympdash", "serve"], "panel"),
    ],
)
def test_ctrl_c_during_the_imports_ends_the_command_in_silence(tmp_path, program, library):
    (tmp_path / f"{library}.py").write_text(CTRL_C)
    ended = run(program, PYTHONPATH=os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]))
    assert (ended.returncode, ended.stdout, ended.stderr) == (130, b"", b"")


def test_a_ctrl_c_that_python_drops_later_still_ends_the_command(tmp_path):
    (tmp_path / "slow.py").write_text(f"{CTRL_C}\nimport time\nfor _ in range(6000): time.sleep(0.01)")
    ended = run([sys.executable, "-m", "sympdash", "solve", f"{tmp_path / 'slow.py'}:system"])
    assert (ended.returncode, ended.stderr.strip()) == (130, b"")


def test_a_program_that_imports_the_package_keeps_its_own_ctrl_c():
    check = "import signal, sympdash; assert signal.getsignal(signal.SIGINT) is signal.default_int_handler"
    assert run([sys.executable, "-c", check, "sympdash"]).returncode == 0


def run(program, **environment):
    # A child would inherit that Ctrl-C is ignored, as it is where the tests run in the background.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.run(program, env=os.environ | environment, capture_output=True, timeout=180)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437", "cp1252", "ascii"])
def test_the_invitation_draws_its_qr_code_with_what_the_console_has(encoding):
    room = Classroom()
    invitation = room.invitation(["http://198.51.100.3:5006/"], encoding)
    assert f"Join with http://198.51.100.3:5006/#{room.code}".encode() in invitation.encode(encoding)
    assert ("█" if encoding in ("utf-8", "cp437") else "\033[7m  ") in invitation
    assert room.code != Classroom().code


def test_a_command_escapes_what_the_console_cannot_print(tmp_path, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    with pytest.raises(SystemExit) as ended:
        main(["solve", "oscillators", "--out", str(tmp_path / "é-μ.npz")])
    assert ended.value.code == 0
    assert "é-\\u03bc.npz" in console.buffer.getvalue().decode("cp1252")
