from itertools import product
from math import comb, inf, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import stats

import hpwidgets as hp
from hpwidgets.methods.grammars.builtin import MODELS, BuiltIn, nested_in
from hpwidgets.methods.grammars.model import RecruitmentModel

TWO_KINDS = {
    "seed_2": 0.3,
    "p_1": (0.1, 0.1, 0.1, 0.7),
    "p_2": (0.5, 0.4, 0.05, 0.05),
    "switch_1": 0.25,
    "switch_2": 0.1,
}


def random_model(name, seed, levels="AB"):
    family = BuiltIn(name, 3, levels)
    x = family.space.random(np.random.default_rng(seed))
    return RecruitmentModel(family, x, x)


@pytest.fixture(scope="module")
def syphilis(tijuana):
    return hp.encode(tijuana, "syphilis", levels=["yes", "no"])


def test_the_papers_toy_string():
    toy = hp.parse_forest("(.(..))", coupons=3)
    free, binomial = hp.fit_grammar(toy, "M1"), hp.fit_grammar(toy, "m1_binomial")
    assert np.exp([free.log_likelihood, binomial.log_likelihood]) == pytest.approx(
        [4 / 27, 0.0255085], 1e-5
    )
    test = hp.likelihood_ratio_test(binomial, free)
    assert (test.statistic, test.df, test.p) == pytest.approx((3.5184, 2, 0.1722), abs=1e-4)


def test_the_papers_intervals_and_g_test_for_syphilis(syphilis):
    fit = hp.fit_grammar(syphilis, "M2")
    limits = fit.intervals()
    assert (1 - np.array([limits["toB_A"], limits["toB_B"]])).round(2).tolist() == [
        [0.45, 0.14],
        [0.16, 0.07],
    ]
    test = hp.likelihood_ratio_test(hp.fit_grammar(syphilis, "M2C"), fit)
    table = stats.chi2_contingency(syphilis.mixing, correction=False, lambda_="log-likelihood")
    assert (test.statistic, test.p) == pytest.approx((table.statistic, table.pvalue))


def test_parameter_counts(syphilis):
    assert [BuiltIn(name, 3, "AB").space.df for name in MODELS] == [
        1,
        3,
        9,
        5,
        6,
        8,
        9,
        8,
        19,
        9,
        16,
    ]


@given(st.integers(0, 10**6))
def test_the_one_pass_equals_a_sum_over_every_assignment_of_states(seed):
    model, forest = random_model("M2x2H", seed), hp.parse_forest("(A(A(b)B(AB)))", coupons=3)
    value, joint = model.parameters, {}
    for states in product((1, 2), repeat=len(forest)):
        chance = (1 - value["seed_B"]) * (
            value["seed_2"] if states[0] == 2 else 1 - value["seed_2"]
        )
        for person in np.flatnonzero(~forest.censored):
            kind, recruits = f"{forest.symbols[person]}{states[person]}", forest.recruits[person]
            chance *= value[f"p_{states[person]}"][len(recruits)]
            chance *= stats.binom.pmf(
                forest.level[recruits].sum(), len(recruits), value[f"toB_{kind}"]
            )
            for recruit in recruits:
                switch = value[f"switch_{kind}"]
                chance *= switch if states[recruit] != states[person] else 1 - switch
        joint[states] = chance
    total, decoded = sum(joint.values()), model.decode(forest)
    assert model.log_likelihood(forest) == pytest.approx(log(total))
    assert tuple(map(int, decoded.states)) == max(joint, key=joint.get)
    assert decoded.probabilities[:, 1] == pytest.approx(
        list(joint.values()) @ (np.array(list(joint)) - 1) / total
    )


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith("M2")])
def test_with_three_levels_the_chances_of_all_strings_sum_to_1(name):
    groups = {"".join(sorted(g)) for size in range(1, 4) for g in product("abc", repeat=size)}
    strings = [
        f"({seed}{recruits})" for seed in "ABC" for recruits in ["", *(f"({g})" for g in groups)]
    ]
    model = random_model(name, 1, "ABC")
    chances = [np.exp(model.log_likelihood(hp.parse_forest(text, coupons=3))) for text in strings]
    assert sum(chances) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "values", "levels"),
    [
        ("M1x2", TWO_KINDS, "AB"),
        (
            "M2x2L",
            {
                "seed_B": 0.4,
                "seed_2": 0.5,
                "p": (0.3, 0.2, 0.2, 0.3),
                "toB_1": 0.1,
                "toB_2": 0.8,
                "switch_1": 0.1,
                "switch_2": 0.2,
            },
            "AB",
        ),
        (
            "M2D",
            {
                "seed_B": 0.4,
                "p": (0.3, 0.2, 0.2, 0.3),
                "alpha_A": -1,
                "beta_A": 0.4,
                "alpha_B": 0.5,
                "beta_B": -0.3,
            },
            "AB",
        ),
        (
            "M2",
            {
                "seed": (0.2, 0.3, 0.5),
                "p": (0.3, 0.2, 0.2, 0.3),
                "to_A": (0.6, 0.3, 0.1),
                "to_B": (0.2, 0.7, 0.1),
                "to_C": (0.1, 0.1, 0.8),
            },
            "ABC",
        ),
    ],
)
def test_parameters_are_recovered_from_a_simulated_forest(name, values, levels):
    forest = hp.recruitment_model(name, values, levels=levels).simulate(2000, 40_000)
    found = hp.fit_grammar(forest, name, starts=5).parameters
    for parameter, value in values.items():
        assert found[parameter] == pytest.approx(value, abs=0.09 if name == "M2D" else 0.035)


def test_intervals_of_a_hidden_model_hold_the_truth():
    """Of 100 surveys, so the standard error is about two points."""
    model, held = hp.recruitment_model("M1x2", TWO_KINDS), []
    for seed in range(100):
        lower, upper = hp.fit_grammar(
            model.simulate(40, 500, seed=seed), "M1x2", starts=8
        ).intervals("switch_1")["switch_1"]
        held.append(lower <= 0.25 <= upper)
    assert 0.89 <= np.mean(held) < 1


def test_each_end_of_an_interval_costs_the_chi_square_cut_off(tijuana):
    forest = hp.encode(tijuana)
    fit = hp.fit_grammar(forest, "M1x2")
    for end in fit.intervals("p_1")["p_1"][3]:
        held = hp.fit_grammar(forest, "M1x2", fixed={"p_1[3]": end})
        assert 2 * (fit.log_likelihood - held.log_likelihood) == pytest.approx(5.024, abs=0.01)


def test_m2x2h_takes_a_wider_cut_off_unless_told_otherwise(syphilis):
    fit = hp.fit_grammar(syphilis, "M2x2H")
    for options, fall in (({}, 6.635), ({"cut_off": 3.8415}, 3.8415)):
        end = fit.intervals("seed_B", **options)["seed_B"][1]
        held = hp.fit_grammar(syphilis, "M2x2H", fixed={"seed_B": end})
        assert 2 * (fit.log_likelihood - held.log_likelihood) == pytest.approx(fall, abs=0.05)


def test_intervals_recover_from_a_fit_that_was_not_the_best(tijuana):
    forest = hp.encode(tijuana)
    even = dict.fromkeys(("seed_2", "switch_1", "switch_2"), 0.5) | {
        "p_1": [0.25] * 4,
        "p_2": [0.25] * 4,
    }
    stuck = hp.fit_grammar(forest, "M1x2", start=even, starts=0)
    assert stuck.log_likelihood == pytest.approx(hp.fit_grammar(forest, "M1").log_likelihood)
    intervals = stuck.intervals(["switch_1"])
    assert intervals.improved
    assert intervals.fit.log_likelihood == pytest.approx(
        hp.fit_grammar(forest, "M1x2").log_likelihood, abs=1e-3
    )


def test_m2d_is_statsmodels_logistic_regression(syphilis):
    import statsmodels.api as sm

    pairs = [
        (len(syphilis.recruits[r]) - 1, syphilis.level[p])
        for p, r in enumerate(syphilis.recruiter)
        if r >= 0 and syphilis.level[r] == 1
    ]
    extra, level = np.array(pairs).T
    found = hp.fit_grammar(syphilis, "M2D").parameters
    assert [found["alpha_B"], found["beta_B"]] == pytest.approx(
        sm.Logit(level, sm.add_constant(extra)).fit(disp=0).params, abs=1e-4
    )


def test_separation_and_missing_information_are_flagged():
    fit = hp.fit_grammar(hp.parse_forest("(A(A(A(bb))))", coupons=2), "M2D")
    assert fit.log_likelihood == pytest.approx(2 * log(2 / 3) + log(1 / 3), abs=1e-6)
    assert (fit.parameters["alpha_B"], fit.df) == (None, 7)
    assert "infinite" in " ".join(fit.cautions)
    assert fit.intervals()["beta_A"][1] == inf
    with pytest.raises(hp.InputError, match="say nothing of how one kind"):
        hp.project(hp.fit_grammar(fit.forest, "M2_full"))


@pytest.mark.parametrize("name", ["M2_full", "M2D", "M2x2L"])
def test_em_and_direct_optimisation_agree(syphilis, name):
    em, direct = (hp.fit_grammar(syphilis, name, method=method) for method in ("em", "direct"))
    assert direct.log_likelihood == pytest.approx(em.log_likelihood, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_model_scores_below_one_nested_in_it(seed):
    forest = random_model("M2_full", seed).simulate(12, 60, seed=seed)
    found = {name: hp.fit_grammar(forest, name, starts=1).log_likelihood for name in MODELS}
    for name in MODELS:
        assert all(found[name] > found[inner] - 1e-6 for inner in nested_in(name))


def test_constraints_give_the_smaller_models(syphilis):
    tied = hp.fit_grammar(syphilis, "M2_full", tied=[("p_A", "p_B"), ("toB_A", "toB_B")])
    plain = hp.fit_grammar(syphilis, "M2C")
    assert (tied.log_likelihood, tied.df) == (pytest.approx(plain.log_likelihood), plain.df)
    assert tied.intervals()["toB_B"] == pytest.approx(plain.intervals()["toB"])
    flat = hp.fit_grammar(syphilis, "M2D", fixed={"beta_A": 0, "beta_B": 0})
    assert flat.log_likelihood == pytest.approx(hp.fit_grammar(syphilis, "M2").log_likelihood)
    crossing = hp.fit_grammar(syphilis, "M2", tied=[("toB_A", "1 - toB_B")])
    assert crossing.parameters["toB_A"] == pytest.approx((21 + 19) / 206)
    assert hp.likelihood_ratio_test(crossing, hp.fit_grammar(syphilis, "M2")).df == 1


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("M3", {}, "There is no model"),
        ("M2", {"fixed": {"theta": 0.5}}, "no parameter"),
        ("M2", {"fixed": {"toB_A": 2}}, "a number from 0 to 1"),
        ("M2", {"fixed": {"p": [0.5, 0.5, 0.5, 0]}}, "sum to 1.5"),
        ("M2", {"fixed": {"p[9]": 0}}, "has no cell"),
        ("M2", {"tied": [("p", "toB_A")]}, "different kinds"),
        ("M2", {"fixed": {"p[3]": 0}}, r"Tree \d+, person \d+ .* no chance"),
        ("M2x2L", {"starts": -1}, "number of starts"),
    ],
)
def test_a_bad_request_says_why(syphilis, model, options, words):
    with pytest.raises(hp.InputError, match=words):
        hp.fit_grammar(syphilis, model, **options)


def test_only_like_data_and_nested_models_are_compared(syphilis):
    fits = {name: hp.fit_grammar(syphilis, name) for name in ("M1", "M2", "M2x2L")}
    with pytest.raises(hp.InputError, match="same strings"):
        hp.compare_grammars(syphilis, fits.values())
    with pytest.raises(hp.InputError, match="not known to be a special case"):
        hp.likelihood_ratio_test(fits["M2"], fits["M2x2L"])
    with pytest.raises(hp.InputError, match="these trees have none"):
        hp.fit_grammar(syphilis.without_attribute, "M2")


def test_the_bootstrap_matches_chi_square_where_that_holds(syphilis):
    fits = [hp.fit_grammar(syphilis, name) for name in ("M1_binomial", "M1")]
    test = hp.likelihood_ratio_test(*fits, replicates=400)
    assert stats.kstest(test.simulated, stats.chi2(2).cdf).pvalue > 0.01
    with parallel_config(backend="threading", n_jobs=2):
        assert hp.likelihood_ratio_test(*fits, replicates=400) == test


def test_hidden_states_get_a_bootstrap_by_default_which_can_be_cancelled(tijuana):
    fits = [hp.fit_grammar(hp.encode(tijuana), name, starts=4) for name in ("M1", "M1x2")]
    test = hp.likelihood_ratio_test(*fits)
    assert test.p == (1 + sum(g >= test.statistic for g in test.simulated)) / 200 < 0.05
    assert hp.likelihood_ratio_test(*fits, replicates=0).p is None

    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hp.likelihood_ratio_test(*fits, progress=stop)


def test_impossible_data_give_minus_infinity():
    model = hp.recruitment_model("M1x2", TWO_KINDS | {"p_1": (1, 0, 0, 0), "p_2": (0, 1, 0, 0)})
    assert model.log_likelihood(hp.parse_forest("(.(..))")) == -inf
    binomial = hp.recruitment_model("M1_binomial", {"theta": 0.5}, coupons=3)
    assert binomial.log_likelihood(hp.parse_forest("(.(::))")) == pytest.approx(log(comb(3, 2) / 8))


def test_fits_are_never_applied_to_other_trees():
    survey = hp.read_rds(hp.data_path("tijuana_simulated.csv"))
    forest = hp.encode(survey, "syphilis")
    fit = hp.fit_grammar(forest, "M2")
    with pytest.raises(hp.InputError, match="in that order"):
        fit.model.log_likelihood(hp.encode(survey, "syphilis", levels=forest.levels[::-1]))
    with pytest.raises(hp.InputError, match="other trees"):
        hp.compare_grammars(hp.encode(survey), [fit])
    with pytest.raises(hp.InputError, match="up to 10 people"):
        hp.tree_sizes(fit, 10).at_least(500)


def test_constrained_fits_have_their_own_names_and_can_be_nested():
    forest = hp.encode(hp.read_rds(hp.data_path("tijuana_simulated.csv")), "syphilis")
    null, held = (hp.fit_grammar(forest, name, fixed={"seed_B": 0.5}) for name in ("M2C", "M2"))
    ranking = hp.compare_grammars(forest, [held, "M2"])
    assert ranking["M2"].df == ranking["M2 with seed_B = 0.5"].df + 1
    assert hp.likelihood_ratio_test(null, held).df == 1
