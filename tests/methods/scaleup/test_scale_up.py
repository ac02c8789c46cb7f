import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hpwidgets as hp

HIDDEN = ("sex.workers", "msm", "idu", "clients")


@pytest.fixture(scope="module")
def district():
    return hp.simulate_scale_up()


@pytest.fixture(scope="module")
def survey(district):
    return hp.read_scale_up(district.households, district.known, district.total)


@pytest.mark.parametrize(("block", "top_code"), [("raw", None), ("topcoded_30", 30)])
def test_against_networkreporting_and_survey(reference, block, top_code):
    folder = reference / "scale-up"
    expected = json.loads((folder / "expected_household.json").read_bytes())[block]
    tables = (folder / "household_survey.csv", folder / "household_known.csv", 1e7)
    weighted = hp.read_scale_up(*tables, stratum="region", top_code=top_code)
    plain = hp.read_scale_up(*tables, weight="", top_code=top_code)
    assert plain.degrees[:10] == pytest.approx(expected["degree"]["first_10"], rel=1e-9)
    for name in HIDDEN:
        found, unweighted = (hp.scale_up(s, name, replicates=20) for s in (weighted, plain))
        size = expected["size"][name]
        wanted = [
            size["weighted"],
            size["unweighted"],
            size["binomial_se"],
            expected["linearised"][name]["se"],
        ]
        assert [
            found.estimate,
            unweighted.estimate,
            found.binomial_se,
            found.linearised_se,
        ] == pytest.approx(wanted, rel=1e-9)
    adjusted = hp.scale_up(weighted, HIDDEN[0], visibility=0.75, popularity=0.8)
    assert adjusted.estimate == pytest.approx(expected["adjusted"]["estimate"], rel=1e-9)
    back, wanted = hp.back_estimate(weighted), expected["back_estimation"]
    assert back.table["estimate"].to_dict() == pytest.approx(wanted["estimates"], rel=1e-9)
    errors = [back.mean_absolute_error, back.root_mean_squared_error, back.mean_relative_error]
    assert errors == pytest.approx(
        [wanted[key] for key in ("mae", "rmse", "mean_abs_relative_error")], rel=1e-9
    )
    if top_code:
        assert adjusted.bootstrap_se == pytest.approx(expected["bootstrap"]["se"], rel=0.1)
        assert adjusted.basic[1:] == pytest.approx(expected["bootstrap"]["percentile95"], rel=0.04)


def test_the_mean_of_ratios_and_the_generalised_estimator_against_the_peers(reference):
    folder = reference / "scale-up"
    expected = json.loads((folder / "expected_household.json").read_bytes())["complete_rows"]
    complete = pd.read_csv(folder / "household_survey.csv").dropna()
    survey = hp.read_scale_up(complete, folder / "household_known.csv", 1e7, weight="")
    for method in ("mle", "pimle"):
        found = {
            name: hp.scale_up(survey, name, method=method, replicates=20).estimate
            for name in HIDDEN
        }
        assert found == pytest.approx(expected[method], rel=1e-9)
    expected = json.loads((folder / "expected_simulated.json").read_bytes())
    survey = hp.read_scale_up(
        folder / "simulated_frame.csv", folder / "simulated_known.csv", 200_000
    )
    basic = hp.scale_up(survey, "hidden")
    assert [basic.estimate, basic.linearised_se] == pytest.approx(
        [expected["basic"][k] for k in ("estimate", "se")], rel=1e-9
    )
    found = hp.generalised_scale_up(survey, "hidden", folder / "simulated_members.csv")
    wanted = [expected["generalised"][key] for key in ("estimate", "Y", "v", "tau", "delta")]
    assert [
        found.estimate,
        found.reports,
        found.times_reported,
        found.visibility,
        found.popularity,
    ] == pytest.approx(wanted, rel=1e-9)


def test_a_real_file_with_other_columns(reference):
    field = reference / "field"
    survey = hp.read_scale_up(field / "rwanda_ard.csv", field / "rwanda_known_sizes.csv", 1e7)
    assert hp.scale_up(survey, "sex.workers").estimate == pytest.approx(32_219, abs=5)
    assert set(HIDDEN) <= set(survey.others) and not {"id", "sex", "region"} & set(survey.others)


def test_the_generalised_estimate_is_the_basic_one_adjusted(survey, district):
    found = hp.generalised_scale_up(survey, "sex_workers", district.members)
    adjusted = hp.scale_up(
        survey, "sex_workers", visibility=found.visibility, popularity=found.popularity
    )
    assert found.estimate == pytest.approx(adjusted.estimate)


@given(st.floats(1e-3, 1e3), st.integers(50_000, 10**8))
def test_neither_the_scale_of_the_weights_nor_the_total_matters(district, survey, scale, total):
    scaled = district.households.assign(weight=scale * district.households["weight"])
    found = hp.scale_up(
        hp.read_scale_up(scaled, district.known, total), "sex_workers", replicates=20
    )
    assert found.upper == pytest.approx(hp.scale_up(survey, "sex_workers", replicates=20).upper)


def test_simulated_sizes_are_recovered_and_covered():
    found = []
    for seed in range(60):
        district = hp.simulate_scale_up(seed=seed)
        survey = hp.read_scale_up(district.households, district.known, 200_000, missing_codes=[])
        found.append(
            hp.generalised_scale_up(survey, "sex_workers", district.members, replicates=200)
        )
    assert np.mean([one.estimate for one in found]) == pytest.approx(3000, rel=0.04)
    assert np.mean([one.lower < 3000 < one.upper for one in found]) > 0.88


def test_an_adjustment_carries_its_uncertainty_in_any_of_its_forms(survey):
    exact = hp.scale_up(survey, "sex_workers", visibility=0.6)
    assert "taken as exact" in repr(exact)
    forms = [(0.6, 0.4, 0.78), "60% (40 to 78%)", "0,6 (0,4-0,78)", stats.beta(15, 10)]
    for found in (hp.scale_up(survey, "sex_workers", visibility=form) for form in forms):
        assert (
            found.upper / found.estimate == pytest.approx(1.54, abs=0.06)
            and found.upper > exact.upper
        )


def test_trimming_drops_a_wrong_group_in_the_estimate_and_its_replicates(district, survey):
    known = dict(district.known.to_numpy()) | {"new_mothers": 30_000}
    wrong = hp.read_scale_up(district.households, known, 200_000)
    assert hp.back_estimate(wrong, trim=True).dropped == ("new_mothers",)
    right, trimmed = (
        hp.scale_up(survey, "sex_workers"),
        hp.scale_up(wrong, "sex_workers", trim=True),
    )
    assert [trimmed.estimate, trimmed.upper] == pytest.approx(
        [right.estimate, right.upper], rel=0.03
    )


def test_one_heavy_cluster_is_named_and_does_not_sink_the_lower_limit(district):
    households = district.households.assign(
        sex_workers=lambda t: t["sex_workers"].mask(t["cluster"] == 1, 20)
    )
    found = hp.scale_up(hp.read_scale_up(households, district.known, 200_000), "sex_workers")
    assert found.lower > 1100 and "One cluster made" in repr(found)


def test_missing_answers_codes_and_relations():
    text = "a,b,kin,friends,hidden\n2,4,10,20,1\n1,99,5,5,0\n3,,20,20,2\n0,0,10,10,"
    with pytest.raises(hp.InputError, match='row 3, column "b": This may be a code'):
        hp.read_scale_up(text, {"a": 10, "B": 20}, 1000)
    survey = hp.read_scale_up(text, {"a": 10, "B": 20}, 1000, missing_codes=[99])
    assert survey.degrees.tolist() == [200, 100, 300, 0]
    assert hp.scale_up(survey, "hidden").estimate == pytest.approx(1000 * 3 / 600)
    summed = hp.read_scale_up(text, None, 1000, relations=["kin", "friends"])
    assert hp.scale_up(summed, "hidden").estimate == pytest.approx(1000 * 3 / 80)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"sex_workers": 0}, {}, "Nobody reported"),
        ({"sex_workers": -2}, {}, "cannot be below 0"),
        ({"weight": -1}, {}, "weight must be above 0"),
        ({"stratum": np.arange(1000) < 20}, {}, "only cluster of its stratum"),
        ({}, {"visibility": 1.7}, "correction factor, give 1 over it"),
        ({}, {"visibility": (0.6, 0.7, 0.9)}, "between its limits"),
        ({}, {"popularity": "about one"}, "give a number"),
    ],
)
def test_refusals(district, change, options, words):
    with pytest.raises(hp.InputError, match=words):
        hp.scale_up(
            hp.read_scale_up(district.households.assign(**change), district.known, 2e5),
            "sex_workers",
            **options,
        )
