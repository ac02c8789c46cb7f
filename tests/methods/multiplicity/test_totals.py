from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hpwidgets as hp
from benchmarks.multiplicity_coverage import coverage

LINKS = "unit,person,multiplicity,hiv\nA,p,1,yes\nA,q,2,no\nB,q,2,no\n"


def small_population(seed, strata):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"unit": np.arange(7), "stratum": np.array(list(strata))})
    ties = [(u, p) for p in range(6) for u in rng.choice(7, rng.integers(1, 4), replace=False)]
    links = pd.DataFrame(ties, columns=["unit", "person"]).merge(frame)
    split = pd.crosstab(links["person"], links["stratum"]).reindex(
        columns=sorted(set(strata)), fill_value=0
    )
    people = split.add_prefix("m_").assign(multiplicity=split.sum(axis=1), y=rng.integers(1, 9, 6))
    return frame, links, links.drop(columns="stratum").join(people, on="person"), people["y"].sum()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("strata", "n"), [("aaaaaaa", 3), ("aaaabbb", 2)])
def test_totals_and_variances_are_unbiased_over_every_possible_sample(seed, strata, n):
    frame, everyone, links, truth = small_population(seed, strata)
    found = []
    for parts in product(*(combinations(own, n) for _, own in frame.groupby("stratum")["unit"])):
        units = frame.loc[np.concatenate(parts)]
        reports = links[links["unit"].isin(units["unit"])]
        sample = hp.read_multiplicity(units, reports, frame, all_links=everyone)
        plain, distinct = hp.multiplicity_total(sample), hp.horvitz_thompson(sample)
        exact = np.nan if "not available" in " ".join(distinct.cautions) else distinct.se or 0
        found.append([plain.estimate, distinct.estimate, plain.se or 0, exact])
    estimates, errors = np.hsplit(np.array(found), 2)
    assert estimates.mean(axis=0) == pytest.approx([truth, truth], rel=1e-9)
    variances = np.mean(errors**2, axis=0)
    assert variances[0] == pytest.approx(estimates[:, 0].var(), rel=1e-9)
    assert np.isnan(variances[1]) or variances[1] == pytest.approx(estimates[:, 1].var(), rel=1e-9)


def test_with_single_ties_horvitz_thompson_is_the_multiplicity_total():
    population = hp.simulate_network(60, 200, other_ties=0)
    tables = (*population.tables(15), population.units)
    plain = hp.multiplicity_total(hp.read_multiplicity(*tables))
    for everyone in (None, population.links):
        distinct = hp.horvitz_thompson(hp.read_multiplicity(*tables, all_links=everyone))
        assert (distinct.estimate, distinct.se) == pytest.approx((plain.estimate, plain.se))


@pytest.mark.parametrize("population", ["clinics", "rare, skewed"])
def test_every_default_interval_covers_92_percent_of_2000_samples(population):
    holds = coverage(population)["holds"]
    textbook = ["slope, classical", "slope, hc3", "total, textbook log"]
    assert holds.drop([*textbook, "slope, robust"]).between(0.92, 0.995).all()
    # The slope's allows for one more large unit, which these populations seldom have.
    assert 0.92 <= holds["slope, robust"] < 0.999
    assert holds["slope, classical"] < 0.7


def test_the_interval_is_fay_and_feuers_at_many_degrees_of_freedom():
    units = pd.DataFrame({"w": np.tile([0.0, 1, 2, 1], 5000)})
    total = hp.multiplicity_total(hp.read_multiplicity(units, frame_size=200_000))
    mean, variance = total.estimate + 18, total.se**2 + 18**2
    assert total.upper == pytest.approx(
        stats.gamma.ppf(0.975, mean**2 / variance, 0, variance / mean), rel=1e-5
    )


def test_few_reports_are_called_sparse_and_none_give_no_interval():
    few = hp.multiplicity_total(hp.read_multiplicity(links=LINKS, sampled=30, frame_size=300))
    assert few.sparse
    assert "too sparse" in repr(few)
    assert few.seen == 2
    assert few.lower > 0
    none = hp.multiplicity_total(
        hp.read_multiplicity(links="unit,multiplicity\n", sampled=30, frame_size=300)
    )
    assert (none.estimate, none.lower, none.upper) == (0, None, None)
    assert "Nobody" in repr(none)


def test_a_lonely_stratum_gives_no_interval_unless_it_is_taken_whole():
    units = "unit,stratum\nA,big\nB,small\nC,small\n"
    for size, has_interval in ((1, True), (4, False)):
        sample = hp.read_multiplicity(units, LINKS, frame_size={"big": size, "small": 10})
        total = hp.multiplicity_total(sample)
        assert total.estimate == size * 1.5 + 5 * 0.5
        assert (total.lower is not None) == has_interval != ("Merge" in repr(total))


def test_a_census_has_no_sampling_error():
    total = hp.multiplicity_total(hp.simulate_network(20, 50).sample(20))
    assert (total.estimate, total.lower, total.upper, total.seen) == pytest.approx((50,) * 4)


def test_weights_alone_and_replacement_drop_the_finite_population_correction():
    weighted = hp.read_multiplicity("unit,weight\nA,10\nB,10\nC,10\n", LINKS)
    replaced = hp.read_multiplicity(links=LINKS, sampled=3, frame_size=30, with_replacement=True)
    for sample in (weighted, replaced):
        assert hp.multiplicity_total(sample).se == pytest.approx(30 * stats.sem([1.5, 0.5, 0]))


def test_two_lists_give_hartleys_estimator_with_equal_weights():
    people = "list,multiplicity\nclinic,1\nclinic,2\nclinic,1\nshelter,2\nshelter,1\n"
    sample = hp.read_multiple_frames(people, {"clinic": 300, "shelter": 100})
    only_one, both = 300 * 2 / 3 + 100 / 2, (300 / 3 + 100 / 2) / 2
    assert hp.multiplicity_total(sample).estimate == pytest.approx(only_one + both)
    with pytest.raises(hp.InputError, match=r"row 7.*more than the 2 lists"):
        hp.read_multiple_frames(people + "shelter,3\n", {"clinic": 300, "shelter": 100})


def test_service_enumeration_averages_to_the_number_of_users_over_the_days():
    used = np.random.default_rng(1).random((40, 7)) < 0.4
    days = used.sum(axis=1)
    estimates = [hp.service_enumeration(days[today], 7).estimate for today in used.T]
    assert np.mean(estimates) == pytest.approx(np.count_nonzero(days))


def test_sensitivity_undoes_the_errors_that_it_names():
    population = hp.simulate_network(50, 200)
    for column, row in ((lambda m: m * 1.25, 2), (lambda m: m, 0)):
        links = population.links.assign(multiplicity=column(population.links["multiplicity"]))
        table = hp.multiplicity_sensitivity(
            hp.read_multiplicity(population.units, links, frame_size=50)
        ).table
        assert table["estimate"].iloc[row] == pytest.approx(200)
    assert table["estimate"].iloc[1] == pytest.approx(250)


def test_a_total_goes_into_a_consensus():
    total = hp.multiplicity_total(hp.simulate_network().sample(80)).scored(60, "Clinic users only")
    plain = hp.Estimate(total.name, total.estimate, total.lower, total.upper, 60)
    other = hp.Estimate("Other", 1000, 800, 1300)
    assert hp.triangulate([total, other]).estimate == hp.triangulate([plain, other]).estimate
