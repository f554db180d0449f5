"""The dashboard in a real JupyterLab page, with no outside request."""

import secrets
import sys
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.servers import free_port, running


@contextmanager
def jupyter_lab(directory, cells):
    """The address of a notebook with these cells, in a JupyterLab that reads none of the user's settings."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, directory / "test.ipynb")
    port, token = free_port(), secrets.token_hex(16)
    options = [
        *("--no-browser", "--allow-root", "--expose-app-in-browser", "--log-level=WARN"),
        *("--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"),
        f"--ServerApp.root_dir={directory}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with pytest.MonkeyPatch.context() as patch:
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
            patch.setenv(name, str(directory / f".{name.lower()}"))
        with running([sys.executable, "-m", "jupyterlab", *options], port):
            yield f"http://127.0.0.1:{port}/lab/tree/test.ipynb?token={token}"


def run_cell(page, index):
    """Run a cell as Shift-Enter does, and return its output area."""
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate(
        """index => {
            jupyterapp.shell.currentWidget.content.activeCellIndex = index
            return jupyterapp.commands.execute("notebook:run-cell").then(() => null)
        }""",
        index,
    )
    return page.locator(f'.jp-CodeCell[data-windowed-list-index="{index}"] .jp-OutputArea')


def as_bytes(frame):
    return frame.encode() if isinstance(frame, str) else frame


def test_a_model_goes_from_code_to_the_dashboard_and_one_trained_there_comes_back(page, tmp_path):
    cells = [
        "import sympdash as sd\nrom = sd.reduce(sd.LinearWave(), 'sae', dim=4, seed=3, steps=100)\nrom.plot()",
        "print(f'{rom.errors(mu=0.51).reduction:#.3g}')\napp = sd.dashboard(rom)\napp",
        "print(f'seed {app.model.run.seed} of {len(app.models)}: {app.model.errors(mu=0.51).reduction:#.3g}')",
    ]
    with jupyter_lab(tmp_path, cells) as url, page:
        sent = []
        page.on(
            "websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(as_bytes(frame)))
        )
        page.goto(url)
        expect(run_cell(page, 0).locator(".bk-Figure")).to_have_count(4)

        output = run_cell(page, 1)
        figure = output.locator(".card.sae .figure")
        expect(figure).to_have_text(output.locator("pre").first.inner_text().strip())
        output.get_by_title("Space plays and pauses").click()
        output.get_by_label("Seed").fill("4")
        output.get_by_label("Seed").press("Tab")
        expect(output.get_by_text("Not trained yet")).to_be_visible()
        output.get_by_role("button", name="Train", exact=True).click()
        expect(output.get_by_text("Finished in")).to_be_visible()

        printed = run_cell(page, 2).locator("pre")
        expect(printed).to_contain_text("seed 4 of 2: ")
        expect(figure).to_have_text(printed.inner_text().split()[-1])

        # Beside JupyterLab's own panels there is no room for all the links.
        page.set_viewport_size({"width": 1280, "height": 768})
        menu = output.get_by_label("Page", exact=True)
        menu.select_option("torus")
        expect(output.get_by_role("button", name="reset view")).to_be_visible()

        menu.select_option("inverse")
        expect(output.get_by_text("The true μ is 0.51")).to_be_visible()
        output.get_by_role("button", name="Hide a random μ").click()
        expect(output.get_by_text("The true μ is hidden")).to_be_visible()

        page.evaluate("jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})")
        expect(output.get_by_role("button", name="Toggle theme")).to_have_count(0)
        menu.select_option("study")
        expect(output.get_by_label("Seeds")).to_have_css("color", "rgb(255, 255, 255)")
        expect(output.locator(".MuiDrawer-paper")).to_have_css("background-color", "rgb(18, 18, 18)")
    # Only the kernel sets a pane's text. An echo of it, arriving late, would cost a later update.
    assert any(b"comm_msg" in frame for frame in sent)
    assert not any(b'"attr":"text"' in frame for frame in sent)
