import json
import re
from datetime import date

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpwidgets as hp
from hpwidgets.core.table import Upload
from hpwidgets.methods.rds.dates import read_dates

HEADER = "id,coupon,coupon1,coupon2,network_size,hiv\n"
ROWS = "P1,,101,102,9,1\nP2,101,103,104,8,0\nP3,102,105,106,7,0\nP4,104,,,6,1\n"
RECRUITERS = {"P1": None, "P2": "P1", "P3": "P1", "P4": "P2"}


def read(text, name="survey.csv", **options):
    return hp.read_rds(Upload(name, text.encode()), **options)


def rows_named(problems):
    places = " ".join(
        rows for p in problems for rows in re.findall(r" rows? ([\d, and]+)", p.place)
    )
    return set(map(int, re.findall(r"\d+", places)))


def unordered(forest):
    """The trees, whatever the order of siblings."""

    def subtree(person):
        return forest.symbols[person], sorted(map(subtree, forest.recruits[person]))

    return sorted(map(subtree, forest.starts))


def per_wave(survey):
    return np.bincount(survey.waves).tolist()


@pytest.mark.parametrize("named", [False, True], ids=["recognised", "named"])
def test_every_messy_survey_has_its_stated_outcome(reference, named):
    files = json.loads((reference / "messy" / "expected.json").read_bytes())["files"]
    surveys = {name: entry for name, entry in files.items() if entry["kind"] == "rds"}
    assert len(surveys) == 24
    for name, entry in surveys.items():
        roles = {"id": "id", "coupon": "coupon", "issued": "issued", "recruiter_id": "recruiter"}
        options = {roles[k]: v for k, v in entry["columns"].items() if k in roles and named}
        lines = {line for problem in entry["must_name"] for line in problem["lines"]}
        if entry["outcome"] == "refuse":
            with pytest.raises(hp.InputError) as caught:
                hp.read_rds(reference / "messy" / name, **options)
            assert rows_named(caught.value.problems) == lines, name
            assert lines or "scientific notation" in str(caught.value)
            continue
        survey = hp.read_rds(reference / "messy" / name, **options)
        assert bool(survey.problems) == (entry["outcome"] == "flag"), name
        assert rows_named(survey.problems) == lines, name
        assert survey.recruiters.to_dict() == entry["recruiter_of"], name
        assert (len(survey.seeds), len(survey.orphans)) == (entry["seeds"], entry["orphans"])
        assert per_wave(survey) == entry["people_per_wave"]
        hiv = survey.data[entry["columns"]["trait"]]
        positive = "Positive" if "value_labels" in entry else entry.get("positive", 1)
        assert ((hiv == positive).sum(), hiv.isna().sum()) == (
            entry["hiv_positive"],
            entry["hiv_missing"],
        )
        for site, stated in entry.get("by_site", {}).items():
            assert per_wave(survey.where("site", site)) == stated["people_per_wave"]
        if stated := entry.get("after_filter"):
            kept = survey.where("eligible", stated["keep"])
            assert (len(kept), len(kept.seeds), kept.waves.max()) == (40, 4, 9)
        if "weight_sum" in entry:
            assert survey.data["pondération"].sum() == pytest.approx(entry["weight_sum"])


def test_the_curitiba_survey(reference):
    survey = hp.read_rds(reference / "field" / "curitiba_rds.txt")
    assert survey.seeds == ("1", "3", "4", "5", "69")
    assert per_wave(survey) == [5, 10, 14, 25, 41, 64, 97, 36, 6, 5]
    assert rows_named(p for p in survey.problems if "999" in p.message) == {63, 65, 93, 167, 282}
    assert [str(survey.dates.min().date()), str(survey.dates.max().date())] == [
        "2009-07-28",
        "2009-10-16",
    ]
    assert not any("before their recruiter" in p.message for p in survey.problems)


@pytest.mark.parametrize("name", ["field/nyjazz.rdsat", "field/nyjazz.csv", "rds/nyjazz.csv"])
def test_the_jazz_survey_gives_the_reference_strings(reference, name):
    survey = hp.read_rds(reference / name)
    assert (len(survey.seeds), survey.orphans) == (10, ("187", "191", "200"))
    assert per_wave(survey) == [13, 32, 49, 41, 36, 30, 24, 15, 9, 8, 6, 1]
    assert len(rows_named(p for p in survey.problems if "came with the same" in p.message)) == 14
    assert survey.degrees.isna().sum() == 21
    for attribute, strings in (
        (None, "jazz.txt"),
        ("union" if "rds/" in name else "Union yn", "jazz_union.txt"),
    ):
        forest = hp.encode(survey, attribute, missing="commonest")
        assert unordered(forest) == unordered(
            hp.parse_forest((reference / "grammars" / strings).read_text("utf-8"))
        )
        assert forest.coupons == 8


@pytest.mark.parametrize(
    ("name", "people", "seeds"),
    [("faux", 389, 1), ("fauxmadrona", 500, 10), ("fauxsycamore", 500, 10), ("fauxtime", 511, 6)],
)
def test_the_rds_packages_surveys_in_both_forms(reference, name, people, seeds):
    table, rdsat = (hp.read_rds(reference / "rds" / f"{name}.{kind}") for kind in ("csv", "rdsat"))
    assert (len(table), len(table.seeds)) == (people, seeds)
    assert table.recruiters.equals(rdsat.recruiters)
    assert table.degrees.equals(rdsat.degrees)
    assert any("over two years" in p.message for p in table.problems) == (name == "fauxtime")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "Coupon log\n\n" + (HEADER + ROWS).replace(",", ";"),
        "ID,Own Coupon,Coupon A,Coupon B,Network Size,HIV\n" + ROWS,
        "Participant ID,Cupón recibido,Cupón 1,Cupón 2,Tamaño de la red,VIH\n" + ROWS,
        HEADER + "".join(reversed(ROWS.splitlines(keepends=True))),
        HEADER + ROWS.replace("P2,101", "P2,101.0"),
        HEADER + ROWS.replace("P2,101", "P2,0101"),
        HEADER + ROWS.replace(",101,102", ",ab-1,102").replace("P2,101", "P2,AB-1"),
        HEADER + ROWS.replace(",101,102", ",1e+05,102").replace("P2,101", "P2,100000"),
        HEADER + ROWS.replace("P1,,", "P1,seed,").replace(",,,", ",0,0,"),
        HEADER + ROWS.replace("P1,,", "P1,NA,").replace(",,,", ",-1,-1,"),
        HEADER + ROWS.replace("P1,,", "P1,1,"),
        "id,recruiter,degree\nP1,0,9\nP2,P1,8\nP3,p1,7\nP4,P2,6\n",
        "RDS\n4 2 -1 hiv\nP1 9 -1 101 102 1 \nP2  8 101 103 104 0\n"
        "P3 7 102 105 106 0\nP4 6 104 -1 -1 1\n",
    ],
)
def test_a_survey_as_people_save_it_links_like_the_clean_one(text):
    survey = read(text)
    assert survey.recruiters.to_dict() == RECRUITERS
    assert survey.waves.to_dict() == {"P1": 0, "P2": 1, "P3": 1, "P4": 2}
    assert (survey.seeds, survey.problems, survey.degrees["P4"]) == (("P1",), (), 6)


def test_a_dataframe_with_float_coupons_and_named_columns():
    frame = pd.DataFrame(
        {"who": [*RECRUITERS], "in": [None, 1, 2, 4], "x": [1, 3, 5, None], "y": [2, 4, 6, None]}
    )
    assert (
        hp.read_rds(frame, id="who", coupon="in", issued=["x", "y"]).recruiters.to_dict()
        == RECRUITERS
    )
    with pytest.raises(hp.InputError, match="scientific notation"):
        hp.read_rds(frame.assign(x=1.2e21), id="who", coupon="in", issued=["x", "y"])


def test_leading_zeros_tell_coupons_apart():
    survey = read(HEADER + "a,,7,x,5,1\nb,,07,y,5,1\nc,07,,,5,1\nd,7,,,5,1\n")
    assert survey.recruiters.tolist() == [None, None, "b", "a"]


@pytest.mark.parametrize(
    ("old", "new", "rows", "words"),
    [
        ("P4,104", "P4,999", {5}, "not counted as a seed"),
        ("P4,104", "P4,101", {3, 5}, "came with the same coupon"),
        ("105,106", "103,106", {3, 4}, "Nobody has used it"),
        (",6,1", ",0,1", {5}, "0 or less"),
        (",6,1", ",999,1", {5}, "often a code"),
        (",6,1", ",lots,1", {5}, "not a number"),
        (",9,1", ",1,1", {2}, "less than this person's recruiter and recruits"),
    ],
)
def test_a_fault_that_leaves_every_link_certain_is_named(old, new, rows, words):
    (problem,) = read(HEADER + ROWS.replace(old, new)).problems
    assert (rows_named([problem]), words in str(problem)) == (rows, True)


@pytest.mark.parametrize(
    ("old", "new", "rows", "words"),
    [
        ("105,106", "104,106", {3, 4}, "recruiter of row 5 is unknown"),
        ("P3,", "P2,", {3, 4}, "same id"),
        ("P3,", ",", {4}, "id is empty"),
        ("P3,102", "P3,105", {4}, "recruits themselves"),
        ("P1,,", "P1,103,", {2, 3}, "ring"),
    ],
)
def test_a_link_in_doubt_is_refused_without_quoting_anyone(old, new, rows, words):
    with pytest.raises(hp.InputError, match=words) as caught:
        read(HEADER + ROWS.replace(old, new))
    assert rows_named(caught.value.problems) == rows
    assert not re.search(r"P\d|10\d", str(caught.value))


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (ROWS, "a.csv", "no header was recognised"),
        ("id,network_size\n1,5\n2,6\n", "a.csv", "which columns link people"),
        ("id,recruiter_id\n1,a\n2,b\n", "a.csv", "nobody is linked"),
        ("id,pid,recruiter_id\n1,1,\n2,2,1\n", "a.csv", "could each hold"),
        ("RDS\nmany 2 0\n", "a.txt", "an RDSAT file gives here"),
        ("RDS\n2 1 0 hiv\n1 5 0 7 1\n2 5 7 1\n", "a.rdsat", "row 4: It has 4 values"),
    ],
)
def test_a_file_that_cannot_be_linked_says_why(text, name, words):
    with pytest.raises(hp.InputError, match=words):
        read(text, name)


def test_sites_that_reuse_their_codes_are_linked_apart():
    text = (
        "site,"
        + HEADER
        + "".join(f"{s},{row}\n" for row in ROWS.split() for s in ("North", "South"))
    )
    survey = read(text)
    assert survey.recruiters["South/P4"] == "South/P2"
    assert "2 sites" in survey.notes[0]
    assert hp.encode(survey.where("site", "north")).strings == ("(.(.(:).))",)
    with pytest.raises(hp.InputError, match="same id"):
        read(text, site="")


@pytest.mark.parametrize("slip", ["Sao Paulo", "São-Paulo", "SãoPaulo", "SÃO PAULO"])
def test_another_spelling_of_a_site_does_not_pool_the_sites(slip):
    survey = hp.read_rds(
        "id,recruiter_id,network_size,site,hiv\n"
        f"1,,9,São Paulo,1\n2,1,5,{slip},0\n3,1,5,São Paulo,0\n4,,8,Recife,1\n5,4,5,Recife,0"
    )
    assert survey.separate_sites == ["Recife", "São Paulo"]
    assert len(survey.where("site", "São Paulo")) == 3
    with pytest.raises(hp.InputError, match="2 sites that did not recruit each other"):
        hp.rds_estimate(survey, "hiv", replicates=0)


def test_recruitment_across_sites_is_kept_unless_the_site_is_named():
    text = "id,recruiter_id,site\n1,,A\n2,1,B\n3,,B\n4,3,B\n"
    assert read(text).orphans == ()
    assert read(text, site="site").orphans == ("2",)


@pytest.mark.parametrize(
    "cells",
    [
        ["2023-03-04", "2023-03-14 10:30:00"],
        ["04/03/2023", "14/03/2023"],
        ["3/4/23", "3/14/23 9:05 AM"],
        ["4.3.2023", "14.3.2023"],
        ["04mar2023", "March 14, 2023"],
        ["4 mars 2023", "14 de marzo de 2023"],
        ["20230304", 44999.0],
    ],
)
def test_dates_however_they_are_spelled(cells):
    assert read_dates([*cells, "March 2023", ""], None) == [
        date(2023, 3, 4),
        date(2023, 3, 14),
        None,
        None,
    ]


def test_dates_that_could_be_read_either_way_are_not_guessed():
    text = "id,recruiter_id,date\n1,,02/03/2023\n2,1,03/02/2023\n"
    assert "could be day first or month first" in str(read(text).problems[0])
    assert rows_named(read(text, day_first=True).problems) == {3}
    assert read(text, day_first=False).problems == ()


def test_a_selection_keeps_its_links_and_a_survey_prints_no_rows():
    survey = read(HEADER + ROWS)
    kept = survey.where("hiv", 1)
    assert (kept.seeds, kept.waves.to_dict()) == (("P1",), {"P1": 0, "P4": 2})
    assert set(survey.graph().edges) == {(r, p) for p, r in RECRUITERS.items() if r}
    assert "P1" not in repr(survey) + survey._repr_html_()
    with pytest.raises(hp.InputError, match="cuts through chains"):
        hp.encode(kept)


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=40), st.randoms())
def test_any_forest_in_any_row_order_is_linked_as_networkx_sees_it(draws, random):
    parents = [None, 0, *(None if d % 7 == 0 else d % n for n, d in enumerate(draws[2:], 2))]
    rows = [f"p{n},{'' if parent is None else f'p{parent}'}" for n, parent in enumerate(parents)]
    survey = read("\n".join(["id,recruiter_id", *random.sample(rows, len(rows))]))
    graph = nx.DiGraph(
        [(f"p{parent}", f"p{n}") for n, parent in enumerate(parents) if parent is not None]
    )
    graph.add_nodes_from(f"p{n}" for n in range(len(parents)))
    assert survey.waves.to_dict() == {node: len(nx.ancestors(graph, node)) for node in graph}


@given(st.text("0123 \n\t,-a", max_size=50))
def test_any_rdsat_text_ends_in_a_survey_or_an_input_error(body):
    try:
        outcome = repr(read(f"RDS\n2 1 0\n1 5 0 7\n{body}", "a.rdsat"))
    except hp.InputError as error:
        outcome = str(error)
    assert "a.rdsat" in outcome or " from " in outcome


COUPONS = "id,coupon,coupon1,coupon2,site\n1,,11,12,A\n2,11,21,22,A\n3,12,{},A\n4,21,{},{}\n"


@pytest.mark.parametrize("filler", ["9999,9999", "x,x", "000,000", "-8,-8", ","])
def test_a_filler_among_the_coupons_given_is_no_coupon(filler):
    survey = hp.read_rds(COUPONS.format(filler, filler, "A"))
    assert survey.coupons_given == [True, True, False, False]
    assert not survey.problems


def test_a_wrong_site_never_makes_a_seed():
    survey = hp.read_rds(COUPONS.format(",", ",", "Ax"), site="site")
    assert survey.seeds == ("1",)
    assert survey.orphans == ("4",)
    assert "row 5" in str(survey.problems[0])
    assert "another site" in str(survey.problems[0])
    with pytest.raises(hp.InputError, match=r"row 5.*site is empty"):
        hp.read_rds(COUPONS.format(",", ",", ""), site="site")


def test_a_total_row_is_no_person():
    assert len(hp.read_rds(COUPONS.format(",", ",", "A") + "Total,,,,4\n")) == 4


def test_a_recruiter_id_that_contradicts_the_coupon_is_named():
    text = "id,coupon,coupon1,recruiter_id\n1,,11,\n2,11,21,1\n3,21,31,1\n"
    (problem,) = hp.read_rds(text).problems
    assert "row 4" in problem.place
    assert "another recruiter" in problem.message


def test_the_counts_of_coupons_given_set_the_limit():
    survey = hp.read_rds("id,recruiter_id,coupons_given\n1,,3\n2,1,3\n3,1,3\n4,2,3")
    assert hp.encode(survey).coupons == 3


def test_the_parts_of_a_survey_print_no_code():
    survey = hp.read_rds("id,recruiter_id\nZed,\nYan,Zed")
    assert "Zed" not in f"{survey!r} {survey.table!r} {survey.links!r}"
