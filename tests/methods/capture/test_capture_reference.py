"""Against Rcapture, dga, LCMCR and shinyrecap."""

import json

import numpy as np
import pytest

import hpwidgets as hp

TABLES = ["hare", "hiv", "kosovo", "lesbian", "madigan_york3", "madigan_york5", "sparse3"]
KINDS = {
    "Chao (LB)": "chao",
    "Poisson2": "poisson",
    "Darroch": "darroch",
    "Gamma3.5": "gamma",
    "Normal": "normal",
}


@pytest.fixture
def load(reference):
    def loaded(name):
        folder = reference / "capture-recapture"
        table = folder / f"{name}.csv"
        return table.exists() and hp.read_captures(table), json.loads(
            (folder / f"expected_{name}.json").read_bytes()
        )

    return loaded


def arguments(name):
    base, _, kind = name.partition(" ")
    return {"Mh": "M0", "Mth": "Mt"}.get(base, base), KINDS.get(kind)


def terms(name):
    return frozenset(name.strip("[]").split(","))


def agrees(found, entry):
    assert found.estimate == pytest.approx(entry["N"], rel=1e-6), entry
    assert found.se == pytest.approx(entry["se"], rel=1e-4), entry
    assert found.bic == pytest.approx(entry["BIC"], abs=1e-5), entry
    if entry["status"] == "ok":
        assert [found.deviance, found.aic, found.df] == pytest.approx(
            [entry[k] for k in ("deviance", "AIC", "df")], abs=1e-5
        )


@pytest.mark.parametrize("name", TABLES)
def test_standard_models_and_their_profile_intervals(load, name):
    captures, expected = load(name)
    assert [len(captures), *captures.shared.diagonal()] == [expected["n"], *expected["list_sizes"]]
    for entry in expected["standard_models"]["fits"] + expected["profile95"]["fits"]:
        if entry["status"] == "no_estimate":
            with pytest.raises(hp.InputError, match="has no estimate"):
                hp.loglinear(captures, *arguments(entry["model"]))
            continue
        found = hp.loglinear(captures, *arguments(entry["model"]))
        assert found.boundary == (entry["status"] == "boundary")
        if "N" in entry:
            agrees(found, entry)
        elif not found.boundary:
            wanted = [
                entry["N_multinomial"],
                entry["lower"],
                entry.get("upper_by_specification", entry["upper"]),
            ]
            assert [found.multinomial, found.lower, found.upper] == pytest.approx(
                wanted, rel=5e-4
            ), entry


@pytest.mark.parametrize("name", TABLES[1:])
def test_every_hierarchical_model(load, name):
    captures, expected = load(name)
    table = hp.model_search(captures).table.rename(
        {"Mt": str(list(range(1, len(captures.lists) + 1))).replace(" ", "")}
    )
    rows = dict(zip(map(terms, table.index), table.itertuples(), strict=True))
    assert len(rows) == expected["all_models"]["count"]
    for entry in expected["all_models"]["fits"]:
        found = rows[terms(entry["model"])]
        assert found.status.replace("unstable", entry["status"]) == entry["status"].replace(
            "_", " "
        ), entry
        if entry["status"] == "no_estimate":
            assert np.isnan(found.estimate)
            assert found.weight == 0
        else:
            agrees(found, entry)
    assert terms(table.index[0]) == terms(expected["all_models"]["fits"][0]["model"])


@pytest.mark.parametrize("name", TABLES)
def test_normal_heterogeneity_has_twice_the_peers_variance(load, name):
    captures, expected = load(name)
    for entry in (e for e in expected["normal"]["fits"] if e["status"] != "unstable"):
        found = hp.loglinear(captures, *arguments(entry["model"]))
        assert found.estimate == pytest.approx(entry["N"], rel=2e-3)
        assert found.sigma == pytest.approx(abs(entry["sigma"]), abs=0.005)
        assert entry["status"] != "ok" or found.se == pytest.approx(entry["se_corrected"], rel=0.01)


@pytest.mark.parametrize("name", TABLES)
def test_the_pairwise_table(load, name):
    captures, expected = load(name)
    for found, entry in zip(
        hp.pairwise(captures).itertuples(), expected["pairwise"]["pairs"], strict=True
    ):
        assert [found.first, found.second, found.both] == [entry["n1"], entry["n2"], entry["m"]]
        if found.both:
            assert found[4:] == pytest.approx(
                [entry["chapman"], entry["lower"], entry["upper"]], rel=1e-9
            )


@pytest.mark.parametrize("name", TABLES[1:])
def test_model_averaging(load, name):
    captures, expected = load(name)
    flat, informed = expected["model_averaging"], expected["model_averaging_lognormal"]
    prior = {key: informed[key] for key in ("prior_median", "prior_q90")}
    for options, entry in (
        (prior, informed["without_complete_graph"]),
        ({}, flat["without_complete_graph"]),
        ({"complete_graph": True}, flat["all_graphs"]),
    ):
        found = hp.model_average(captures, largest=flat["Nmax"], **options)
        assert found.mean == pytest.approx(entry["mean"], rel=1e-8)
        assert [found.estimate, found.lower, found.upper] == pytest.approx(
            [entry[k] for k in ("median", "q025", "q975")], abs=1
        )
        pieces = found.highest_density
        assert [pieces[0][0], pieces[-1][1]] == pytest.approx(entry["hpd95_range"], abs=1)
        assert len(pieces) == entry["hpd95_pieces"]
    graphs = {terms(graph): (chance, mean) for graph, chance, mean, _ in found.graphs}
    for entry in flat["top_graphs"]:
        chance, mean = graphs[terms(entry["cliques"])]
        assert chance == pytest.approx(entry["probability"], abs=1e-8)
        assert mean == pytest.approx(entry["mean"], rel=1e-8)
    if name != "sparse3":
        assert hp.model_average(captures).upper == pytest.approx(
            flat["without_complete_graph"]["q975"], rel=0.005
        )


def test_two_lists_and_object_rounds(load):
    _, expected = load("two_lists")
    for entry in expected["two_lists"]["cases"]:
        found = hp.two_lists(entry["n1"], entry["n2"], entry["m"])
        wanted = [
            entry["lincoln_petersen"],
            entry["chapman"],
            entry["chapman_se"],
            *entry["chapman_log95"],
        ]
        assert [found.lincoln_petersen, found.estimate, found.se, *found.log] == pytest.approx(
            wanted, rel=1e-9
        )
        counts = (entry["m"], entry["n1"] - entry["m"], entry["n2"] - entry["m"])
        fit = hp.loglinear(hp.read_captures("a,b,count\n1,1,{}\n1,0,{}\n0,1,{}".format(*counts)))
        assert [fit.lower, fit.upper] == pytest.approx(entry["profile95"], rel=5e-4)
    lines = [
        f"{turn},{cell.get('t1', '')},{cell.get('t2', '')},{cell['count']}"
        for turn, cells in enumerate(expected["token_rounds"]["rounds"], 1)
        for cell in cells
    ]
    assert (
        by_history(hp.read_captures("\n".join(["round,t1,t2,count", *lines])))
        == expected["token_rounds"]["histories"]
    )


def by_history(captures):
    return {"".join(map(str, row[:-1])): row[-1] for row in captures.table.to_numpy().tolist()}


def test_the_six_shapes_and_a_real_table(reference):
    expected = {"100": 9, "010": 8, "001": 10, "110": 5, "101": 4, "011": 4, "111": 2}
    paths = sorted((reference / "messy").glob("cap_*"))
    assert len(paths) == 6
    for path in paths:
        captures = hp.read_captures(path)
        assert by_history(captures) == expected and not captures.notes, path.name
    fit = hp.loglinear(hp.read_captures(reference / "field" / "brighton_capture_histories.csv"))
    assert (round(fit.estimate, 1), round(fit.deviance, 2), fit.df) == (1607.6, 14.53, 10)


@pytest.mark.parametrize("name", ["hiv", "kosovo", "lesbian"])
def test_the_latent_class_model(load, name):
    wanted = load("latent_class")[1][name]["pooled"]
    found = hp.latent_class(load(name)[0], draws=2000)
    assert found.estimate == pytest.approx(wanted["median"], rel=0.03)
    assert [found.lower, found.upper] == pytest.approx([wanted["q025"], wanted["q975"]], rel=0.06)


def test_power(load):
    cases = load("power")[1]["cases"]
    for name, options, tolerance in (
        ("None", {}, 0.15),
        ("Normal", {"variation": 2, "heterogeneity": "normal"}, 0.3),
    ):
        found = hp.capture_power(5000, [500, 750, 1000], **options)
        assert list(found.errors.values()) == pytest.approx(
            list(cases[name]["abs_relative_error_quantiles"].values()), rel=tolerance
        )
