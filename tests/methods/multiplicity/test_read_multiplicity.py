import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpwidgets as hp
from tests.support.panels import on

UNITS = "unit,x\n1,10\n2,20\n3,5\n4,8\n"
LINKS = "unit,person,multiplicity\n1,Zed,1\n1,Yan,2\n2,Yan,2\n"


def estimate(units=UNITS, links=LINKS, **options):
    sample = hp.read_multiplicity(units, links, **{"frame_size": 40} | options)
    return hp.multiplicity_total(sample).estimate


@pytest.mark.parametrize(
    ("units", "links"),
    [
        (UNITS.replace(",", ";"), LINKS.replace(",", "\t")),
        ("Survey of 2024\n\n" + UNITS + ",\nTotal,43\n", LINKS.upper() + "\n\nTOTAL,,5\n"),
        ("Clinic ID\n001\n002\n003\n004\n", LINKS.replace("\n1,", "\n1.0,")),
        (UNITS, "Unité;Personne;Multiplicité\n1;a;1,0\n1;b;2,0\n2;B ;2,0\n"),
        (
            pd.read_csv(io.StringIO(UNITS + ",\nTotal,43\n")),
            pd.read_csv(io.StringIO(LINKS + ",,\n")),
        ),
        (pd.read_csv(io.StringIO(UNITS), index_col="unit"), LINKS),
        ("unit,w\n1,1.5\n2,0.5\n3,0\n4,0\n", None),
    ],
)
def test_tables_as_people_save_them_give_the_same_total(units, links):
    assert estimate(units, links) == 20


def test_one_workbook_can_hold_all_the_tables(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "survey.xlsx") as book:
        for name, text in (("Units", UNITS), ("Links", LINKS), ("Frame", "M,x\n40,500\n")):
            pd.read_csv(io.StringIO(text)).to_excel(book, sheet_name=name, index=False)
    assert estimate(path, path, frame=path, frame_size=None) == 20


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"links": LINKS + "3,Xi,\n"}, 'row 5, column "multiplicity": It is empty'),
        ({"links": LINKS + "3,Xi,0\n"}, "row 5.*below 1"),
        ({"links": LINKS + "3,Xi,41\n"}, "row 5.*more than the 40 units"),
        ({"links": LINKS + "3,Xi,two\n"}, "row 5.*no number"),
        ({"links": LINKS + "9,Xi,1\n"}, 'row 5, column "unit": This unit is not in'),
        ({"links": LINKS + "1,zed,1\n"}, "rows 2 and 5.*same person twice"),
        ({"links": LINKS + "3,Yan,2\n"}, "rows 3, 4 and 5.*More sampled units"),
        ({"units": UNITS + "2,7\n"}, "rows 3 and 6.*repeated"),
        ({"frame_size": 3}, "4 units were sampled, out of only 3"),
        ({"frame_size": None}, "size of the frame is needed"),
        ({"frame": "M\n50\n"}, "given as 40, and the frame table has 50"),
        ({"units": None}, "reported nobody count too"),
        ({"units": "unit,stratum\n1,a\n2,b\n"}, "2 strata, and there is one frame size"),
        (
            {"units": "unit,stratum\n1,a\n2,b\n", "frame_size": {"a": 5}},
            'no size for the stratum "b"',
        ),
        (
            {"units": "unit,stratum\n1,a\n2,a\n", "frame_size": {"a": 5, "b": 5}},
            'sampled in the stratum "b"',
        ),
        ({"columns": {"unit": "nope"}}, 'No table has a column "nope"'),
    ],
)
def test_a_fault_is_refused_by_row_without_an_id(tables, message):
    with pytest.raises(hp.InputError, match=message) as refusal:
        estimate(**tables)
    assert not any(name in str(refusal.value) for name in ("Zed", "Yan", "Xi"))


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (LINKS + "3,Yan,3\n", 'rows 3, 4 and 5, column "multiplicity": One person has different'),
        (LINKS + "3,Xi,1.5\n", 'row 5, column "multiplicity": It is not a whole number'),
        (LINKS + "3,Xi,1\n4,Wu,1\n", "Every unit reports somebody"),
        ("unit,person,m,y\n1,Yan,2,1\n2,Yan,2,0\n", 'rows 2 and 3, column "y"'),
    ],
)
def test_a_doubt_reaches_the_result(links, message):
    sample = hp.read_multiplicity(UNITS, links, frame_size=40)
    assert message in repr(sample)
    assert message in repr(hp.multiplicity_total(sample))
    assert "Yan" not in repr(sample) + repr(vars(sample))


CELLS = st.sampled_from(["", "1", "2", "3", "0", "-1", "1,5", "1e+99", "a", "A", "yes", "Total"])


@settings(max_examples=150)
@given(*[st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=5)] * 2)
def test_any_tables_end_in_results_or_an_input_error(units, links):
    def table(header, rows):
        return header + "".join("\n" + ";".join(row) for row in rows) + "\n"

    units = [(str(n), *row[1:]) for n, row in enumerate(units, 1)]
    panel = hp.MultiplicityPanel("unit;x\n1;1\n", "unit;m\n1;1\n", frame_size=30)
    try:
        panel.input.open_file("units", table("unit;x;z", units))
        panel.input.open_file("links", table("unit;person;multiplicity", links))
    except hp.InputError:
        return
    panel.covariates.value = panel.covariates.options[:1]
    said = on(panel, "Totals")
    assert panel.pages._tables_file() if panel.result else "hp-refusal" in said


PEOPLE = "unit,m,age,hiv,code\n1,1,17,Y,1\n1,1,18,no,2.0\n2,1,30,1,02\n2,1,40,Unknown,1\n"


@pytest.mark.parametrize(
    ("of", "people"),
    [
        ("age >= 18", 3),
        ("age<18", 1),
        ("age = 50", 0),
        ("hiv = yes", 2),
        ("hiv != yes", 1),
        ("code = 2", 2),
        ("hiv = unknown", 1),
    ],
)
def test_subgroups_compare_what_a_cell_means(of, people):
    sample = hp.read_multiplicity(UNITS, PEOPLE, frame_size=40)
    assert hp.multiplicity_total(sample, of).estimate == 10 * people


@pytest.mark.parametrize("word", ["Unknown", "Not sure", "declined", "Ne sait pas", "not tested"])
def test_a_share_is_among_those_who_are_known(word):
    people = PEOPLE.replace("Unknown", word)
    share = hp.multiplicity_ratio(hp.read_multiplicity(UNITS, people, frame_size=40), "hiv = yes")
    assert share.estimate == pytest.approx(2 / 3)
    assert "unknown" in repr(share)


@pytest.mark.parametrize(
    "tables",
    [
        {"units": "unit,x\nTOTAL,43\n1,10\n2,20\nSubtotal,30\n3,5\n4,8\nMean,11\n"},
        {"frame": "district,M\nTotal,40\nNorth,15\nSouth,25\n", "frame_size": None},
        {"frame": pd.DataFrame({"unit": range(1, 41), "M": 3, "F": 4}), "frame_size": None},
        {"units": "unit,Sample weight\n1,10\n2,10\n3,10\n4,10\n", "frame_size": None},
        {
            "units": "unit,Sampling stratum\n1,1.0\n2,1.0\n3,2.0\n4,2.0\n",
            "frame_size": pd.Series({1: 20, 2: 90}),
        },
    ],
)
def test_totals_weights_and_strata_are_recognised(tables):
    assert estimate(**tables) == 20


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {"frame": "district,M\nNorth,15\nSouth,25\nNation,40\n", "frame_size": None},
            "row 4.*sum of the other",
        ),
        ({"frame": "unit\n1\n2\n3\n7\n8\n", "frame_size": None}, "row 5.*not in The frame"),
        (
            {"frame_size": 4, "links": "unit,person,m\n1,a,3\n2,b,4\n"},
            "no more units than the sample",
        ),
        ({"units": "unit,weight\n1,5\n2,5\n3,5\n4,5\n"}, "not the frame size over"),
        ({"links": "unit,m,stratum\n1,1,a\n2,1,b\n"}, "belongs in a table of all sampled units"),
        ({"links": "unit,m,y\n1,1,1\n2,1,-99\n"}, 'row 3, column "y".*code for "unknown"'),
        ({"links": "unit,m\n1,2\n2,99\n", "frame_size": 400}, 'row 3.*code for "unknown"'),
        ({"links": "unit,person,m\n1,007,1\n2,7,1\n"}, "More sampled units"),
    ],
)
def test_input_that_would_give_a_wrong_total_is_refused(tables, message):
    with pytest.raises(hp.InputError, match=message):
        estimate(**tables)
