"""Input past a limit of docs/limits.md is refused, with a message that states the limit."""

import io
import json
import zipfile
from functools import cache

import pandas as pd
import pytest

import hpwidgets as hp
from hpwidgets.cli import main
from hpwidgets.core import formats
from hpwidgets.core.table import Upload
from hpwidgets.study.room import Room

HUGE = 10**12
SURVEY = hp.data_path("town_survey_simulated.csv")
READERS = {
    "estimates": hp.read_estimates,
    "survey": hp.read_rds,
    "lists": hp.read_captures,
    "hot spots": hp.read_hot_spots,
    "households": lambda source: hp.read_scale_up(source, {"nurses": 800}, 200_000),
    "links": lambda source: hp.read_multiplicity(links=source, sampled=80, frame_size=400),
    "sites": lambda source: hp.Study.from_table(source),
    "census": lambda source: hp.Study().with_census(source),
}


@cache
def survey():
    return hp.read_rds(SURVEY)


def lists(count=3):
    return hp.simulate_captures(5000, [500] * count)


def model():
    return hp.fit_grammar(hp.parse_forest("(.(.(.).))\n(.)"), "M1")


def rows(header, row, count):
    return "\n".join([header, *(row.format(n) for n in range(count))])


def estimates(count, **more):
    return [hp.Estimate(f"Study {n}", 5, 4, 6, **more) for n in range(count)]


def with_levels(count):
    table = pd.read_csv(SURVEY)
    return hp.read_rds(table.assign(ward=[f"ward {n % count}" for n in table.index]))


def regression(**covariates):
    units, links = hp.simulate_network().tables(300)
    units = units.join(pd.DataFrame(covariates, index=units.index))
    sample = hp.read_multiplicity(units, links, frame_size=400)
    return hp.multiplicity_regression(sample, list(covariates))


def households():
    district = hp.simulate_scale_up()
    return hp.read_scale_up(district.households, district.known, 200_000)


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_is_too_large(reader):
    with pytest.raises(hp.InputError, match="30 MB"):
        READERS[reader](Upload("large.csv", bytes(formats.MAX_BYTES + 1)))


@pytest.mark.parametrize("reader", READERS)
def test_too_many_cells(reader, monkeypatch):
    monkeypatch.setattr(formats, "MAX_CELLS", 100)
    with pytest.raises(hp.InputError, match="over 100 cells"):
        READERS[reader](rows("a,b", "{},1", 50))


def test_short_rows_under_a_very_wide_header():
    with pytest.raises(hp.InputError, match="over 20,000,000 cells"):
        hp.read_hot_spots(rows(f"spot,count{',' * 2000}note", "H{},4", 10_000))


def test_a_workbook_that_unpacks_too_large(monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 10**5)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(10**5 + 1))
    with pytest.raises(hp.InputError, match="once unpacked"):
        hp.read_estimates(Upload("packed.xlsx", packed.getvalue()))


COLUMNS = "method,estimate,lower,upper"
PAST = {
    "title rows": ("no header", lambda: hp.read_estimates("Title\n" * 50 + COLUMNS + "\na,5,4,6")),
    "estimates": ("10,000", lambda: hp.read_estimates(rows(COLUMNS, "m{},5,4,6", 10_001))),
    "correlated": ("200", lambda: hp.triangulate(estimates(201, shared_survey="RDS"))),
    "sites": ("2,000", lambda: hp.Study().with_census(rows("site,adults", "s{},900", 2001))),
    "areas": ("10,000 areas", lambda: hp.national_total([hp.Area("A", 900)] * 10_001)),
    "area draws": ("20,000,000", lambda: hp.national_total([hp.Area("A", 900)] * 201, draws=10**5)),
    "nested study": ("not a study file", lambda: hp.Study.from_json("[" * 10**5)),
    "rds size": ("ten billion", lambda: hp.rds_estimate(survey(), "hiv", population_size=HUGE)),
    "prior median": ("100,000,000", lambda: hp.sspse(survey(), HUGE)),
    "categories": ("at most 30", lambda: hp.rds_estimate(with_levels(31), "ward")),
    "hcg": ("is 10", lambda: hp.rds_estimate(with_levels(11), "ward", method="hcg")),
    "levels": ("for 26", lambda: hp.encode(with_levels(27), "ward")),
    "coupons": ("to 100", lambda: hp.parse_forest(f"(A({'A' * 101}))")),
    "people": ("1,000,000", lambda: hp.parse_forest("(A)\n" * 1_000_001)),
    "model": ("5,000", lambda: hp.recruitment_model("M2_general", coupons=100, levels="ABCDEF")),
    "rules": ("2,000", lambda: hp.parse_grammar(rows("S -> G0 : 1", "G{} -> . : 1", 2000))),
    "weight": ("400", lambda: hp.parse_grammar(f"S -> ( . ) : {'(' * 200}1{')' * 200}")),
    "plan": ("20,000", lambda: hp.plan_recruitment(model(), 20_001)),
    "waves": ("200", lambda: hp.project(model(), waves=201)),
    "terms": ("100", lambda: regression(**{f"x{n}": range(300) for n in range(101)})),
    "covariate": ("50", lambda: regression(ward=[f"ward {n % 51}" for n in range(300)])),
    "lists": ("2 to 10", lambda: hp.read_captures(f"history,count\n{'1' * 11},5\n")),
    "averaged lists": ("2 to 5", lambda: hp.model_average(lists(6))),
    "listed people": ("100,000,000", lambda: hp.two_lists(HUGE, 400, 50)),
    "classes": ("50", lambda: hp.latent_class(lists(), classes=51)),
    "chains": ("32", lambda: hp.latent_class(lists(), chains=33)),
    "known groups": (
        "200",
        lambda: hp.read_scale_up(
            pd.DataFrame({f"group {n}": [1, 2, 3] for n in range(202)}),
            {f"group {n}": 10 for n in range(201)},
            200_000,
        ),
    ),
    "hot spots": ("10,000,000", lambda: hp.read_hot_spots("count\n3\n9\n", listed_in_all=HUGE)),
    "no float": ("The count must", lambda: hp.multiplier(10**400, proportion=0.2, sample_size=400)),
    "no float factor": (
        "to 1",
        lambda: hp.scale_up(households(), "sex_workers", visibility=10**400),
    ),
    "seed": ("The seed", lambda: hp.simulate_population(seed=-1)),
    "examined": ("The limit", lambda: hp.influence(hp.triangulate(estimates(3)), limit=-1)),
    "simulated survey": ("1,000,000", lambda: hp.simulate_population(HUGE)),
    "simulated mapping": ("1,000,000", lambda: hp.simulate_mapping(HUGE)),
    "simulated network": ("2,000,000", lambda: hp.simulate_network(people=HUGE)),
    "simulated lists": ("100,000,000", lambda: hp.simulate_captures(HUGE, [500, 500])),
}


@pytest.mark.parametrize("case", PAST)
def test_past_a_limit(case):
    stated, call = PAST[case]
    with pytest.raises(hp.InputError, match=stated):
        call()


REPEATED = {
    "rds": lambda n: hp.rds_estimate(survey(), "hiv", replicates=n),
    "multiplier": lambda n: hp.multiplier(450, survey(), "got_object", replicates=n),
    "hidden structure": lambda n: hp.hidden_structure(survey(), "hiv", 1, replicates=n),
    "starts": lambda n: hp.fit_grammar(hp.parse_forest("(.(.))"), "M1", starts=n),
    "chosen model": lambda n: hp.chosen_model(lists(), replicates=n),
    "latent draws": lambda n: hp.latent_class(lists(), draws=n),
    "burn-in": lambda n: hp.latent_class(lists(), burn_in=n),
    "power": lambda n: hp.capture_power(5000, [500, 500], replicates=n),
    "scale-up": lambda n: hp.scale_up(households(), "sex_workers", replicates=n),
    "national": lambda n: hp.national_total([], draws=n),
}


@pytest.mark.parametrize("case", REPEATED)
def test_too_many_replicates(case):
    with pytest.raises(hp.InputError, match="to 100,000"):
        REPEATED[case](100_001)


def test_a_chain_of_recruits_is_deeper_than_pythons_stack():
    text = "(A" * 5000 + ")" * 5000
    assert str(hp.parse_forest(text)) == text


def test_too_many_estimates_for_a_panel(tmp_path):
    room = Room(tmp_path / "room.sqlite")
    room.load(hp.Study.of(estimates(31)))
    with pytest.raises(hp.InputError, match="30"):
        room.open_round()


def test_a_study_file_is_held_to_the_same_limits(tmp_path, capsys):
    found = hp.multiplier(450, survey(), "got_object", replicates=20)
    saved = json.loads(hp.Study.of([found]).to_json())
    saved["study"]["sites"][0]["analyses"][0]["recipe"]["arguments"]["replicates"] = HUGE
    (path := tmp_path / "edited.hpstudy").write_text(json.dumps(saved))
    tables = tmp_path / "tables.xlsx"
    assert main(["report", str(path), "-o", str(tables), "--recompute", str(SURVEY)]) == 1
    assert "not checked. The number of replicates" in capsys.readouterr().out
