import numpy as np
import pytest

import hpwidgets as hp


def test_the_budget_and_the_order_of_studies_are_kept():
    city = hp.PracticeCity(3)
    with pytest.raises(hp.InputError, match="survey first"):
        city.run("object")
    lists = city.run("capture")
    city.run("scale-up")
    with pytest.raises(hp.InputError, match="30 are left"):
        city.run("survey")
    other = hp.PracticeCity(3)
    other.run("mapping")
    assert other.run("capture").estimate == lists.estimate
    city.reveal()
    with pytest.raises(hp.InputError, match="revealed"):
        city.run("mapping")


def test_each_study_errs_the_way_that_the_game_says():
    studies, ratios = ("survey", "object", "service", "event", "capture"), []
    for number in range(1, 10):
        city = hp.PracticeCity(number)
        found = [city.run(study).estimate for study in studies]
        ratios.append(np.array(found) / city.reveal())
    ratio = dict(zip(studies, np.median(ratios, 0), strict=True))
    assert max(ratio["object"], ratio["event"], ratio["capture"]) < 0.95
    assert ratio["service"] > 1.1


def test_a_teams_edits_outlast_the_next_study():
    panel = hp.CityPanel(2)
    panel.run("mapping")
    panel.inputs.estimates.rows = [
        panel.inputs.estimates.rows[0] | {"name": "Weak", "confidence": "20"}
    ]
    panel.run("capture")
    assert [(e.name, e.confidence) for e in panel.result.estimates] == [
        ("Weak", 20),
        ("Capture-recapture", 100),
    ]
