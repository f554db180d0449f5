"""A class on one server, in Chromium and on loopback: shared runs, and nothing lost."""

from playwright.sync_api import expect

from tests.support.chromium import Visit
from tests.support.servers import sympdash_server

ENDLESS = "workbench?playing=false&option.steps=100000"
SHORT = "workbench?playing=false&option.steps=100"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def train(page, url):
    page.goto(url)
    press(page, "Train")


def step_of(page):
    return int(page.get_by_text("Training: step").text_content().split()[2].replace(",", ""))


def advances(page):
    expect(page.get_by_text(f"Training: step {step_of(page):,} of")).to_have_count(0)
    return step_of(page) > 0


def test_visitors_share_a_run_wait_in_line_and_find_their_runs_after_a_reload(server, new_page):
    first, second = new_page(), new_page()
    train(first, f"{server}/{ENDLESS}")
    assert advances(first)
    before = step_of(first)
    train(second, f"{server}/{ENDLESS}")
    assert step_of(second) >= before  # joined, not started again
    press(first, "Cancel")
    expect(first.get_by_text("Cancelled at")).to_be_visible()
    assert advances(second)

    before = step_of(second)
    second.reload()
    assert step_of(second) >= before

    press(second, "Pause")
    expect(second.get_by_text("Paused at")).to_be_visible()
    train(first, f"{server}/{ENDLESS}&seed=1")
    assert advances(first)
    press(second, "Resume")
    expect(second.get_by_text("Queued: number 1 in line.")).to_be_visible()
    press(first, "Cancel")
    assert advances(second)
    press(second, "Cancel")
    expect(second.get_by_text("Cancelled at")).to_be_visible()


def test_plain_panel_serve_enforces_the_limits(server, page):
    page.goto(f"{server}/workbench?playing=false&system.nodes=500000&option.steps=100001")
    expect(page.get_by_text("at most 20,000 nodes")).to_be_visible()
    press(page, "Train")
    expect(page.get_by_text("at most 100,000 training steps").first).to_be_visible()


def test_a_page_and_its_finished_run_come_back_after_the_server_is_killed_in_a_run(browser, tmp_path):
    with Visit(browser) as visit:
        page = visit.page
        with sympdash_server("--no-warm-up", cache=tmp_path) as served:
            port = served.port
            train(page, f"{served.url}/{SHORT}")
            expect(page.get_by_text("Finished in")).to_be_visible()
            other_tab = page.context.new_page()
            train(other_tab, f"{served.url}/{ENDLESS}")
            assert advances(other_tab)
            other_tab.close()
            figures = page.locator(".card.sae").inner_text()
        expect(page.get_by_text("connection to the server is lost")).to_be_visible()
        with sympdash_server("--no-warm-up", port=port, cache=tmp_path):
            expect(page.get_by_text("taken from the cache")).to_be_visible()
            expect(page.locator(".card.sae")).to_have_text(figures, use_inner_text=True)
            page.close()
    assert all("ERR_CONNECTION_REFUSED" in problem for problem in visit.problems), visit.problems
