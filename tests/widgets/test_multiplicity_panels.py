import io

import openpyxl
import pytest

import hpwidgets as hp
from hpwidgets.core.table import Upload

POPULATION = hp.simulate_network(seed=5)
UNITS, LINKS = POPULATION.tables(60)


def upload(panel, title, table):
    panel.input.open_file(title, Upload(f"{title}.csv", table.to_csv(index=False).encode()))


def shown(panel):
    return " ".join(str(getattr(view, "value", "")) for view in panel.blocks.children)


def test_the_example_is_labelled_and_every_tab_has_a_valid_chart():
    panel = hp.MultiplicityPanel()
    assert "simulated" in panel.answer.value
    assert panel.result.lower < 900 < panel.result.upper
    panel.area.value = "district"
    for covariates in (("caseload",), ("district", "caseload")):
        panel.covariates.value = covariates
        for tab in panel.tab.options:
            panel.tab.value = tab
            assert any(hasattr(view, "spec") for view in panel.blocks.children)
        for chart in (hp.plot(panel.fit), hp.plot(panel.fit, "residuals")):
            assert "C0" not in chart.to_json(validate=True)


def test_from_two_uploads_and_typed_totals_to_a_regression_total():
    panel = hp.MultiplicityPanel()
    upload(panel, "units", UNITS)
    assert panel.result is None
    assert list(panel.input.sheets) == ["units"]
    upload(panel, "links", LINKS.rename(columns={"multiplicity": "how many"}))
    panel.input.frame_size.value = "400"
    assert "the multiplicity" in panel.answer.value
    panel.input.columns["multiplicity"].value = "how many"
    panel.estimator.value = "Regression"
    assert panel.result is None
    assert "over the whole frame" in panel.answer.value
    panel.frame_totals["caseload"].value = f"{POPULATION.units['caseload'].sum():,}"
    wanted = hp.regression_total(hp.multiplicity_regression(POPULATION.sample(60), "caseload"))
    assert panel.result.estimate == pytest.approx(wanted.estimate)
    assert "simulated" not in panel.answer.value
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
    panel.covariates.value, panel.tab.value = ("=<b>x",), "Regression"
    assert "=&lt;b&gt;x" in shown(panel)
    assert "<b>x" not in shown(panel)
    book = openpyxl.load_workbook(io.BytesIO(panel._tables_file()[1]))
    assert book["Coefficients"]["A3"].data_type == "s"
    assert book["Totals"]["B2"].value == pytest.approx(panel.result.estimate)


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
