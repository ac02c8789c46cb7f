import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import hpwidgets as hp
from hpwidgets.core.replicates import convergence
from hpwidgets.methods.capture.averaging import decomposable_graphs
from hpwidgets.methods.capture.captures import Captures


def tables(lists, most=6):
    cell = st.just(0) | st.integers(0, most)
    counts = st.lists(cell, min_size=2**lists - 1, max_size=2**lists - 1)
    made = counts.map(lambda seen: Captures(tuple("abcde"[:lists]), np.array([0.0, *seen])))
    return made.filter(lambda captures: captures.shared.diagonal().all())


@pytest.fixture(scope="module")
def town():
    return hp.read_captures(hp.data_path("town_lists_simulated.csv"))


def test_every_model_agrees_with_statsmodels(town):
    ranking = hp.model_search(town)
    for model, row in zip(ranking.models, ranking.table.itertuples(), strict=True):
        fit = sm.GLM(town.seen, model.design[1:], sm.families.Poisson()).fit(tol=1e-12)
        unseen = np.exp(fit.params[0])
        wanted = [
            len(town) + unseen,
            np.sqrt(unseen + unseen**2 * fit.bse[0] ** 2),
            fit.deviance,
            fit.aic,
        ]
        assert [row.estimate, row.se, row.deviance, row.aic] == pytest.approx(
            wanted, rel=1e-5, abs=1e-6
        )


def exists_by_linear_programming(design, seen):
    """The cells that some table with the same margins fills must determine the intercept."""
    filled = [
        count > 0
        or -linprog(-np.eye(len(seen))[cell], A_eq=design.T, b_eq=design.T @ seen).fun > 1e-7
        for cell, count in enumerate(seen)
    ]
    rank = np.linalg.matrix_rank
    return rank(design[filled]) == rank(np.vstack([design[filled], np.eye(design.shape[1])[0]]))


@settings(max_examples=25)
@given(tables(3) | tables(4))
def test_an_estimate_is_given_exactly_where_it_exists(captures):
    try:
        ranking = hp.model_search(captures)
    except hp.InputError:
        assert captures.frequencies[0] == len(captures) or len(captures) in captures.shared
        return
    for model, size in list(zip(ranking.models, ranking.figures["estimate"], strict=True))[
        :: len(ranking.models) // 8
    ]:
        assert np.isfinite(size) == exists_by_linear_programming(model.design[1:], captures.seen), (
            model.name
        )


@given(
    tables(2, 10**6) | tables(3, 50) | tables(4, 3),
    st.sampled_from([None, "chao", "darroch", "normal"]),
)
def test_any_table_gives_ordered_limits_or_a_reason(captures, heterogeneity):
    for method in (
        lambda c: hp.loglinear(c, heterogeneity=heterogeneity),
        hp.model_average,
        hp.two_lists,
    ):
        try:
            found = method(captures)
        except hp.InputError:
            continue
        assert len(captures) - 1e-6 <= found.lower <= found.estimate + 1e-6 <= found.upper + 1e-3
        assert np.isfinite(found.upper) or found.confidence == 0


def test_the_order_of_the_lists_does_not_matter(town):
    turned = hp.read_captures(town.table[["event", "outreach", "key_ring", "clinic", "count"]])
    assert hp.model_average(turned).upper == hp.model_average(town).upper
    assert hp.model_average(turned).graphs[0][0] == "[24,1,3]"
    assert hp.loglinear(turned, [("Clinic", "outreach")]).upper == pytest.approx(
        hp.loglinear(town, "[12]").upper
    )


@pytest.mark.parametrize(("lists", "count"), [(3, 8), (4, 61), (5, 822)])
def test_the_graphs_are_the_chordal_ones(lists, count):
    complete, signs = decomposable_graphs(lists)
    assert len(complete) == count
    for sets, sign in zip(complete[::7], signs[::7], strict=True):
        graph = nx.empty_graph(lists)
        graph.add_edges_from(
            (a, b) for a, b in itertools.combinations(range(lists), 2) if sets[1 << a | 1 << b]
        )
        assert {sum(1 << j for j in clique) for clique in nx.chordal_graph_cliques(graph)} == set(
            np.flatnonzero(sign > 0)
        )


def test_one_latent_class_is_the_exact_posterior_of_independent_lists():
    from scipy.special import betaln, gammaln

    captures = hp.simulate_captures(400, [90, 70, 60])
    sizes = np.arange(len(captures), 3000)
    log_mass = gammaln(sizes) - gammaln(sizes - len(captures) + 1)
    log_mass += sum(betaln(1 + size, 1 + sizes - size) for size in captures.shared.diagonal())
    below = np.exp(log_mass - log_mass.max()).cumsum()
    found = hp.latent_class(captures, classes=1, draws=4000)
    wanted = sizes[np.searchsorted(below / below[-1], [0.5, 0.025, 0.975])]
    assert [found.estimate, found.lower, found.upper] == pytest.approx(wanted, rel=0.015)


def test_the_effective_size_is_that_of_a_known_process():
    from scipy.signal import lfilter

    chains = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=(8, 4000)))
    effective, r_hat = convergence(chains)
    assert effective == pytest.approx(32_000 / 9, rel=0.3) and r_hat < 1.01
    assert convergence(chains + np.arange(8)[:, None])[1] > 1.5


def test_no_cap_cuts_an_interval():
    sparse = hp.simulate_captures(200_000, [900, 900, 900])
    for found in (
        hp.loglinear(sparse),
        hp.model_average(sparse),
        hp.latent_class(sparse, draws=200),
    ):
        assert found.upper > 50 * len(sparse)


def test_without_overlap_no_method_gives_a_number():
    apart = hp.read_captures("history,count\n100,40\n010,30\n001,20")
    for method in (hp.loglinear, hp.model_search, hp.chosen_model):
        with pytest.raises(hp.InputError, match="overlap too little"):
            method(apart)
    for found in (
        hp.model_average(apart),
        hp.latent_class(apart, draws=40),
        hp.two_lists(40, 30, 0),
    ):
        assert found.confidence == 0 and "no reliable estimate" in str(found)


def test_models_that_disagree_widely_give_a_range_and_no_figure():
    lists = hp.simulate_captures(3000, [200] * 3, variation=5, seed=2)
    assert "do not settle" in hp.heterogeneity_models(lists, "aic").statement
    found = [
        hp.chosen_model(
            hp.simulate_captures(3000, [200] * 3, variation=3, seed=s), "aic", replicates=50
        )
        for s in range(8)
    ]
    assert any("disagree widely" in str(one) for one in found) and any(one.settled for one in found)


def test_averaging_and_choosing_recover_a_simulated_size():
    studies = [
        hp.simulate_captures(3000, [600, 500, 400], odds_ratio=2.5, seed=s) for s in range(40)
    ]
    for method in (hp.model_average, lambda c: hp.chosen_model(c, replicates=100)):
        found = list(map(method, studies))
        assert np.median([one.estimate for one in found]) == pytest.approx(3000, rel=0.05)
        assert np.mean([one.lower < 3000 < one.upper for one in found]) > 0.87
    assert hp.loglinear(studies[0]).upper < 3000


def test_many_lists_are_searched_step_by_step():
    ranking = hp.model_search(hp.simulate_captures(5000, [700] * 7, odds_ratio=3))
    assert ranking.table.index[0] == "[12,3,4,5,6,7]"


def test_an_assumed_odds_ratio_undoes_dependence():
    captures = hp.simulate_captures(50_000, [9000, 8000], odds_ratio=2)
    found = hp.two_lists(captures, odds_ratio=2)
    assert found.lower < 50_000 < found.upper and hp.two_lists(captures).upper < 40_000
    assert hp.two_lists(170, 120, 30, includes_both=False) == hp.two_lists(200, 150, 30)


def test_power_counts_a_failed_study_as_a_miss():
    small = hp.capture_power(5000, [40, 40, 40])
    assert (
        small.failed > 0.2 and small.coverage <= 1 - small.failed and "too small" in small.statement
    )


def test_strata_are_fitted_alone_and_added():
    parts = [hp.simulate_captures(size, [300, 250, 200], seed=size) for size in (1000, 4000)]
    both = hp.read_captures(
        pd.concat(part.table.assign(site=site) for part, site in zip(parts, "AB", strict=True))
    )
    for method in (hp.loglinear, hp.model_average):
        found = method(both)
        assert found.estimate == pytest.approx(
            sum(method(part).estimate for part in parts), rel=0.01
        )
        assert found.lower < 5000 < found.upper and list(found.parts) == ["A", "B"]


SAME = [
    "a;b;N\nOui;Oui;2\nOUI;non;1\nNon;oui;3",
    "Capture study\n\nid,a,b,sex\n1,x,x,F\n2,X,x,M\n3,x,,F\n4,,x,M\n5,,x,M\n6,,x,F",
    "source1,source2,hiv,total\n1,1,0,2\n1,1,1,2\n1,0,0,1\n0,1,1,1\n0,1,0,1\n0,1,0,1",
    "a,b,cases\n1,1,2\n1,0,1\n0,1,3\n0,0,9",
    "history,count\n11,2\n10,1\n1,3\nTotal,6",
    "code,list\n007,a\nX2,a\nX3,a\n7,B\nx2,b\nY1,b\nY2,b\nY3,b\nY3,b",
    "a,b\nP1,p1\nP2,P2\nP3,P4\n,P5\n,P6",
    "round,had 1,n\nRound 1,,3\nRound 2,yes,2\nRound 2,no,3",
    "N°,a,b\n1,1,1\n2,1,1\n3,1,0\n4,0,1\n5,0,1\n6,0,1",
    "No,a,b\n1,P1,p1\n2,P2,P2\n3,P3,P4\n4,,P5\n5,,P6",
    "site,a,b,cases\nX,1,1,2\nX,1,0,1\nX,0,1,3\nTotal X,1,1,2",
    "sex,a,b,cases\nF,1,1,2\nF,1,0,1\nF,0,1,3\nM,1,1,0\nM,1,0,0\nM,0,1,0",
    "id,list,seen\n"
    + "\n".join(
        f"P{n},a,{a}\nP{n},b,{b}" for n, (a, b) in enumerate(["11", "11", "10", "01", "01", "01"])
    ),
    "wave,had1,count\n1,0,3\n2,1,2\n2,0,3",
    "a,b\nTRUE,TRUE\nTRUE,TRUE\nTRUE,FALSE\nFALSE,TRUE\nFALSE,TRUE\nFALSE,TRUE",
]


@pytest.mark.parametrize("text", SAME)
def test_tables_as_people_type_them_give_the_same_counts(text):
    assert hp.read_captures(text).counts.tolist() == [0, 1, 3, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,count\n1,1,2\n1,0,-1\n0,1,3", 'row 3, column "count": A count is a whole'),
        ("a,b,count\n1,1,2\n1,0,\n0,1,3", 'row 3, column "count": It is empty'),
        ("a,b\n" + "1,1\n1,0\n0,1\n" * 3 + "1,?", 'row 11, column "b": Enter 1 or yes'),
        ("a,b\n" + "1,1\n1,0\n0,1\n" * 3 + "1,", 'row 11, column "b": Enter 1 or yes'),
        ("id,a,b\nSecret,1,1\nSecret,1,0\nZ,0,1", "rows 2 and 3.*same id"),
        ("a,b,c,count\n1,1,0,2\n1,0,0,1\n0,1,0,3", 'nobody is on "c"'),
        ("history,count\n011,2\n10,1", "Other histories have 3 digits"),
        ("round,had1,count\n1,,3\n2,1,5\n2,0,3", "rows 2 and 3.*than were given them"),
        ("a,b\n1,1\n1,0\n0,1", "looks like a table of counts"),
        ("a,b,c\n" + "1,1,2\n1,0,2\n0,1,1\n0,0,1\n" * 3, 'another list may be among "c"'),
        ("a,b,on_art\n" + "1,1,1\n1,0,1\n0,1,0\n1,0,0\n" * 20, 'nobody is on "on_art" alone'),
        ("id,list,site\n" + "Secret,a,bar\nSecret,b,street\nZ,b,bar", "several strata"),
        ("name,age\nSecret,30\nSecret,31", "0 lists were found"),
    ],
)
def test_a_fault_is_refused_by_row_and_quotes_nobody(text, words):
    with pytest.raises(hp.InputError, match=words) as caught:
        hp.read_captures(text)
    assert "Secret" not in str(caught.value)
