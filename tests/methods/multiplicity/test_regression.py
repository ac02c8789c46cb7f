import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import hpwidgets as hp

POPULATION = hp.simulate_network(seed=3)
UNITS, LINKS = POPULATION.tables(100)


def sample_with(**columns):
    return hp.read_multiplicity(UNITS.assign(**columns), LINKS, POPULATION.units)


def test_categories_tests_and_predictions_agree_with_a_statsmodels_formula():
    sample = sample_with()
    peer = smf.ols("w ~ caseload + district", UNITS.assign(w=sample.w())).fit(
        cov_type="HC3", use_t=True
    )
    fit = hp.multiplicity_regression(sample, ["district", "caseload"], inference="hc3")
    assert fit.terms[1] == "district = North"
    assert np.allclose(fit.coefficients[["lower", "upper"]], peer.conf_int())
    assert fit.test("district").p == pytest.approx(peer.f_test(np.eye(5)[1:4]).pvalue)
    new = pd.DataFrame({"caseload": [10, 200], "district": ["West", "East"]})
    assert np.allclose(fit.predict(new)[["lower", "upper"]], peer.get_prediction(new).conf_int())


def test_the_units_of_a_covariate_do_not_change_the_total_or_the_tests():
    small, large = (
        hp.multiplicity_regression(
            hp.read_multiplicity(
                UNITS.assign(caseload=UNITS["caseload"] * factor),
                LINKS,
                frame_size=400,
                frame_totals={"caseload": POPULATION.units["caseload"].sum() * factor},
            ),
            "caseload",
        )
        for factor in (1e-6, 1e9)
    )
    assert hp.regression_total(small).upper == pytest.approx(hp.regression_total(large).upper)
    assert small.test().p == pytest.approx(large.test().p)


def test_areas_add_up_and_a_grouped_frame_gives_the_same():
    grouped = POPULATION.units.groupby("district").agg(
        M=("unit", "size"), caseload=("caseload", "sum")
    )
    listed, summed = (
        hp.multiplicity_regression(
            hp.read_multiplicity(UNITS, LINKS, frame), ["caseload", "district"]
        )
        for frame in (POPULATION.units, grouped)
    )
    areas = hp.area_totals(listed, "district").table
    assert areas["estimate"].sum() == pytest.approx(hp.regression_total(listed).estimate)
    pd.testing.assert_frame_equal(areas, hp.area_totals(summed, "district").table)


def test_an_area_with_no_sampled_unit_rests_on_the_line():
    units = UNITS[UNITS["district"] != "West"]
    sample = hp.read_multiplicity(units, LINKS[LINKS["unit"].isin(units["unit"])], POPULATION.units)
    fit = hp.multiplicity_regression(sample, "caseload")
    west = hp.area_totals(fit, "district")["West"]
    line = fit.predict(POPULATION.units[POPULATION.units["district"] == "West"])["estimate"]
    assert west.estimate == pytest.approx(line.sum())
    assert west.lower is None
    assert west.sparse


def test_an_area_whose_units_report_nobody_still_has_an_upper_limit():
    west = UNITS.loc[UNITS["district"] == "West", "unit"]
    sample = hp.read_multiplicity(UNITS, LINKS[~LINKS["unit"].isin(west)], POPULATION.units)
    area = hp.area_totals(hp.multiplicity_regression(sample, "caseload"), "district")["West"]
    # With no events, the exact Poisson limit is 3.69; here an event is the largest unit.
    assert area.lower <= 0 < 3.68 * 3 * sample.w().max() < area.upper


def test_the_default_slope_covers_an_extreme_population_and_agrees_with_its_p_value():
    people = hp.simulate_network(2000, 150, skew=1.5, noise=1.0, seed=3)
    slope, rng = np.polyfit(people.units["caseload"], people.w(), 1)[0], np.random.default_rng(1)
    samples = (hp.read_multiplicity(*people.tables(300, rng), frame_size=2000) for _ in range(300))
    rows = pd.concat(hp.multiplicity_regression(s, "caseload").coefficients for s in samples)
    assert ((rows["p"] > 0.05) == (rows["lower"] * rows["upper"] < 0)).all()
    slopes = rows.loc["caseload"]
    assert ((slopes["lower"] <= slope) & (slope <= slopes["upper"])).mean() > 0.93


def test_residual_checks_find_a_curve_and_unequal_spread_only_where_there_is_one():
    rng = np.random.default_rng(1)

    def alarms(shape):
        x, noise = rng.uniform(1, 5, 200), rng.uniform(-1, 1, 200)
        sample = hp.read_multiplicity(pd.DataFrame({"x": x, "w": shape(x, noise)}), frame_size=9000)
        found = hp.residual_checks(hp.multiplicity_regression(sample, "x"))
        return found.curve_p < 0.05, found.spread_p < 0.05

    false = np.mean([alarms(lambda x, noise: x + noise) for _ in range(300)], axis=0)
    assert false == pytest.approx([0.05, 0.05], abs=0.03)
    assert all(alarms(lambda x, noise: x**2 + x * noise))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (UNITS["caseload"] * 2, '"z" is constant, or follows'),
        ([np.nan, *range(99)], 'row 2, column "z": It is empty'),
        (["12", "1O", *map(str, range(98))], 'row 3, column "z": This is no number'),
        (["a", *["b"] * 99], 'row 2, column "z": No other unit'),
        ([1, *[0] * 99], "row 2: A coefficient rests on this unit alone"),
    ],
)
def test_a_covariate_that_cannot_be_used_is_named(values, message):
    with pytest.raises(hp.InputError, match=message):
        hp.multiplicity_regression(sample_with(z=values), ["caseload", "z"])


def test_a_frame_mean_in_place_of_a_total_is_refused():
    sample = hp.read_multiplicity(UNITS, LINKS, frame_size=400, frame_totals={"caseload": 55})
    with pytest.raises(hp.InputError, match="not their mean"):
        hp.regression_total(hp.multiplicity_regression(sample, "caseload"))


def test_areas_never_single_out_units_and_share_the_checks_of_the_total():
    fit = hp.multiplicity_regression(sample_with(), "caseload")
    for column in ("unit", "caseload"):
        with pytest.raises(hp.InputError, match="larger areas"):
            hp.area_totals(fit, column)
    means = POPULATION.units.groupby("district").agg(
        M=("unit", "size"), caseload=("caseload", "mean")
    )
    fit = hp.multiplicity_regression(hp.read_multiplicity(UNITS, LINKS, means), "caseload")
    with pytest.raises(hp.InputError, match="not their mean"):
        hp.area_totals(fit, "district")
