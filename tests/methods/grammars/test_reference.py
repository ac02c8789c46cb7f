"""Against HyPhy 2.2.6 and a separate dynamic programme, at the tolerances stated with them."""

import numpy as np
import pytest

import hpwidgets as hp

FORESTS = [f"{n}.txt" for n in ("toy", "uniform", "visible", "site_trap", "jazz", "jazz_union")]
HIDDEN = ("M1x2", "M2x2L", "M2x2H")


def fixed_model(expected, name, coupons=3):
    values = expected["fixed_parameters"][f"K={coupons}"][name]
    return hp.recruitment_model(name, values, coupons=coupons)


def close(found, stated, tolerance):
    if stated is None or found is None:
        return found is stated
    return np.allclose(np.array(found, float), np.array(stated, float), rtol=0, atol=tolerance)


def test_log_likelihoods_at_fixed_parameters(expected, load):
    checked = 0
    for name, entry in (expected["forests"] | expected["scaling"]).items():
        forest = load(name)
        for model, stated in entry.get("models", {m: entry.get(m) for m in ("M1", "M1x2")}).items():
            found = fixed_model(expected, model, forest.coupons).log_likelihood(forest)
            assert found == pytest.approx(stated["loglik_at_fixed"]["dp"], abs=1e-8), (name, model)
            checked += 1
    assert checked == 55


@pytest.mark.parametrize("name", FORESTS)
def test_maxima_estimates_intervals_and_tests(expected, load, name):
    forest, entry, fits = load(name), expected["forests"][name], {}
    for model, stated in entry["models"].items():
        if "max_loglik" not in stated:
            continue
        fits[model] = fit = hp.fit_grammar(forest, model)
        hidden = model in HIDDEN
        assert fit.df == stated["df"]
        assert fit.log_likelihood == pytest.approx(
            stated["max_loglik"]["dp"], abs=1e-3 if hidden else 1e-6
        )
        assert fit.aic == pytest.approx(stated["aic"]["dp"], abs=2e-3)
        if model == "M2x2H":
            continue
        intervals = fit.intervals(cut_off=3.841459 if hidden else None)
        for parameter, value in stated["estimates"]["dp"].items():
            tolerance = 0.01 if hidden else 1e-4 if model == "M2D" else 1e-6
            assert close(fit.parameters[parameter], value, tolerance), (model, parameter)
        for parameter, limits in stated["profile_95"]["dp"].items():
            assert close(intervals[parameter], limits, 0.005 if hidden else 1e-4), (
                model,
                parameter,
            )
    for stated in entry["tests"]:
        test = hp.likelihood_ratio_test(
            fits[stated["null"]], fits[stated["alternative"]], replicates=0
        )
        assert (test.statistic, test.df) == (pytest.approx(stated["G"], abs=4e-3), stated["df"])
        assert test.nominal_p == pytest.approx(stated["nominal_p"], rel=0.01)


@pytest.mark.parametrize("seed", range(2, 6))
def test_the_hard_maxima_do_not_depend_on_the_seed(expected, load, seed):
    for name, model in (
        ("site_trap.txt", "M2x2L"),
        ("jazz.txt", "M1x2"),
        ("jazz_union.txt", "M2x2H"),
    ):
        stated = expected["forests"][name]["models"][model]["max_loglik"]["dp"]
        assert hp.fit_grammar(load(name), model, seed=seed).log_likelihood > stated - 1e-3


def test_single_starts_fall_into_the_trap(expected, load):
    for case in expected["site_trap_starts"]:
        fit = hp.fit_grammar(load("site_trap.txt"), "M2x2L", start=case["start"], starts=0)
        assert fit.log_likelihood == pytest.approx(case["em_ends_at"], abs=0.01), case["name"]


def test_maxima_on_large_trees(expected, load):
    for name, entry in expected["scaling"].items():
        for model in ("M1", "M1x2"):
            if stated := entry[model].get("max_loglik"):
                assert hp.fit_grammar(load(name), model).log_likelihood > stated["dp"] - 1e-3


def test_decoding(expected, load):
    for case in expected["decoding"]:
        found = fixed_model(expected, case["model"]).decode(load(case["file"]))
        assert "".join(found.states) == case["best_states"]
        assert found.log_probability == pytest.approx(case["best_joint_loglik"], abs=1e-8)
        assert close(found.probabilities[:, 1], case["probability_of_state_2"], 1e-8)


def test_projection(expected):
    for case in expected["projection"]:
        found = hp.project(fixed_model(expected, case["model"]))
        assert [kind.replace(" in state ", "") for kind in found.kinds] == case["types"]
        assert close(found.mean_matrix, case["mean_matrix"], 1e-8)
        assert close(found.people, case["people_per_seed_waves_0_to_10"], 1e-8)
        assert close(found.composition[:, 1], case["share_B_waves_0_to_10"], 1e-8)
        assert close(
            [found.growth_rate, found.limit[1]],
            [case["growth_rate"], case["limiting_share_B"]],
            1e-8,
        )


def test_the_chance_of_success(expected):
    for case in expected["success"]:
        model = hp.recruitment_model(case["model"], case["parameters"], coupons=case["K"])
        plan = hp.plan_recruitment(
            model, case["target"], case["seeds"], last_wave=case["last_wave"]
        )
        assert plan.chance == pytest.approx(case["probability"], abs=1e-8)
