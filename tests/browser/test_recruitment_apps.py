import openpyxl
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, opened, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_a_survey_from_upload_to_model_table(page, server, reference_if_any, tmp_path):
    """On the jazz musicians' survey if that is here, or else on a simulated one."""
    if reference_if_any:
        path, attribute = reference_if_any / "field" / "nyjazz.rdsat", "Union(yn)"
    else:
        path, attribute = tmp_path / "other.csv", "dealer"
        hp.simulate_tijuana(seed=5).to_csv(path, index=False)
    survey = hp.read_rds(path)
    received = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame))
    )
    opened(page, server, "Recruitment explorer")
    upload(page, "Upload a survey", path)
    expect(page.locator(".hp-check")).to_contain_text(survey.summary)
    for problem in survey.problems:
        expect(page.locator(".hp-check")).to_contain_text(problem.place)
    page.get_by_role("button", name="Models", exact=True).click()
    table = page.get_by_role("table", name="Models")
    expect(table).to_contain_text(f"{hp.fit_grammar(hp.encode(survey), 'M1x2').log_likelihood:.2f}")

    page.get_by_label("Attribute").select_option(attribute)
    page.get_by_label("If it is missing").select_option("use the commonest level")
    comparison = hp.compare_grammars(hp.encode(survey, attribute, missing="commonest"))
    for fit in comparison.fits:
        expect(table).to_contain_text(f"{fit.aic:,.2f}")
    book = openpyxl.load_workbook(download(page, "Download tables", tmp_path))
    assert book["Models"]["A2"].value == comparison.best.name

    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.accept()))
    strings = download(page, "Download strings", tmp_path).read_text("utf-8")
    assert hp.parse_forest(strings).strings == comparison.best.forest.strings
    page.get_by_role("button", name="Trees", exact=True).click()
    expect(page.locator('[aria-label="Recruitment trees"] svg')).to_be_visible()
    assert (
        b"No identifiers" in download(page.locator(".hp-result"), "as SVG", tmp_path).read_bytes()
    )
    assert len(warnings) == 2
    code = b"14250004" if reference_if_any else b"SIM00"
    assert received
    assert not any(
        code in (frame if isinstance(frame, bytes) else frame.encode()) for frame in received
    )


def test_hidden_states_intervals_and_a_cancelled_bootstrap(page, server):
    opened(page, server, "Recruitment explorer")
    page.get_by_label("Colour by").select_option("state in M1x2")
    page.get_by_label("Tree", exact=True).select_option(index=1)
    expect(page.locator(CHART)).to_contain_text("State 2")
    page.locator(f"{CHART} .mark-symbol.role-mark path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("State 1 (chance")

    page.get_by_role("button", name="Estimates", exact=True).click()
    expect(page.locator('[aria-label="Intervals"] svg')).to_be_visible()
    page.get_by_role("button", name="Models", exact=True).click()
    page.get_by_role("button", name="Run the bootstrap").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".hp-task")).to_be_hidden()
    expect(page.get_by_role("table", name="Tests")).to_contain_text("needs the bootstrap")
    page.get_by_role("button", name="Run the bootstrap").click()
    expect(page.get_by_role("table", name="Tests")).to_contain_text("bootstrap of 199")


def test_the_planner_follows_its_slider(page, server):
    opened(page, server, "Seed planner")
    page.get_by_role("slider").first.focus()
    for _ in range(5):
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".hp-answer")).to_contain_text(
        "With 1 seed, the chance of reaching 500 people is 45%"
    )
    expect(page.get_by_role("slider", name="Seeds")).to_have_attribute("aria-valuetext", "1")
