import openpyxl
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, opened, press, type_in, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_from_an_upload_and_a_paste_to_the_downloads(page, server, tmp_path):
    population = hp.simulate_network(seed=11)
    units, links = population.tables(60)
    units.to_excel(path := tmp_path / "clinics.xlsx", index=False)
    sample = hp.read_multiplicity(units, links, frame_size=400)
    total = hp.multiplicity_total(sample)

    opened(page, server, "Network sampling")
    expect(page.locator(".hp-notice")).to_contain_text("simulated")
    upload(page, "Upload sampled units", path)
    expect(page.locator(".hp-answer")).to_contain_text("Give the table of reports")
    reports = page.locator(".hp-slot", has_text="Upload reports")
    reports.get_by_text("Paste it").click()
    reports.get_by_placeholder("Paste the reports here").fill(links.to_csv(index=False, sep="\t"))
    reports.get_by_role("button", name="Read it").click()
    expect(page.locator(".hp-answer")).to_contain_text("size of the frame is needed")
    type_in(page, "Units in the frame", 400)
    expect(page.locator(".hp-answer")).to_contain_text(str(total))

    press(page, "Regression")
    expect(page.locator(CHART)).to_contain_text("caseload")
    book = openpyxl.load_workbook(download(page, "Download this page's tables", tmp_path))
    slope = hp.multiplicity_regression(sample, "caseload").coefficients.loc["caseload", "estimate"]
    assert book["Coefficients"]["B3"].value == pytest.approx(slope)
    press(page, "Totals")
    (saved,) = (
        hp.Study.load(download(page, "Download for triangulation", tmp_path)).consensus().estimates
    )
    assert saved.upper == pytest.approx(total.upper, rel=1e-3)
