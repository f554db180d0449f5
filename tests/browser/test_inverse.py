"""The Inverse and control page in Chromium."""

from playwright.sync_api import expect

from tests.support.chromium import wait_until_drawn


def shown(name, column):
    return f'Array.from(Bokeh.documents[0].get_model_by_name("{name}").data.{column})'


def cell(page, model, column):
    return page.get_by_role("row").filter(has_text=model).last.get_by_role("cell").nth(column)


def test_estimates_descend_to_a_hidden_speed_and_sensors_follow_clicks(server, page):
    page.goto(f"{server}/inverse")
    expect(page.get_by_text("The true μ is 0.51.")).to_be_visible()
    wait_until_drawn(page)
    assert float(cell(page, "Autoencoder", 3).inner_text()[:-1]) < 0.5
    assert float(cell(page, "PSD", 3).inner_text()[:-1]) > 5
    page.get_by_label("iteration").fill("0")
    page.wait_for_function(f"{shown('sae estimate', 'x')}[0] < 0.42")
    page.get_by_label("iteration").fill("1")
    page.wait_for_function(f"Math.abs({shown('sae estimate', 'x')}[0] - 0.51) < 0.003")

    page.get_by_role("button", name="Hide a random μ").click()
    expect(page.get_by_text("The true μ is hidden.")).to_be_visible()
    expect(cell(page, "Autoencoder", 3)).to_have_text("hidden")
    page.get_by_role("button", name="Reveal μ").click()
    expect(cell(page, "Autoencoder", 3)).to_contain_text("%")

    page.locator(".bk-events").last.click()  # The middle of the sensor map, beside node 64.
    page.wait_for_url("**sensors=*")
    assert "sensors=32%2C64%2C96" not in page.url


def test_the_control_converges_and_is_replayed_on_the_full_model(server, page):
    page.goto(f"{server}/inverse?weight=heavy")
    expect(page.get_by_text("Ignored weight=heavy")).to_be_visible()
    page.get_by_role("button", name="Optimal control").click()
    expect(cell(page, "Full model", 4)).to_have_text("0.33%")
    assert 0 < float(cell(page, "PSD", 3).inner_text()[:-1]) <= 5
    page.get_by_label("iteration").fill("0")
    page.wait_for_function(f"Math.max(...{shown('first control', 'y')}) == 0")
    page.get_by_label("iteration").fill("1")
    page.wait_for_function(f"Math.max(...{shown('first control', 'y')}) > 100")

    page.get_by_text("Two oscillators").click()
    expect(page.get_by_role("cell", name="PSD")).to_have_count(0)
    page.reload()
    expect(page.get_by_text("Bring the oscillators to rest")).to_be_visible()
