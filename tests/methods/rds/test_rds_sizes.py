from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

import hpwidgets as hp
from hpwidgets.methods.rds.sspse.prior import size_prior
from hpwidgets.methods.rds.sspse.quadrature import log_integrals


@pytest.fixture(scope="module")
def multipliers(town, survey):
    return [hp.multiplier(count, survey, name) for name, count in town.counts.items()]


@pytest.fixture(scope="module")
def size(survey):
    return hp.sspse(survey, 2000)


def test_a_multiplier_leads_back_to_its_own_population_size(survey, multipliers):
    found = multipliers[0]
    share = hp.rds_estimate(survey, "got_object", "ss", found.estimate, 0).table.loc[1, "estimate"]
    assert 450 / share == pytest.approx(found.estimate)
    assert (found.lower, found.upper) == pytest.approx([450 / p for p in found.proportion[:0:-1]])


def test_multipliers_recover_the_size_and_their_correlation(town):
    found = np.array(
        [
            [
                hp.multiplier(town.counts[v], s, v, replicates=100)
                for v in ("used_service", "at_event")
            ]
            for s in (town.survey(seed=seed) for seed in range(100))
        ]
    )
    errors = np.log([[m.estimate / 3000 for m in pair] for pair in found])
    assert abs(errors.mean()) < 0.03
    assert np.mean([m.lower < 3000 < m.upper for m in found.flat]) > 0.89
    carried = np.mean([np.dot(a.loadings, b.loadings) for a, b in found])
    assert carried > 0.2
    assert carried == pytest.approx(np.corrcoef(errors.T)[0, 1], abs=0.2)


def test_a_subgroups_multiplier_gives_the_subgroups_size(town):
    count = int((town.traits["used_service"] * town.traits["hiv"]).sum())
    surveys = (town.survey(seed=seed).where("hiv", 1) for seed in range(20))
    sizes = [hp.multiplier(count, s, "used_service", replicates=20).estimate for s in surveys]
    assert np.mean(sizes) == pytest.approx(600, rel=0.08)


def test_the_correlation_reaches_the_consensus_and_survives_the_study_file(
    multipliers, size, tmp_path
):
    estimates = [*multipliers, size]
    matrix = np.eye(4)
    matrix[:3, :3] = 0.99 * np.corrcoef([m.loadings for m in multipliers]) + 0.01 * np.eye(3)
    expected = hp.triangulate(estimates, correlation=matrix).upper
    assert hp.triangulate(estimates).upper == pytest.approx(expected)
    assert hp.triangulate(estimates, correlation=np.eye(4)).upper != pytest.approx(
        expected, rel=1e-3
    )
    study = hp.Study.load(hp.Study.of(estimates).save(tmp_path / "a.hpstudy"))
    assert study.consensus().upper == pytest.approx(expected)
    assert [len(row.loadings) for row in study.sites[0].triangulation.estimates] == [3, 3, 3, 0]


def test_multipliers_of_two_surveys_are_independent(town, multipliers):
    other = hp.multiplier(450, town.survey(seed=2), "got_object")
    assert hp.triangulate([multipliers[0], other]).model.links is None


@pytest.mark.parametrize(
    "words", [("No", "Yes", "Don't know"), (0, 1, 99), (2, 1, 9), ("non", "OUI", "refus")]
)
def test_yes_is_recognised_and_an_unknown_answer_is_no_no(table, words):
    unknown = table.index % 9 == 0
    blank = hp.read_rds(table.assign(got_object=table["got_object"].mask(unknown)))
    table["got_object"] = np.array(words)[table["got_object"].mask(unknown, 2)]
    level = 1 if words[1] == 1 else None
    found = hp.multiplier(450, hp.read_rds(table), "got_object", level)
    assert found.upper == hp.multiplier(450, blank, "got_object").upper
    assert f'"{words[2]}" as unknown' in repr(found)


def test_several_answers_can_mean_yes(table, multipliers):
    table["said"] = np.where(
        table["got_object"], np.where(table.index % 2, "Yes", "Yes, twice"), "No"
    )
    table["visits"] = table["got_object"] * (1 + table.index % 3)
    survey = hp.read_rds(table)
    for found in (
        hp.multiplier(450, survey, "said"),
        hp.multiplier(450, survey, "visits", [1, 2, 3]),
    ):
        assert found.upper == multipliers[0].upper


def test_a_resorted_file_is_the_same_survey(table, multipliers):
    again = hp.multiplier(450, hp.read_rds(table.sample(frac=1, random_state=1)), "got_object")
    assert again.shared_survey == multipliers[0].shared_survey
    assert again.loadings == pytest.approx(multipliers[0].loadings)


def test_typed_proportions():
    found = hp.multiplier(600, proportion=0.2, sample_size=400)
    assert found.proportion[1:] == pytest.approx(proportion_confint(40, 200, method="wilson"))
    assert hp.multiplier(600, proportion=0.02, lower=0, upper=0.05).upper < 1e5
    wider = hp.multiplier(600, proportion=0.2, sample_size=400, count_se=60)
    assert wider.lower < found.lower
    assert wider.upper > found.upper


@pytest.mark.parametrize(
    ("count", "answers", "words"),
    [
        (450, 0, "proportion is zero"),
        (450, 1, "Everyone"),
        (20, None, "57 people said yes"),
        (0, None, "The count"),
    ],
)
def test_a_multiplier_that_does_not_exist_is_explained(table, count, answers, words):
    survey = hp.read_rds(table if answers is None else table.assign(got_object=answers))
    with pytest.raises(hp.InputError, match=words):
        hp.multiplier(count, survey, "got_object", 1)


def test_an_estimate_below_the_people_seen_is_left_out_of_a_consensus(survey, multipliers):
    for impossible in (
        hp.multiplier(60, survey, "got_object", method="rds2"),
        hp.multiplier(60, proportion=0.2, sample_size=400),
    ):
        assert impossible.confidence == 0
        assert "cannot be right" in repr(impossible)
        assert hp.triangulate([impossible, *multipliers]).weights[0] == 0
    assert hp.multiplier(70, survey, "got_object").lower == 70 + 343


def test_a_plan_gives_the_precision_of_simulated_studies():
    plan = hp.plan_multiplier(5000, objects=1000, design_effect=1)
    sizes = (
        1000 * plan.sample_size / np.random.default_rng(1).binomial(plan.sample_size, 0.2, 20_000)
    )
    assert np.ptp(np.quantile(sizes, [0.025, 0.975])) / 2 / 5000 == pytest.approx(0.25, abs=0.025)
    for given_ in ({}, {"sample_size": 400}):
        assert hp.plan_multiplier(5000, **given_).precision == pytest.approx(0.25, abs=0.001)


@given(st.integers(30, 5000), st.floats(1.6, 2000), st.none() | st.floats(1.05, 1.3))
def test_the_prior_has_the_median_and_quartile_asked_for(sampled, ratio, spread):
    median = sampled * ratio
    prior = size_prior(sampled, median, spread and spread * median + 1, None)
    assert prior.quantile(0.5) == pytest.approx(median, rel=1e-3)
    assert not spread or prior.quantile(0.75) == pytest.approx(spread * median + 1, rel=1e-3)


def test_quadrature_finds_a_far_and_narrow_ridge():
    covariance = np.array([[1, 0.999], [0.999, 1]]) * 1e-3

    def log_density(_, points):
        return -np.einsum("gpi,ij,gpj->gp", points - 5, np.linalg.inv(covariance), points - 5) / 2

    found, _ = log_integrals(log_density, np.zeros((1, 2)), np.ones(2))
    assert found[0] == pytest.approx(np.log(2 * np.pi * np.linalg.det(covariance) ** 0.5))


def test_sspse_covers_sizes_that_are_drawn_from_its_prior():
    rng = np.random.default_rng(1)
    truths = size_prior(200, 500, None, None).quantile(rng.uniform(0.03, 1, 80)).astype(int)
    places = []
    for seed, truth in enumerate(truths.tolist()):
        result = hp.sspse(hp.simulate_population(truth, seed=seed).survey(200, seed=seed), 500)
        places.append(np.searchsorted(result.quantile([0.025, 0.25, 0.75, 0.975]), truth))
    counts = np.bincount(places, minlength=5)
    assert counts[[0, 4]].sum() <= 8
    assert 28 <= counts[2] <= 52


@pytest.mark.parametrize("visibility", [False, True])
def test_sspse_says_whether_the_data_or_the_prior_decide(survey, visibility):
    village = hp.simulate_population(500).survey(400)
    small, large = (hp.sspse(s, 1200, visibility=visibility) for s in (village, survey))
    assert "weigh more" in small.verdict
    assert "add little" in large.verdict
    assert small.estimate < 900
    assert large.sensitivity["estimate"].is_monotonic_increasing


def test_imputed_visibility_is_nearer_the_truth_than_the_reports(town):
    true, reported = (town.survey(misreporting=error) for error in (0, 0.6))
    imputed = hp.sspse(reported, 3000, visibility=True).visibility

    def error(sizes):
        return np.log(sizes / true.degrees).std()

    assert error(imputed) < error(reported.degrees)
    assert hp.rds_weights(reported.with_degrees(imputed)).idxmax() == imputed.idxmin()


def test_sspse_refuses_what_cannot_inform_it(table, survey):
    with pytest.raises(hp.InputError, match="same network size"):
        hp.sspse(hp.read_rds(table.assign(network_size=10)), 3000)
    with pytest.raises(hp.InputError, match="With 400 people surveyed"):
        hp.sspse(survey, 300)


def test_a_prior_inside_an_sspse_counts_once(multipliers, size):
    prior, bounds = hp.Prior(2000, 3000, upper=20_000), hp.Prior(upper=20_000)
    once = hp.triangulate([*multipliers, size], prior)
    assert once.upper == hp.triangulate([*multipliers, size], bounds).upper
    assert "must not count twice" in once.cautions[0]
    without = hp.triangulate(multipliers, prior).upper
    assert hp.triangulate([*multipliers, size.left_out()], prior).upper == pytest.approx(without)
    assert hp.influence(once).rows[3].upper == pytest.approx(without)
    assert (
        "prior of its own" in hp.triangulate([*multipliers, size], hp.Prior(5000, 7000)).cautions[0]
    )
    with pytest.raises(hp.InputError, match="both would count twice"):
        hp.triangulate([size, size.with_prior(3000)])
    assert (
        "each have a prior" in hp.triangulate([size, replace(size, shared_survey="")]).cautions[0]
    )
    (typed,) = hp.read_estimates(
        "method,estimate,lower,upper,prior median\nSS-PSE,3000,1000,9000,2000"
    )
    assert hp.triangulate([typed], prior).model.prior.flat
