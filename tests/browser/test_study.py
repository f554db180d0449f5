"""The Study page in Chromium."""

import csv
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.chromium import wait_until_drawn

# Not all_models, which Bokeh brings up to date only every 30 seconds.
MARKS = """Bokeh.documents[0].roots().flatMap(root => [...root.references()])
    .filter(model => model.name == "marks")
    .map(source => source.data.figure.filter(text => !text.startsWith("Motion")).length)"""


def wait_for_marks(page, counts):
    page.wait_for_function(f"String({MARKS}) == String({counts})")


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return Path(started.value.path()).read_text(encoding="utf-8")


def test_it_opens_on_shipped_results_and_fills_in_a_study_of_ones_own(server, page):
    page.goto(f"{server}/study")
    expect(page.get_by_text("42 runs: 42 shipped with sympdash.")).to_be_visible()
    wait_until_drawn(page)
    wait_for_marks(page, [84] * 4)

    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("listbox").get_by_text("From sae-paper to sae").click()
    expect(page.get_by_role("cell", name="add dynamics loss")).to_be_visible()
    wait_for_marks(page, [20] * 4)
    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("listbox").get_by_text("The paper's figure 4").click()
    wait_for_marks(page, [84] * 4)

    enter(page, "Latent dimensions", "4, 10")
    enter(page, "Test parameters", "mu=0.51, 0.625")
    enter(page, "Add a method with options", "pod")
    enter(page, "Seeds", "many")
    expect(page.get_by_text("must be a whole number")).to_be_visible()
    expect(page.get_by_text("8 runs: 6 shipped with sympdash, 2 still to run.")).to_be_visible()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Correct “Seeds” first.")).to_be_visible()
    page.get_by_label("Seeds").fill("0")
    page.get_by_role("button", name="Run").click()
    done = page.get_by_text("8 runs: 6 shipped with sympdash, 2 computed here.")
    expect(done).to_be_visible()
    wait_for_marks(page, [16] * 2)
    expect(
        page.get_by_text("Motion error", exact=True)
    ).to_be_visible()  # POD's is over twice its reduction error.

    rows = csv.DictReader(download(page, "CSV").splitlines())
    errors = {(row["method"], row["dim"], row["mu"]): float(row["reduction"]) for row in rows}
    assert errors["pod", "10", "0.625"] == pytest.approx(0.657617, abs=1e-6)
    assert ">pod</text>" in download(page, "SVG")

    page.reload()
    expect(done).to_be_visible()
    expect(page.get_by_label("Test parameters")).to_have_value("mu=0.51, 0.625")


def test_a_bad_value_in_a_link_costs_only_that_value_and_stays_text(server, page):
    markup = "<img src=x onerror=console.error(1)>"
    page.goto(f"{server}/study?preset=dynamics-loss&methods={quote(markup)}&seeds=0,1")
    expect(page.get_by_text(f"Ignored methods={markup}")).to_be_visible()
    expect(page.get_by_text("12 runs: 12 shipped with sympdash.")).to_be_visible()


def test_run_takes_the_first_tap_after_typing_and_the_page_says_what_is_outside_the_data(server, new_page):
    page = new_page(has_touch=True)
    page.goto(f"{server}/study?methods=psd,psd:balance=true&dims=4,6&tests=mu=0.51")
    wait_until_drawn(page)
    page.get_by_role("button", name="Toggle theme").click()
    expect(page.get_by_label("Seeds")).to_have_css("color", "rgb(255, 255, 255)")
    enter(page, "Test parameters", "mu=0.51, 0.8")
    expect(page.get_by_text("Not yet measured at μ = 0.8.")).to_have_count(2)
    page.get_by_label("Test parameters").fill("μ=0.51, 0.9")
    page.get_by_role("button", name="Run").tap()
    expect(page.get_by_text("4 runs: 4 computed here.")).to_be_visible()
    expect(page.locator(".bar")).to_have_attribute("aria-valuenow", "100")
    expect(page.get_by_text("* Tested outside its data, at μ = 0.9.")).to_be_visible()

    colours = "(nodes, property) => nodes.map(node => getComputedStyle(node)[property])"
    in_key = page.locator("b", has_text=re.compile("[●■]")).evaluate_all(colours, "color")
    assert len(set(in_key)) == 2
    assert page.locator(".swatch").evaluate_all(colours, "backgroundColor") == 2 * in_key
