import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpwidgets as hp
from hpwidgets.methods.rds.estimator import INTERVALS_OF, Estimator
from hpwidgets.methods.rds.sample import sample_of
from hpwidgets.methods.rds.weights import ss_weights

PAIRS = [(method, interval) for method in INTERVALS_OF for interval in INTERVALS_OF[method]]


def point(survey, variable="hiv", method="ss", **options):
    return hp.rds_estimate(survey, variable, method, 3000, 0, **options).table["estimate"]


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=40), st.floats(1, 1e6))
def test_ss_weights_add_up_to_the_population_and_fall_with_degree(degrees, ratio):
    degrees = np.sort(np.array(degrees, dtype=float))
    weights = ss_weights(degrees, ratio * len(degrees))
    assert weights.sum() == pytest.approx(ratio * len(degrees), rel=1e-8)
    assert weights.min() >= 1
    assert (np.diff(weights) <= 0).all()


def test_ss_weights_undo_simulated_successive_sampling():
    rng = np.random.default_rng(1)
    degrees = np.repeat([2.0, 6, 20], [500, 300, 200])
    totals = np.zeros(3)
    for _ in range(200):
        drawn = rng.choice(degrees, 500, replace=False, p=degrees / degrees.sum())
        totals += np.bincount(np.searchsorted([2, 6, 20], drawn), ss_weights(drawn, 1000)) / 200
    assert totals == pytest.approx([500, 300, 200], rel=0.01)


def test_ss_runs_from_the_sample_mean_to_rds2(survey):
    for size, other in ((400, "mean"), (1e10, "rds2")):
        found = hp.rds_estimate(survey, "hiv", "ss", size, 50).table["estimate"]
        assert found.tolist() == pytest.approx(point(survey, method=other).tolist(), abs=1e-6)


def test_estimators_recover_the_truth_and_default_intervals_cover_it(town):
    surveys = [town.survey(seed=seed) for seed in range(60)]
    for method in ("ss", "rds2", "rds1", "hcg", "mean"):
        found = pd.DataFrame(
            [hp.rds_estimate(s, "hiv", method, 3000, 100).table.loc[1] for s in surveys]
        )
        assert (abs(found["estimate"].mean() - 0.2) < 0.015) == (method != "mean")
        assert method == "mean" or ((found["lower"] < 0.2) & (found["upper"] > 0.2)).mean() > 0.85


@pytest.mark.parametrize(("method", "interval"), [p for p in PAIRS if p[1] != "binomial"])
@pytest.mark.parametrize("labels", [("a", "b"), ("b", "a")])
def test_replicates_centre_on_the_estimate_however_levels_sort(table, method, interval, labels):
    sample = sample_of(hp.read_rds(table.assign(hiv=np.array(labels)[table["hiv"]])))
    estimator = Estimator(sample, sample.outcome("hiv"), method, 3000)
    found, _ = estimator.replicates(interval, sample.kept, 200, 1)
    assert found.mean(0) == pytest.approx(estimator.estimate(sample.kept), abs=0.02)


@pytest.mark.parametrize("method", ["ss", "rds1", "hcg"])
def test_the_order_of_the_rows_does_not_matter(table, survey, method):
    shuffled = hp.read_rds(table.sample(frac=1, random_state=1))
    ours, theirs = (hp.rds_estimate(s, "hiv", method, 3000).table for s in (survey, shuffled))
    assert theirs["estimate"].tolist() == pytest.approx(ours["estimate"].tolist(), abs=3e-4)
    assert theirs["se"].tolist() == pytest.approx(ours["se"].tolist(), rel=0.1)


def test_a_file_without_dates_that_is_sorted_by_degree_shows_no_depletion(table):
    undated = table.drop(columns="date")
    falling, rising = (
        hp.sspse(hp.read_rds(undated.sort_values("network_size", ascending=up)), 3000)
        for up in (False, True)
    )
    assert falling.estimate == rising.estimate > 1500
    assert "waves stand in" in " ".join(falling.cautions)


def test_a_subgroup_is_weighted_within_the_whole_survey(survey):
    weights, data = hp.rds_weights(survey, "ss", 3000), survey.data
    users = data["used_service"] == 1
    by_hand = np.average(data["hiv"][users], weights=weights[users])
    assert point(survey.where("used_service", 1))[1] == pytest.approx(by_hand)
    assert point(survey, by="used_service")[1, 1] == pytest.approx(by_hand)
    assert hp.rds_weights(survey.where("used_service", 1), "ss", 3000).equals(weights[users])
    assert weights.sum() == pytest.approx(3000)


@pytest.mark.parametrize(("method", "interval"), PAIRS)
def test_every_interval_takes_gaps_subgroups_means_and_many_variables(table, method, interval):
    table.loc[::7, ["hiv", "age"]] = np.nan
    table.loc[::11, "network_size"] = np.nan
    result = hp.rds_estimate(
        hp.read_rds(table), ["hiv", "age"], method, 3000, 50, interval=interval, by="at_event"
    )
    found = result.table
    assert found.index.names == ["variable", "at_event", "level"]
    assert len(found) == 6
    assert ((found["lower"] < found["estimate"]) & (found["estimate"] < found["upper"])).all()
    assert "37 network sizes" in repr(result)
    assert "unknown for 58" in repr(result)


def test_sites_that_did_not_recruit_each_other_are_never_pooled(town):
    tables = [town.table(100, seed=n).assign(site=site) for n, site in enumerate("AB")]
    both = hp.read_rds(pd.concat(tables))
    assert point(both.where("site", "B")).tolist() == pytest.approx(
        point(hp.read_rds(tables[1])).tolist()
    )
    with pytest.raises(hp.InputError, match="2 sites that did not recruit each other"):
        point(both)
    assert len(hp.rds_weights(both.as_one_network())) == 200


def test_rules_for_network_sizes():
    text = "id,recruiter_id,network_size,hiv\n1,,1,1\n2,1,,1\n3,1,30,0\n4,2,3,1"
    survey = hp.read_rds(text)
    for options, degrees in (
        ({}, [1, 30, 30, 3]),
        ({"missing_degree": "median", "variable": "hiv"}, [1, 2, 30, 3]),
        ({"raise_degrees": True}, [2, 30, 30, 3]),
    ):
        products = hp.rds_weights(survey, **options) * degrees
        assert np.ptp(products) < 1e-9


def test_an_answer_that_nobody_in_a_group_gave_has_no_interval(table):
    result = hp.rds_estimate(hp.read_rds(table.assign(copy=table["hiv"])), "hiv", by="copy")
    assert result.table["lower"].isna().all()
    assert "no interval" in result.cautions[0]


def test_a_seed_fixes_the_result_on_any_number_of_workers(survey):
    once = hp.rds_estimate(survey, "hiv", replicates=2000)
    with joblib.parallel_config("threading", n_jobs=2):
        assert hp.rds_estimate(survey, "hiv", replicates=2000) == once
    assert hp.rds_estimate(survey, "hiv", replicates=2000, seed=2).shares != once.shares


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("hiv", "ss"), {}, "needs the size of the population"),
        (("hiv", "ss", 399), {}, "at least the 400"),
        (("hiv", "best"), {}, "no method"),
        (("hiv", "rds2", None, 5), {}, "replicates"),
        (("hiv",), {"interval": "hcg"}, "no interval for RDS-II"),
        (("id",), {}, "identifies people"),
        (("name",), {}, "too many to be categories"),
        (("typed_age",), {}, 'rows 5 and 9, column "typed_age": This is not a number'),
        (("side", "rds1"), {}, "did not run both ways"),
        (("many", "hcg", 3000), {}, "limit of this method is 10"),
        (("coded_age",), {}, 'row 3, column "coded_age": This looks like a code'),
        (("some_names",), {}, "too many to be categories"),
        (([],), {}, "number of variables"),
    ],
)
def test_refusals_name_the_cause_and_no_person(table, arguments, options, words):
    table["name"] = "Secret " + table["id"].astype(str)
    table["typed_age"] = table["age"].astype(str).mask(table.index.isin([3, 7]), "refused")
    table["coded_age"] = table["age"].mask(table.index == 1, 999)
    table["some_names"] = table["name"].where(table.index < 8)
    table["side"] = np.where(table["recruiter_id"] == "", "seed", "recruit")
    table["many"] = [f"kind {n % 12}" for n in range(400)]
    with pytest.raises(hp.InputError, match=words) as caught:
        hp.rds_estimate(hp.read_rds(table), *arguments, **options)
    assert "Secret" not in str(caught.value)


def test_diagnostics_find_a_divided_network_and_clear_a_mixed_one(survey):
    divided = hp.simulate_population(homophily=0.99, prevalence=0.5).survey(seeds=20)
    bad, good = (hp.rds_diagnostics(s, "hiv").statements for s in (divided, survey))
    assert "more than chance" in bad["Bottlenecks"]
    assert "no sign" in good["Bottlenecks"]
    assert "seeds" in bad["Equilibrium"]
    assert "little trace" not in bad["Equilibrium"]
    assert "little trace" in good["Equilibrium"]
    assert "too many" in good["Differential activity"]


def test_diagnostics_keep_to_the_subgroup_and_to_those_who_answered(table):
    table["q"] = np.where(table["hiv"], table["network_size"] > 18, table["network_size"] < 12) * 1
    table["early"] = table["hiv"].where(table.index < 200)
    survey = hp.read_rds(table)
    assert hp.rds_diagnostics(survey.where("hiv", 1), "q").differential_activity[1] > 2
    assert len(hp.rds_diagnostics(survey, "early").convergence) == 200
    assert (
        "cannot be judged"
        in hp.rds_diagnostics(survey.where("hiv", 1), "hiv").statements["Convergence"]
    )


def test_a_mistyped_year_does_not_move_a_whole_tree(table, survey):
    table.loc[1, "date"] = "2026-03-03"
    slipped = hp.sspse(hp.read_rds(table), 2500)
    assert slipped.estimate == pytest.approx(hp.sspse(survey, 2500).estimate)
    assert "For 1 person the date" in repr(slipped)


def test_waves_to_equilibrium_agree_with_the_two_state_formula(survey):
    found = hp.rds_diagnostics(survey, "hiv")
    step = found.transitions.div(found.transitions.sum(axis=1), axis=0)
    rate, furthest = step.loc[1, 1] - step.loc[0, 1], found.equilibrium.max()
    assert found.waves_to_equilibrium[1] == np.ceil(np.log(0.02 / furthest) / np.log(rate))
    assert found.convergence[-1] == pytest.approx(point(survey, method="rds2")[1])


def test_hidden_structure_is_found_where_it_is_and_not_elsewhere(survey):
    assert "Nothing unrecorded" in hp.hidden_structure(survey, "hiv", 1).statements[0]
    table = hp.simulate_population(homophily=0.97, prevalence=0.5, seed=2).table()
    table["noisy"] = table["hiv"] ^ (np.random.default_rng(1).random(400) < 0.15)
    result = hp.hidden_structure(hp.read_rds(table), "noisy", replicates=2)
    assert result.aic_lead > 10
    assert max(result.mixing.simulated) < result.mixing.statistic


def test_the_simulated_survey_follows_the_networks_ties(town, survey):
    ends = np.repeat(np.arange(len(town)), town.degrees)
    graph = nx.Graph(zip(ends.tolist(), town.contacts.tolist(), strict=True))
    assert 2 * graph.number_of_edges() == len(ends)
    assert not nx.number_of_selfloops(graph)
    nx.set_node_attributes(graph, dict(enumerate(town.traits["hiv"].tolist())), "hiv")
    assert nx.attribute_assortativity_coefficient(graph, "hiv") == pytest.approx(0.3, abs=0.02)
    shipped = hp.read_rds(hp.data_path("town_survey_simulated.csv"))
    assert point(shipped).tolist() == point(survey).tolist()


def test_a_survey_of_fifty_thousand():
    population = hp.simulate_population(150_000, mean_degree=8)
    survey = population.survey(50_000, seeds=50)
    for method in ("ss", "hcg"):
        found = hp.rds_estimate(survey, "hiv", method, 150_000, 40).table.loc[1]
        assert found["lower"] - 0.005 < 0.2 < found["upper"] + 0.005
    assert hp.sspse(survey, 300_000).estimate == pytest.approx(150_000, rel=0.3)
