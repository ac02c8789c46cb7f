import io

import openpyxl
import pytest

import hpwidgets as hp
from hpwidgets.core.table import Upload
from hpwidgets.widgets.table_editor import Paste
from tests.support.panels import on


@pytest.fixture
def panel():
    return hp.SurveyPanel()


def upload(panel, name, seed=2):
    panel.picker.open_file(
        Upload(name, hp.simulate_population().table(seed=seed).to_csv().encode())
    )


def test_every_page_of_the_example_shows_the_packages_result_in_valid_charts(panel):
    survey = panel.survey
    assert panel.result == hp.rds_estimate(survey, "hiv", population_size=3000)
    for page in panel.pages.tab.options:
        for topic in panel.topic.options if page == "Diagnostics" else [panel.topic.value]:
            panel.topic.value = topic
            assert "hp-statement" in on(panel, page)
            assert panel.result
            assert openpyxl.load_workbook(io.BytesIO(panel.pages._tables_file()[1]))["In words"]
    assert panel.estimates()[0] == hp.multiplier(450, survey, "got_object", name="Unique object")
    assert panel.estimates()[3] == hp.sspse(survey, 2500)


def test_what_was_typed_stays_with_its_own_file(panel):
    upload(panel, "a.csv")
    assert "no estimate of size yet" in on(panel, "All sizes")
    assert not panel.population.value
    panel.prior.median.value = "4 000"
    upload(panel, "b.csv")
    assert panel.prior.median.value == ""
    upload(panel, "a.csv", seed=3)
    on(panel, "SS-PSE")
    assert panel.result.prior_median == 4000


def test_a_subgroup_has_its_own_counts_and_its_name_on_the_result(panel):
    panel.only.value = ("hiv", 1)
    assert "no interval" in on(panel, "Estimates")
    assert panel.population.value == "3000"
    assert "no estimate of size yet" in on(panel, "All sizes")
    panel.prior.median.value = "600"
    assert "SS-PSE (hiv = 1)" in on(panel, "SS-PSE")
    panel.only.index = 0
    assert len(panel.estimates()) == 4
    assert panel.prior.median.value == "2500"


def test_the_example_and_other_surveys_never_replace_or_join_real_rows_unseen(panel):
    handover, room = (
        panel.handover,
        hp.TriangulationPanel(),
    )
    room.receive(example := handover.study().to_json())
    for seed, name in enumerate(("north.csv", "south.csv"), 2):
        upload(panel, name, seed)
        panel.prior.median.value = "2000"
        room.receive(handover.study().to_json())
    assert "same population" in room.notice.value
    room.receive(example)
    assert [e.name for e in room.result.estimates] == ["SS-PSE"] * 2
    panel.prior.visibility.value = True
    room.receive(handover.study().to_json())
    assert [e.confidence for e in room.result.estimates] == [100, 0, 100]


def test_a_fault_is_marked_at_its_cell_and_clears_the_result(panel):
    editor = panel.multipliers.editor
    editor.fill_in(Paste("Name\tPeople counted\nOld survey\t1,200\t\t12%\t9%\tmany"))
    assert "row 4" in on(panel, "Multipliers")
    assert panel.result is None
    assert [(mark["row"], mark["key"]) for mark in editor.marks] == [(3, "upper")]
    editor.rows = [*editor.rows[:3], editor.rows[3] | {"upper": "15%"}]
    on(panel, "Multipliers")
    assert panel.result[3].estimate == pytest.approx(10_000)
    assert not editor.marks


def test_the_slider_moves_the_prior_and_keeps_its_width(panel):
    slider = hp.PriorSlider(panel.survey, 2000)
    slider.prior.q75.value = "3000"
    slider.prior.slider.value = 4000
    assert slider.result == hp.sspse(panel.survey, 4000, 6000)


def test_weights_download_by_id(panel):
    rows = list(openpyxl.load_workbook(io.BytesIO(panel._weights_file()[1]))["Weights"].values)
    assert dict(rows[1:]) == pytest.approx(hp.rds_weights(panel.survey, "ss", 3000).to_dict())


def test_estimates_sent_again_renew_their_rows_and_keep_their_scores(panel):
    handover, room = (
        panel.handover,
        hp.TriangulationPanel(),
    )
    room.receive(handover.study().to_json())
    assert room.result.upper == pytest.approx(hp.triangulate(panel.estimates()).upper, rel=1e-3)
    table = room.inputs.estimates
    table.rows = [table.rows[0] | {"confidence": "70", "rationale": "Fair"}, *table.rows[1:]]
    assert "correlated (0.5)" not in " ".join(room.result.cautions)
    editor = panel.multipliers.editor
    editor.rows = [editor.rows[0] | {"count": "500"}, *editor.rows[1:]]
    room.receive(handover.study().to_json())
    first, *others = room.result.estimates
    assert (first.confidence, first.rationale, len(others)) == (70, "Fair", 3)
    assert first.estimate == pytest.approx(panel.estimates()[0].estimate, rel=1e-3)


def test_a_column_of_coupons_chosen_as_the_site_is_refused_on_the_page(panel):
    panel.picker.columns["issued"].value = ("hiv",)
    panel.picker.columns["site"].value = "hiv"
    assert "cannot be used yet" in panel.picker.check.value and panel.picker.survey is None
