import openpyxl
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, opened, press, type_in, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_from_a_survey_to_three_multipliers_and_their_consensus(page, server, tmp_path):
    town = hp.simulate_population(4000, seed=5)
    town.table().to_excel(path := tmp_path / "town.xlsx", index=False)
    found = [hp.multiplier(count, town.survey(), name) for name, count in town.counts.items()]

    upload(opened(page, server, "Survey analysis"), "Upload a survey", path)
    expect(page.locator(".hp-answer")).to_contain_text("RDS-II")
    press(page, "Multipliers")
    for row, (name, count) in enumerate(town.counts.items(), 1):
        type_in(page, f"People counted, row {row}", count)
        page.get_by_label(f"Survey answer that means yes, row {row}").select_option(f"{name} = 1")
        expect(page.locator(".hp-answer")).to_contain_text(str(found[row - 1]))
    press(page, "All sizes")
    with page.context.expect_page() as new:
        press(page, "Send to triangulation")
    expect(new.value.locator(".hp-answer")).to_contain_text(hp.triangulate(found).rounded)

    press(page, "SS-PSE")
    type_in(page, "Prior median", 4000)
    press(page, "All sizes")
    press(page, "Send to triangulation")
    expect(new.value.locator(".hp-notice")).to_contain_text(
        "Added 1 estimate from town.xlsx, and renewed 3"
    )
    assert len(page.context.pages) == 2
    new.value.close(run_before_unload=True)


def test_the_real_surveys(page, server, reference_if_any, tmp_path):
    opened(page, server, "Survey analysis")
    if reference_if_any is None:
        return
    answer = page.locator(".hp-answer")
    upload(page, "Upload a survey", reference_if_any / "field" / "nyjazz.rdsat")
    expect(page.locator(".hp-check")).to_contain_text("264 people")
    type_in(page, "Population size", "30,000")
    expect(answer).to_contain_text("population of 30,000")
    book = openpyxl.load_workbook(download(page, "Download this page's tables", tmp_path))
    assert book["Estimates"]["B3"].value == pytest.approx(0.2786, abs=0.001)
    press(page, "Diagnostics")
    expect(answer).to_contain_text("largest trees end between")
    expect(page.locator(CHART)).to_have_count(2)
    press(page, "Hidden structure")
    expect(answer).to_contain_text("unrecorded")

    upload(page, "Upload a survey", curitiba := reference_if_any / "field" / "curitiba_rds.txt")
    press(page, "SS-PSE")
    expect(answer).to_contain_text("Enter a prior median")
    type_in(page, "Prior median", 5000)
    size = hp.sspse(hp.read_rds(curitiba), 5000)
    expect(answer).to_contain_text(str(size))
    page.get_by_role("slider").press("ArrowRight")
    expect(answer).to_contain_text(str(size.with_prior(5300)))
