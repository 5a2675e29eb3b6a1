"""From a gap in an audit, through a real sweep, to the audit of one of its runs."""

import re

import pytest
from playwright.sync_api import expect

from browser import CHROMIUM, app_server, chromium, wait_until_idle
from job_helpers import PATIENCE_S, cancel_all

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium, or FAIRTONE_CHROMIUM")


@pytest.fixture
def page(home):
    home.mkdir()
    expect.set_options(timeout=1000 * PATIENCE_S)
    with app_server(home) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1400})
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(f"{url}/audit")
        yield page
    cancel_all()


def press(page, name):
    wait_until_idle(page)
    page.get_by_role("button", name=name).click()


def test_a_gap_leads_to_a_sweep_whose_runs_can_be_clicked_and_audited(page):
    main = page.get_by_test_id("stMain")
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="compact-mel-ssvd").click()
    press(page, "Run audit")
    expect(main).to_contain_text("Synthetic voices.")
    press(page, "Reduce this gap")
    expect(page.get_by_role("dialog")).to_contain_text("no model will be chosen")
    press(page, "Make the missing splits")
    expect(page.get_by_role("dialog")).to_contain_text("train split of Demo (synthetic) (split)")
    press(page, "Fill in the sweep")

    command = main.get_by_test_id("stCode").first
    expect(command).to_contain_text("fairtone train reduce-gap --corpus")
    expect(command).to_contain_text("init=compact-mel-ssvd")
    for label, setting in ("Steps", "steps=2"), ("Batch size", "batch_size=2"):
        page.get_by_label(label).first.fill("2")
        page.keyboard.press("Enter")
        expect(command).to_contain_text(setting)
    press(page, re.compile("Start$"))
    expect(main.get_by_role("button", name="Cancel")).to_be_visible()

    page.get_by_role("link", name="Trade-offs").first.click()
    expect(main).to_contain_text("Each appears here as it ends.")
    # Until the first run ends, the page shows a stored study, which has the same methods.
    expect(main).to_contain_text("Synthetic voices.")
    wait_until_idle(page)
    marks = page.locator(".js-plotly-plot").first
    expect(marks.locator(".legend")).to_contain_text("NCAL 2")
    cancel_all()
    expect(main).not_to_contain_text("Each appears here as it ends.")
    expect(main).to_contain_text("synthetic notes of the valid split of Demo (synthetic) (split)")
    wait_until_idle(page)
    page.get_by_role("tab", name="Probe").click()
    expect(main).to_contain_text("Probe's balanced accuracy")
    wait_until_idle(page)
    # In the probe's figure, each method has a row, so no other mark lies on the first.
    page.locator(".js-plotly-plot").last.locator("path.point").first.click(force=True)
    expect(main).to_contain_text("ERM is the unmitigated point")
    press(page, "Open this run's audit")
    expect(main).to_contain_text("From the run reduce-gap-")
    page.get_by_role("tab", name="Why").click()
    expect(main).to_contain_text("Errors by kind")
    expect(page.get_by_test_id("stException")).to_have_count(0)
