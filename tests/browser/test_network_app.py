import openpyxl
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, opened, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_from_an_upload_and_a_paste_to_the_downloads(page, server, tmp_path):
    population = hp.simulate_network(seed=11)
    units, links = population.tables(60)
    units.to_excel(path := tmp_path / "clinics.xlsx", index=False)
    sample = hp.read_multiplicity(units, links, frame_size=400)
    total = hp.multiplicity_total(sample)

    opened(page, server, "Network sampling")
    upload(page, "Upload sampled units", path)
    expect(page.locator(".hp-answer")).to_contain_text("Give the table of reports")
    page.get_by_text("Or paste a table").click()
    page.get_by_label("This is the table of").select_option("reports")
    page.get_by_placeholder("Paste here").fill(links.to_csv(index=False, sep="\t"))
    page.get_by_role("button", name="Read it").click()
    expect(page.locator(".hp-answer")).to_contain_text("size of the frame is needed")
    page.get_by_label("Units in the frame").first.fill("400")
    page.keyboard.press("Enter")
    expect(page.locator(".hp-answer")).to_contain_text(str(total))

    page.get_by_role("button", name="Regression", exact=True).click()
    expect(page.locator(CHART)).to_contain_text("caseload")
    book = openpyxl.load_workbook(download(page, "Download tables", tmp_path))
    slope = hp.multiplicity_regression(sample, "caseload").coefficients.loc["caseload", "estimate"]
    assert book["Coefficients"]["B3"].value == pytest.approx(slope)
    (saved,) = (
        hp.Study.load(download(page, "Download for triangulation", tmp_path)).consensus().estimates
    )
    assert saved.upper == pytest.approx(total.upper, rel=1e-3)
