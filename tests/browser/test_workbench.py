"""The workbench in Chromium, used as a student would."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import sympdash as sd
from sympdash.files.trajectories import trajectory_bytes
from tests.support.chromium import wait_until_drawn

# Software rendering of the animation would take a core from the server.
STILL = "playing=false&position=0.5"
MARKUP = "=1+1 <img src=x onerror=console.error('ran')>"
MODEL = "Bokeh.documents[0].get_model_by_name"


def open_bench(page, server, query=""):
    page.goto(f"{server}/workbench?{STILL}&{query}")
    wait_until_drawn(page)


def figure(page, method):
    return page.locator(f".card.{method} .figure")


def button(page, name):
    # The player has a Pause button too.
    return page.locator(".sidebar").get_by_role("button", name=name, exact=True)


def drawn(page, name, column):
    """The values that a plot holds in the browser."""
    return np.array(page.evaluate(f"Array.from({MODEL}('{name}').get('{column}'))"), float)


def download(page, label, folder):
    with page.expect_download() as pending:
        page.get_by_role("button", name=label).click()
    pending.value.save_as(path := folder / pending.value.suggested_filename)
    return path


def test_from_the_torus_to_a_trained_model_that_beats_psd(server, page):
    page.goto(f"{server}/torus?{STILL}")
    wait_until_drawn(page)
    orbit = f"JSON.stringify({MODEL}('psd orbit').data_source.get('ys'))"
    before = page.evaluate(orbit)
    box = page.evaluate(f"Bokeh.index.find_one({MODEL}('pod canvas')).el.getBoundingClientRect().toJSON()")
    page.mouse.move(box["x"] + 150, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 180, steps=3)
    page.mouse.up()
    page.wait_for_function(f"before => {orbit} !== before", arg=before)

    page.get_by_role("link", name="Workbench").click()
    expect(page.get_by_text("The shipped model, trained in advance and solved live")).to_be_visible()
    for part in (
        figure(page, "sae"),
        figure(page, "psd"),
        page.get_by_role("slider", name="Time", exact=True),
    ):
        expect(part).to_be_in_viewport(ratio=1)
    page.locator(".player").get_by_role("button", name="Pause").click()
    mu = page.get_by_role("slider", name="μ")
    mu.fill("0.6")
    expect(page.get_by_text("At μ = 0.6.")).to_be_visible()
    page.get_by_label("Latent dimension").fill("6")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not trained yet")).to_be_visible()
    assert drawn(page, "wave 3", "q").size == 0

    button(page, "Train").click()
    page.wait_for_function(f"{MODEL}('wave 3').get('q').length")
    first = drawn(page, "wave 3", "q")
    page.wait_for_function(f"{MODEL}('Training: line').get('x')[0]?.length")
    early = page.evaluate(f"{MODEL}('Training: line').get('x')[0].length")
    for value in ("0.55", "0.6"):
        mu.fill(value)
        expect(page.get_by_text(f"At μ = {value}.")).to_be_visible()
    expect(page.get_by_text("Finished in")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text(
        re.compile(r"to 6, with an error \d\d+ times")
    )

    assert page.evaluate(f"{MODEL}('Training: line').get('x')[0].length") > early
    assert float(figure(page, "sae").inner_text()) < float(figure(page, "psd").inner_text()) / 10
    truth = drawn(page, "wave 0", "q")
    assert abs(drawn(page, "wave 3", "q") - truth).max() < min(0.1, np.nanmax(abs(first - truth)))


def test_a_run_is_paused_cancelled_labelled_downloaded_and_opened_again(server, new_page, tmp_path):
    page = new_page()
    open_bench(page, server, "dim=6&option.steps=90000&tab=runs")
    button(page, "Train").click()
    expect(page.get_by_text(re.compile("Training: step [0-9,]{3}"))).to_be_visible()  # Past a checkpoint.
    button(page, "Pause").click()
    paused = page.get_by_text(re.compile("Paused at step [1-9]")).inner_text().removeprefix("Paused at ")
    button(page, "Resume").click()
    expect(page.get_by_text(re.compile(f"Training: (?!{paused[:-1]})step"))).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("Its best checkpoint is shown")).to_be_visible()
    page.get_by_label("Label of this run").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    expect(page.get_by_text(f"Run: {MARKUP}")).to_be_visible()

    model_path = download(page, "Model file", tmp_path)
    model = sd.load(model_path)
    error = model.errors(mu=0.51).reduction
    expect(figure(page, "sae")).to_have_text(f"{error:#.3g}")
    solution = sd.read_snapshots(download(page, "Trajectory", tmp_path))
    np.testing.assert_allclose(solution.states[0], model.solve(mu=0.51).states, atol=1e-8)
    assert "steps=90000" in download(page, "Python script", tmp_path).read_text()
    _, row = csv.DictReader(download(page, "Table as CSV", tmp_path).read_text().splitlines())
    assert (row["label"], row["state"]) == (f"'{MARKUP}", "cancelled")
    assert float(row["reduction"]) == pytest.approx(error)

    page.get_by_role("cell", name="Shipped model").click()
    expect(page.get_by_label("Latent dimension")).to_have_value("4")

    other = new_page()
    open_bench(other, server, "system=oscillators&tab=open")
    other.get_by_label("Snapshots or model file").set_input_files(model_path)
    expect(figure(other, "sae")).to_have_text(f"{error:#.3g}")
    expect(other.get_by_label("Latent dimension")).to_have_value("6")


def test_a_link_to_the_runs_shows_errors_that_arrive_while_the_page_loads(server, page):
    open_bench(page, server, "tab=runs")
    expect(page.get_by_text("times below PSD")).to_be_visible()
    expect(page.get_by_role("cell", name=figure(page, "sae").inner_text()).first).to_be_visible()


def test_uploaded_snapshots_train_a_model_that_predicts(server, page, tmp_path):
    (path := tmp_path / "runs.npz").write_bytes(
        trajectory_bytes(sd.snapshots(sd.LinearWave(nodes=32)), "npz")
    )
    open_bench(page, server, "tab=open")
    page.get_by_label("Snapshots or model file").set_input_files(path)
    expect(page.get_by_text("held out from training")).to_be_visible()
    expect(page.locator(".card.psd")).to_contain_text("drawn as a reconstruction")
    page.get_by_role("button", name="Architecture and training").click()
    page.get_by_label("Steps", exact=True).fill("600")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("option.steps=600"))
    button(page, "Train").click()
    expect(page.get_by_text("Finished in")).to_be_visible()
    expect(page.locator(".card.sae")).to_contain_text(re.compile(r"0\.[0-2]\d+ reduction error"))


def test_a_link_restores_the_view_and_a_bad_value_costs_only_itself(server, page):
    open_bench(
        page, server, "mu=0.73&horizon=1.5&dim=5&method=<b>x&option.depth=2&option.width=8&tab=network"
    )
    problems = page.get_by_role("alert").filter(has_text="Ignored")
    expect(problems).to_contain_text("dim must be an even")
    expect(problems).to_contain_text("method=<b>x")
    expect(page.get_by_text("μ is outside the training range")).to_be_visible()
    expect(page.get_by_text("Times after 1 are beyond the data")).to_be_visible()
    expect(page.get_by_text("Layer width: 8.")).to_be_visible()
    expect(page.get_by_role("img", name="The network").locator("text", has_text="Gradient")).to_have_count(4)

    page.get_by_label("Latent dimension").fill("300")
    page.keyboard.press("Enter")
    expect(page.get_by_text("dim=300 is larger than the state")).to_be_visible()
    expect(page.get_by_label("Latent dimension")).to_have_value("4")
    assert "dim=" not in page.url


def test_the_membrane_is_a_picture_and_every_tab_draws(server, page):
    open_bench(page, server, "system=membrane&system.nodes=12&method=psd-complex&theme=dark")
    expect(figure(page, "psd-complex")).to_be_visible()
    picture = np.array(page.evaluate(f"Array.from({MODEL}('picture 0').get('image')[0])"))
    solution = sd.Membrane(nodes=12).solve(mu=0.51).q
    assert abs(solution - picture).max(axis=1).min() < 1e-6
    width, height = page.evaluate(
        f"""() => {{
            const source = {MODEL}('picture 0')
            const plot = [...Bokeh.documents[0].all_models].find(m => m.renderers?.[0]?.data_source == source)
            const {{x_scale, y_scale}} = Bokeh.index.find_one(plot).frame, {{dw, dh}} = plot.renderers[0].glyph
            return [x_scale.compute(dw.value) - x_scale.compute(0), y_scale.compute(0) - y_scale.compute(dh.value)]
        }}"""
    )
    assert width == pytest.approx(height, abs=2)
    for tab, text in [("Error maps", "middle row"), ("Singular values", "A linear basis loses")]:
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_text(text)).to_be_visible()
    page.get_by_role("combobox", name="System").click()
    page.get_by_role("listbox").get_by_text("Two oscillators").click()
    page.wait_for_function(f"{MODEL}('wave 3')?.get('q').length === 2")
    expect(page.get_by_role("slider", name="μ")).to_have_count(0)


def test_projector_mode_enlarges_type_and_lines_and_a_phone_needs_no_side_scrolling(server, new_page):
    page = new_page()
    open_bench(page, server)
    widths = (
        "[...Bokeh.documents[0].all_models].filter(m => m.type == 'MultiLine').map(m => m.line_width.value)"
    )
    thin, small = page.evaluate(widths), figure(page, "sae").bounding_box()["height"]
    page.get_by_role("button", name="Projector").click()
    expect(page).to_have_url(re.compile("projector=true"))
    assert min(page.evaluate(widths)) > 1.5 * min(thin)
    assert figure(page, "sae").bounding_box()["height"] > 1.2 * small

    phone = new_page(width=390, height=800)
    open_bench(phone, server)
    expect(figure(phone, "sae")).to_be_in_viewport(ratio=1)
    assert phone.locator(".main-scroll").evaluate("main => main.scrollWidth <= main.clientWidth")
    phone.get_by_role("button", name="Open drawer").click()
    expect(button(phone, "Train")).to_be_in_viewport(ratio=1)


def test_train_takes_what_was_typed_and_a_short_run_shows_on_labelled_axes(server, new_page):
    page = new_page(has_touch=True)
    open_bench(page, server, "system.nodes=16&option.steps=100&option.depth=1")
    page.get_by_label("Seed").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Seed needs a whole number.")).to_be_visible()
    dim = page.get_by_label("Latent dimension")
    dim.fill("8")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("reduced to 8")
    page.wait_for_timeout(1000)  # A press right after a refusal is taken to be for the refused value.
    dim.fill("2")
    # As on an iPhone, where a tap leaves the focus in the field.
    button(page, "Train").dispatch_event("click")
    expect(page.get_by_text("Finished in")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("reduced to 2")
    assert drawn(page, "Training: small dot", "x").tolist() == [100, 100]

    labels = page.evaluate(
        """ranges => {
            const {ticker, formatter} = [...Bokeh.documents[0].all_models].find(m => m.type == "LogAxis")
            return ranges.map(([start, end]) => {
                const ticks = ticker.get_ticks(start, end, null, 0).major
                return new Set(formatter.doFormat(ticks.filter(tick => start <= tick && tick <= end), {})).size
            })
        }""",
        [
            [low, low * factor]
            for low in (3e-17, 0.004, 0.31, 70)
            for factor in (1.001, 1.9, 3, 20, 300, 1e17)
        ],
    )
    assert 4 <= min(labels) <= max(labels) <= 8

    page.get_by_role("tab", name="Runs and downloads").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("Not trained yet")).to_be_visible()
    page.get_by_role("button", name="Undo remove").click()
    expect(page.get_by_text("Finished in")).to_be_visible()


def test_a_search_is_drawn_as_error_against_cost(server, page):
    open_bench(page, server, "system.nodes=16&data.count=6&method=auto&option.among=psd")
    page.get_by_label("Tolerance").fill("0.05")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Latent dimension")).to_be_hidden()
    button(page, "Train").click()
    expect(page.get_by_text(re.compile(r"PSD needs dim \d+ to match it"))).to_be_visible()
    expect(page.get_by_text("within the tolerance of 0.05")).to_be_visible()
    assert drawn(page, "trials", "y").min() < 0.05 < drawn(page, "trials", "y").max()
    assert "option.tolerance=0.05" in page.url
