import io
import re
from dataclasses import replace

import openpyxl
import pytest

import hpwidgets as hp
from hpwidgets.charts.figure import Figure
from hpwidgets.core.table import Upload
from hpwidgets.study.analysis import Draft
from tests.support.panels import on

POPULATION = hp.simulate_network(seed=5)
UNITS, LINKS = POPULATION.tables(60)


def upload(panel, title, table):
    panel.input.open_file(title, Upload(f"{title}.csv", table.to_csv(index=False).encode()))


def workbook(panel, page):
    on(panel, page)
    return openpyxl.load_workbook(io.BytesIO(panel.pages._tables_file()[1]))


def test_the_example_is_labelled_and_every_tab_has_a_valid_chart():
    panel = hp.MultiplicityPanel()
    assert "simulated" in panel.notice.value
    assert panel.result.lower < 900 < panel.result.upper
    panel.area.value = "district"
    for covariates in (("caseload",), ("district", "caseload")):
        panel.covariates.value = covariates
        for page in panel.pages.tab.options:
            on(panel, page)
            assert any(isinstance(block, Figure) for block in panel.pages.shown)
        for chart in (hp.plot(panel.fit), hp.plot(panel.fit, "residuals")):
            assert "C0" not in chart.to_json(validate=True)


def test_from_two_uploads_and_typed_totals_to_a_regression_total():
    panel = hp.MultiplicityPanel()
    upload(panel, "units", UNITS)
    assert panel.result is None
    assert list(panel.input.sheets) == ["units"]
    upload(panel, "links", LINKS.rename(columns={"multiplicity": "how many"}))
    panel.input.frame_size.value = "400"
    assert "the multiplicity" in on(panel, "Totals")
    panel.input.columns["multiplicity"].value = "how many"
    panel.estimator.value = "Regression"
    assert panel.result is None
    assert "over the whole frame" in on(panel, "Totals")
    panel.frame_totals["caseload"].value = f"{POPULATION.units['caseload'].sum():,}"
    wanted = hp.regression_total(hp.multiplicity_regression(POPULATION.sample(60), "caseload"))
    assert panel.result.estimate == pytest.approx(wanted.estimate)
    assert "simulated" not in panel.notice.value + on(panel, "Totals")
    (read,) = panel.handover.study().consensus().estimates
    assert (read.lower, read.upper) == (round(wanted.lower, 1), round(wanted.upper, 1))


def test_users_text_stays_text_and_names_are_not_offered():
    panel = hp.MultiplicityPanel(
        UNITS.rename(columns={"caseload": "=<b>x"}).assign(head=UNITS["unit"].map("Dr {}".format)),
        LINKS.assign(name=LINKS["person"].map("Zed{}".format)),
        frame_size=400,
    )
    assert "head" not in panel.covariates.options
    assert "Zed" not in str(panel.of.options)
    panel.covariates.value = ("=<b>x",)
    assert "=&lt;b&gt;x" in on(panel, "Regression")
    assert "<b>x" not in on(panel, "Regression")
    assert workbook(panel, "Regression")["Coefficients"]["A3"].data_type == "s"
    assert workbook(panel, "Totals")["Totals"]["B2"].value == pytest.approx(panel.result.estimate)


def test_repeated_samples_show_each_bias():
    widget = hp.RepeatedSamples()
    widget.rule.index, widget.n.value = 1, 400
    assert widget.estimates.mean() == pytest.approx(100, rel=0.03)
    widget.reported.value = 50
    assert widget.estimates.mean() == pytest.approx(50, rel=0.03)
    widget.reported.value, widget.weighted.value = 100, False
    assert widget.estimates.mean() == pytest.approx(300, rel=0.1)


def test_typed_figures_stay_for_a_corrected_file_and_go_for_another():
    panel = hp.MultiplicityPanel()
    upload(panel, "units", UNITS)
    panel.input.frame_size.value = "400"
    upload(panel, "links", LINKS.assign(hiv=(LINKS["hiv"] == "positive") + 1))
    upload(panel, "units", UNITS)
    assert panel.result
    assert "hiv = 2" in dict(panel.of.options)
    panel.input.open_file("units", Upload("other.csv", UNITS.to_csv(index=False).encode()))
    assert panel.result is None
    assert "Units in the frame: 400" in panel.notice.value


def test_no_page_or_download_holds_an_id():
    panel = hp.MultiplicityPanel()
    panel.area.value = "district"
    for page in panel.pages.tab.options:
        cells = [row for sheet in workbook(panel, page) for row in sheet.values]
        assert not re.search(r"\b[CP]\d{3}\b", f"{on(panel, page)} {cells}")


def test_a_column_is_chosen_once_for_all_tables_and_reports_may_be_empty():
    panel = hp.MultiplicityPanel(UNITS.rename(columns={"unit": "place"}), frame_size=400)
    panel.input.slots["links"].columns["unit"].value = "place"
    panel.input.columns["person"].value = ""
    panel.input.open_file("links", Upload("links.csv", b"place,person,multiplicity\n"))
    assert panel.input.slots["links"].named == {"unit": "place", "person": ""}
    assert panel.result.estimate == 0


SAVED_FILES = {
    "units": "site,district,beds,grade\n"
    + "".join(f"{n},{'NS'[n % 2]},{10 + n * 7 % 23},{1 + n % 3}\n" for n in range(1, 21)),
    "links": "site,who,ties,hiv\n"
    + "".join(
        f"{1 + n * n % 20},{n},{1 + n % 3},{'yes' if n % 4 else 'no'}\n" for n in range(1, 41)
    ),
}
# As it stands in users' study files: never renew it to suit the panel.
SAVED_DRAFT = Draft(
    "Network sample",
    "units.csv",
    (
        "885ee9251ea587e9fffd42baa2af2cf711a55f0928a9861a9e9629ba9ff6d6c3",
        "5604b3c5ccf3a9e9ce27e2b3a555e580c00f2866ab10c78b8e8ee8fae82cb9ee",
    ),
    {
        "Units in the frame": "200",
        "Units sampled": "",
        "Drawn with replacement": True,
        "Unit id": "site",
        "Multiplicity": "ties",
        "Person id": "who",
        "Stratum": "(none)",
        "Weight": "(by its header)",
        "Units in the frame 2": "(by its header)",
        "Summed w": "(by its header)",
        "Count": "sum of hiv",
        "Covariates": ["beds", "grade"],
        "Codes, not amounts": ["grade"],
        "Frame total of beds": "4,200",
        "Frame total of grade = 2": "70",
        "Frame total of grade = 3": "65",
        "Estimator to report": "Regression",
    },
    "3f43f6a39a89a2ee",
)


@pytest.mark.parametrize("order", [list, reversed])
def test_a_saved_draft_comes_back_whole_and_is_not_out_of_date(order):
    study = hp.Study()
    app = hp.StudyPanel(study.with_site(0, study.sites[0].with_draft(SAVED_DRAFT)))
    panel = app.method("Network sample")
    for title, text in order(SAVED_FILES.items()):
        panel.input.open_file(title, Upload(f"{title}.csv", text.encode()))
    (draft,) = app.study.sites[0].drafts
    assert replace(draft, source="") == replace(SAVED_DRAFT, source="")
    assert panel.result.estimate == pytest.approx(181.906675)
    panel.handover.add.click()
    assert app.study.sites[0].analyses[0].draft.decisive == SAVED_DRAFT.decisive


def test_a_drafts_files_stay_in_the_order_of_their_upload():
    panel = hp.MultiplicityPanel()
    for title, text in reversed(SAVED_FILES.items()):
        panel.input.open_file(title, Upload(f"{title}.csv", text.encode()))
    assert panel.drafting.draft.files == SAVED_DRAFT.files[::-1]
    assert panel.drafting.draft.decisive == "b3f2ff540d66f073"


@pytest.mark.parametrize("remove_first", [False, True])
def test_one_surveys_reports_and_frame_size_never_meet_anothers_units(remove_first):
    units, links = (
        table.to_csv(index=False).encode() for table in hp.simulate_network().tables(60)
    )
    panel = hp.MultiplicityPanel(
        Upload("north.csv", units), Upload("north-reports.csv", links), frame_size=400
    )
    assert panel.result
    if remove_first:
        panel.input.slots["units"].remove()
    panel.input.open_file("units", Upload("south.csv", units))
    assert (list(panel.input.sheets), panel.input.frame_size.value) == (["units"], "")
    assert "north-reports.csv" in panel.notice.value
