"""Against the R packages RDS, RDStreeboot and sspse, and against their specifications."""

import json

import numpy as np
import pytest

import hpwidgets as hp
from hpwidgets.methods.rds.sspse.likelihood import Reported
from hpwidgets.methods.rds.sspse.prior import size_prior

SIZES = {"faux": 1000, "fauxmadrona": 1000, "fauxsycamore": 715, "fauxtime": 3000, "nyjazz": 30000}
METHODS = {"sample_mean": "mean", "rds1": "rds1", "rds1_smoothed": "rds1", "rds2": "rds2"}


@pytest.fixture(scope="module")
def surveys(reference):
    return {name: hp.read_rds(reference / "rds" / f"{name}.csv") for name in SIZES}


@pytest.fixture(scope="module")
def expected(reference):
    names = ("estimates", "bootstrap", "sspse")
    return {name: json.loads((reference / "rds" / f"{name}.json").read_bytes()) for name in names}


@pytest.fixture
def entries(expected, surveys):
    def of(*kinds):
        found = [e for e in expected["estimates"]["results"] if e["what"] in kinds]
        assert found
        return [(e, surveys[e["data"]], e["variable"], SIZES[e["data"]]) for e in found]

    return of


def numbers(value):
    return list(value.values()) if isinstance(value, dict) else [value]


def right(entry):
    return numbers(entry.get("value_by_spec", entry["value"]))


def points(*arguments):
    return hp.rds_estimate(*arguments, replicates=0).table["estimate"].tolist()


def test_the_estimators_that_need_no_simulation_agree_exactly(entries):
    for entry, survey, variable, _ in entries(*METHODS):
        assert points(survey, variable, METHODS[entry["what"]]) == pytest.approx(
            right(entry), abs=1e-8
        )
    for entry, survey, variable, _ in entries("rds2_subgroup"):
        assert points(survey.where("Y", "blue"), variable) == pytest.approx(right(entry), abs=1e-8)


def test_successive_sampling(entries):
    others = [f"gile_ss_N{size}" for size in (550, 2000, 10000, 100000)]
    for entry, survey, variable, size in entries("gile_ss", *others):
        found = points(survey, variable, "ss", int(entry["what"].partition("_N")[2] or size))
        assert found == pytest.approx(numbers(entry["closed_form"]), abs=1e-8)
        assert found == pytest.approx(right(entry), abs=0.05 if variable == "age" else 0.001)
    for entry, survey, _, size in entries("ss_weight_by_degree"):
        weights = hp.rds_weights(survey, "ss", size).groupby(survey.degrees).first()
        assert weights[list(map(float, entry["value"]))].tolist() == pytest.approx(
            right(entry), rel=0.04
        )


def test_hcg_also_where_the_peer_drops_the_wrong_rows_of_an_unsorted_file(entries):
    for entry, survey, variable, _ in entries("hcg_small_fraction"):
        assert points(survey, variable, "hcg") == pytest.approx(right(entry), abs=1e-8)
    for entry, survey, variable, size in entries("hcg"):
        tolerance = 0.1 if variable == "age" else 0.0005
        assert points(survey, variable, "hcg", size) == pytest.approx(right(entry), abs=tolerance)


def test_the_shape_of_recruitment(entries):
    for entry, survey, _, _ in entries("wave_counts"):
        assert hp.rds_diagnostics(survey).by_wave.tolist() == right(entry)
    for entry, survey, _, _ in entries("tree_sizes"):
        assert sorted(hp.rds_diagnostics(survey).by_seed) == sorted(right(entry))
    for entry, survey, _, _ in entries("recruits_per_person_counts"):
        counts = np.bincount(hp.rds_diagnostics(survey).sample.recruits)
        assert counts[counts > 0].tolist() == right(entry)
    for entry, survey, variable, _ in entries("convergence_by_wave"):
        curve = hp.rds_diagnostics(survey, variable, 1).convergence
        assert [curve[int(k) - 1] for k in entry["value"]] == pytest.approx(right(entry), abs=1e-8)


def test_mixing(entries):
    for entry, survey, variable, _ in entries("transition_counts"):
        assert hp.rds_diagnostics(survey, variable).transitions.stack().tolist() == right(entry)
    for entry, survey, variable, _ in entries("equilibrium"):
        assert hp.rds_diagnostics(survey, variable).equilibrium.tolist() == pytest.approx(
            right(entry), abs=1e-8
        )
    for entry, survey, variable, _ in entries("recruitment_homophily"):
        found = vars(hp.rds_diagnostics(survey, variable).recruitment_homophily)
        assert list(found.values()) == pytest.approx(right(entry), abs=1e-8)


def test_homophily_leaves_out_recruiters_of_unknown_outcome_unlike_the_peer(entries):
    for entry, survey, variable, _ in entries("population_homophily_rds2"):
        found = hp.rds_diagnostics(survey, variable).population_homophily.tolist()
        tolerance = 1e-5 if "peer_fault" in entry else 1e-8
        assert found[: len(right(entry))] == pytest.approx(right(entry), abs=tolerance)
    for entry, survey, variable, _ in entries("population_homophily_rds2_reported_ties"):
        found = hp.rds_diagnostics(survey, variable, ties={0: "tonondiseased", 1: "todiseased"})
        assert found.population_homophily[1] == pytest.approx(entry["value"], abs=1e-8)


def test_differential_activity(entries):
    for entry, survey, variable, size in entries(
        "differential_activity_rds2", "differential_activity_ss"
    ):
        simulated = entry["what"].endswith("ss")
        found = hp.rds_diagnostics(survey, variable, None, size if simulated else None)
        level = max(survey.data[variable].value_counts().index[:2])
        assert found.differential_activity[level] == pytest.approx(
            entry["value"], abs=0.01 if simulated else 1e-8
        )


def bootstraps(expected, name):
    found = [e for e in expected["bootstrap"]["results"] if e["bootstrap"] == name]
    assert found
    return found


def test_giles_bootstrap_and_the_binomial_formula(expected, surveys):
    for name, method, interval in (("Gile", "ss", "gile"), ("SRS", "mean", "binomial")):
        for entry in bootstraps(expected, name):
            data = entry["data"]
            table = hp.rds_estimate(
                surveys[data], entry["variable"], method, SIZES[data], interval=interval
            ).table
            theirs = entry["value"].values()
            assert table["se"].tolist() == pytest.approx([v["se"] for v in theirs], rel=0.1)
            assert table["design_effect"].tolist() == pytest.approx(
                [v["design_effect"] for v in theirs], rel=0.2
            )


def test_salganiks_bootstrap_follows_the_recipe_and_not_the_peer(expected, surveys):
    for entry in bootstraps(expected, "Salganik"):
        if "se_by_spec" in entry:
            table = hp.rds_estimate(
                surveys[entry["data"]], entry["variable"], interval="salganik"
            ).table
            wanted = numbers(entry["se_by_spec"])
            assert table["se"].tolist()[: len(wanted)] == pytest.approx(wanted, rel=0.1)


def test_the_tree_and_configuration_graph_bootstraps(expected, surveys):
    for entry in bootstraps(expected, "tree (Baraff)"):
        table = hp.rds_estimate(surveys[entry["data"]], entry["variable"], interval="tree").table
        for limit, quantile in (("lower", "0.025"), ("upper", "0.975")):
            tolerance = max(0.015, 4 * entry["sd_between_seeds"][quantile])
            assert table.loc[int(entry["level"]), limit] == pytest.approx(
                entry["value"][quantile], abs=tolerance
            )
    assert (
        0.011
        < hp.rds_estimate(surveys["fauxmadrona"], "disease", "hcg", 1000).table.loc[1, "se"]
        < 0.016
    )


def test_the_sspse_likelihood_agrees_with_exact_convolution(expected, surveys):
    sizes = hp.sspse(surveys["fauxmadrona"], 1000).depletion.model.sizes
    for entry in expected["sspse"]["log_likelihood"]:
        point = np.array([[entry["a"], entry["nu"]]])
        found = Reported(sizes, entry["K"], 0, 0).log_likelihood(
            np.array([entry["N"] - 500.0]), point
        )
        assert found[0] == pytest.approx(entry["exact"], abs=0.001)


def test_the_sspse_priors(expected):
    given = [(500, 1000, None, None), (500, 2000, None, None), (300, 10000, None, None)]
    given += [(500, 1178.5, 2003.5, None), (500, 1000, None, 6000)]
    for arguments, entry in zip(given, expected["sspse"]["priors"], strict=True):
        prior = size_prior(*arguments)
        wanted = [entry["alpha"], entry["beta"], entry["maxN"], *entry["quartiles"]]
        assert [
            prior.alpha,
            prior.beta,
            prior.largest,
            *prior.quantile([0.25, 0.75]),
        ] == pytest.approx(wanted, rel=0.003)


def test_the_sspse_posteriors(expected, surveys):
    checked = 0
    for entry in expected["sspse"]["posteriors"]:
        if "forced" in entry["model"]:  # The peer cuts every size at 35 there, whatever is asked.
            continue
        imputed = "visibility" in entry["model"]
        median = int(entry["call"].split("median.prior.size=")[1].split(",")[0])
        result = hp.sspse(surveys[entry["data"]], median, visibility=imputed)
        found = result.quantile([float(p.strip("%")) / 100 for p in entry["quantiles_of_N"]])
        if "long" in entry["model"]:
            assert found == pytest.approx(numbers(entry["quantiles_of_N"]), rel=0.06)
        else:
            assert found == pytest.approx(
                numbers(entry["quadrature_by_spec"]), rel=0.03 if imputed else 0.01
            )
        assert result.estimate == pytest.approx(entry["quantiles_of_N"]["50%"], rel=0.2)
        if imputed:
            assert np.corrcoef(result.visibility, entry["imputed_visibility_seed_1"])[0, 1] > 0.95
        checked += 1
    assert checked == 6


def test_published_multipliers_and_those_that_cannot_be_right(reference):
    import pandas as pd

    table = pd.read_csv(reference / "field" / "multiplier_inputs.csv", thousands=",")
    table.index += 1
    shares = table["survey_proportion"].fillna(table["survey_yes"] / table["survey_n"])
    refused, close = [], 0
    for row, line in table.iterrows():
        size = line["survey_n"] if line["survey_n"] > 0 else 100
        try:
            found = hp.multiplier(line["count"], proportion=shares[row], sample_size=size)
        except hp.InputError:
            refused.append(row)
        else:
            close += abs(found.estimate / line["published_estimate"] - 1) < 0.02
            assert bool(found.confidence) == (found.estimate > size), row
    assert refused == [13, 21, 26, 56, 57, 59, 61, 62]
    assert close >= 151 - 7  # The source's figure is within 2% in 151 rows, refused ones included.
