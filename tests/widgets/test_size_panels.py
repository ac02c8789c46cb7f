import pytest

import hpwidgets as hp
from hpwidgets.core.table import Upload
from tests.support.panels import on


def test_every_method_and_page_of_the_capture_panel():
    panel = hp.CapturePanel()
    lists = hp.read_captures(hp.data_path("town_lists_simulated.csv"))
    assert panel.result == hp.model_average(lists)
    for method, expected in (
        ("latent", hp.latent_class),
        ("chosen", hp.chosen_model),
        ("own", hp.loglinear),
    ):
        panel.method.value = method
        assert "hp-statement" in on(panel, "Estimate") and panel.result == expected(lists)
    assert all("hp-statement" in on(panel, page) for page in panel.pages.tab.options)
    panel.shape.index, panel.method.index = 1, 0
    assert "Enter how many" in on(panel, "Estimate") and panel.result is None
    for box, text in zip(panel.numbers, ("1,200", "640", "97"), strict=True):
        box.value = text
    panel.odds_ratio.value = 2
    on(panel, "Estimate")
    assert panel.result == hp.two_lists(1200, 640, 97, odds_ratio=2)


def test_the_capture_panel_warns_of_other_plausible_models():
    lists = hp.simulate_captures(3000, [200] * 3, variation=5, seed=2)
    assert "Other models that fit" in on(hp.CapturePanel(lists.table), "Estimate")


def test_the_capture_panel_says_when_differences_between_people_fit_better():
    lists = hp.simulate_captures(3000, [700, 600, 500, 400], variation=3)
    assert "people differ fits better" in on(hp.CapturePanel(lists.table), "Estimate")


def test_the_scale_up_example_goes_as_a_whole():
    panel, district = hp.ScaleUpPanel(), hp.simulate_scale_up(seed=2)
    assert panel.result.lower < 3000 < panel.result.upper and "off by" in on(panel, "Known groups")
    panel.table.open_file(Upload("mine.csv", district.households.to_csv(index=False).encode()))
    assert "Upload or paste the known groups" in on(panel, "Estimate")
    assert not panel.total.value and not panel.factors["visibility"].value
    panel.known.open_file(district.known)
    panel.total.value = "200,000"
    on(panel, "Estimate")
    survey = hp.read_scale_up(district.households, district.known, 200_000)
    assert panel.result == hp.scale_up(survey, "sex_workers")
    panel.members.open_file(district.members)
    on(panel, "Estimate")
    assert panel.result == hp.generalised_scale_up(survey, "sex_workers", district.members)


def test_the_mapping_panel_sends_the_size_at_one_time_and_drops_the_examples_corrections():
    panel = hp.MappingPanel()
    now = panel.result
    panel.years.value, panel.factors["duration"].value = "1", "5"
    on(panel, "Estimate")
    assert panel.result.estimate == pytest.approx(1.2 * now.estimate) and panel.estimates() == [now]
    panel.sites_used.value = "1: 60, two: 5"
    assert "give each number once" in on(panel, "Estimate")
    panel.sites_used.value = ""
    panel.table.open_file("spot,count\nA,10\nB,30\n")
    on(panel, "Estimate")
    assert panel.estimates()[0].estimate == 40 and "were kept" in panel.notice.value
