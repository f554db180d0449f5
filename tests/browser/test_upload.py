"""Opening files on the workbench."""

import io
import runpy

import numpy as np
import pytest
from playwright.sync_api import expect

import sympdash as sd
from sympdash.app.jobs.limits import Limits
from sympdash.files import model_file
from sympdash.files.trajectories import trajectory_bytes

MARKUP = "<img src=x onerror=console.error('ran')>"


@pytest.fixture(scope="module")
def runs():
    return sd.snapshots(sd.LinearWave(nodes=32), count=6)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def open_panel(page, server):
    page.goto(f"{server}/workbench?tab=open")
    expect(page.get_by_text("no other visitor sees it")).to_be_visible()


def send(page, name, data):
    chooser = page.get_by_label("Snapshots or model file")
    chooser.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def test_questions_lead_to_private_snapshots_that_outlive_a_reload(server, new_page, runs):
    page, name = new_page(), f"{MARKUP}.npz"
    open_panel(page, server)
    interleaved = runs.states[0].reshape(200, 2, -1).transpose(2, 1, 0).reshape(-1, 200)
    send(page, name, npz(**{MARKUP: interleaved}))
    expect(page.get_by_text(f"{name} does not say how it is laid out.")).to_be_visible()
    expect(page.get_by_text(f"Along which axis of {MARKUP} (68, 200)")).to_be_visible()
    accept = page.get_by_role("button", name="Use these snapshots")
    page.get_by_label("200 times, states of 68 entries").check()
    page.get_by_label("q1, p1, q2, p2").check()
    expect(page.get_by_text("One trajectory of 200 states with 68 entries")).to_be_visible()
    expect(accept).to_be_disabled()
    page.get_by_role("spinbutton", name="Time step").fill("0.01")
    expect(page.get_by_text("t from 0 to 1.99")).to_be_visible()
    accept.click()
    expect(page.get_by_text(f"Opened {name}.")).to_be_visible()
    expect(page.get_by_role("heading", level=1).filter(has_text=name)).to_be_visible()

    other = new_page()
    other.goto(page.url)
    expect(other.get_by_role("heading", level=1).filter(has_text="Linear wave")).to_be_visible()
    expect(other.get_by_text("onerror")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("heading", level=1).filter(has_text=name)).to_be_visible()


def test_columns_can_be_named_and_the_file_read_another_way(server, page):
    open_panel(page, server)
    rows = (f"{t},{n},{t + n},{t * n},{t - n},{t * t + n}\n" for t in range(9) for n in (1, 2, 3))
    send(page, "bodies.csv", f"t,id,a,b,c,d\n{''.join(rows)}".encode())
    page.get_by_label("Names of q").fill("a, b")
    page.get_by_label("Names of p").fill("c..d")
    expect(page.get_by_text("q is read from a, b, and p from c, d.")).to_be_visible()
    page.get_by_label("one trajectory, states of 12 entries").check()
    page.get_by_role("button", name="Use these snapshots").click()
    page.get_by_role("button", name="Read it another way").click()
    page.get_by_label("3 trajectories by id").check()
    expect(page.get_by_text("3 trajectories of 9 states with 4 entries")).to_be_visible()


def test_refusals_leave_the_page_connected_with_its_runs(server, page, runs, tmp_path):
    open_panel(page, server)
    page.evaluate("window.neverReloaded = true")
    send(page, "mine.safetensors", model_file.to_bytes(sd.reduce(runs, "psd", dim=6)))
    expect(page.get_by_text("Opened mine.safetensors.")).to_be_visible()

    with (huge := tmp_path / "huge.npy").open("wb") as file:
        file.truncate(Limits.upload_bytes + 2**20)
    page.get_by_label("Snapshots or model file").set_input_files(huge)
    expect(page.get_by_text("huge.npy has 257 MiB, and the limit here is 256 MiB")).to_be_visible()
    # This one is larger than a websocket message may be, and its fault is in its last piece.
    large = np.zeros((300, 10_000))
    large[-1, -1] = np.nan
    send(page, "large.npz", npz(states=large, t=np.arange(300)))
    expect(page.get_by_text("NaN or infinity at index [299, 9999]")).to_be_visible()
    send(page, "ragged.csv", b"t,q,p\n0,1,2\n1,3\n")
    expect(page.get_by_text("Line 3 has no value for p")).to_be_visible()

    page.get_by_role("tab", name="Runs and downloads").click()
    expect(page.get_by_role("cell", name="mine.safetensors")).to_be_visible()
    assert page.evaluate("window.neverReloaded")


def test_the_script_of_a_run_on_an_upload_reproduces_it(server, page, runs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs.csv").write_bytes(data := trajectory_bytes(runs, "csv"))
    open_panel(page, server)
    send(page, "runs.csv", data)
    expect(page.get_by_text("6 trajectories of 200 states with 68 entries")).to_be_visible()
    page.goto(f"{server}/workbench?system=upload&method=pod&tab=runs")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("cell", name="runs.csv")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Python script").click()
    assert runpy.run_path(download.value.path())["rom"].run.private
    assert "another run" not in capsys.readouterr().out
