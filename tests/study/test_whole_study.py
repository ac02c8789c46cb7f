import io
import shutil
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

import hpwidgets as hp
from hpwidgets.cli import main
from hpwidgets.core.table import Upload
from hpwidgets.study.autosave import Autosave
from tests.support.reports import word_text

EXAMPLE = hp.data_path("country_simulated.hpstudy")
SURVEY = hp.data_path("town_survey_simulated.csv")
TABLE = """site,region,population,adults,urban,method,estimate,lower,upper,confidence
Kisa,North,FSW,100000,50%,Multiplier,900,700,1200,80
Kisa,North,FSW,100000,50%,Mapping,1100,800,1500,60
Lomo,South,FSW,20000,50%,Mapping,2000,1500,2600,60
Mbale,South,FSW,70000,20%,,,,,
"""


def upload(text, name="table.csv"):
    return Upload(name, text.encode())


def test_one_table_gives_every_site_against_its_census():
    table = hp.Study.from_table(upload(TABLE)).table
    alone = hp.triangulate(
        [hp.Estimate("Multiplier", 900, 700, 1200, 80), hp.Estimate("Mapping", 1100, 800, 1500, 60)]
    )
    assert table.loc["Kisa", "share"] == pytest.approx(alone.estimate / 50_000)
    assert table["implausible"].tolist() == [False, True, False]
    assert pd.isna(table.loc["Mbale", "estimate"])


@pytest.mark.parametrize(
    "text",
    [
        "site,adults,urban\nKisa,120000,0.4\nNew,5000,1\n",
        "site,adults,urban\nKisa,120000,0.4\nNew,5000,1\nTotal,125000,1.4\n",
        "Census 2020\n\nDISTRICT;Women 15-49;% urban\nkisa ;120 000;40\n;;\nNew;5 000;100\n",
        'site,adults,urban\nKisa,"120,000",40%\nNew,"5,000",100%\nTotal,"125,000",\n',
    ],
)
def test_a_census_as_people_type_it(text):
    sites = hp.Study.from_table(upload(TABLE), upload(text)).sites
    assert [(s.name, s.urban_adults) for s in sites[::3]] == [("Kisa", 48_000), ("New", 5000)]


def test_the_word_report_holds_the_stored_figures_and_the_panel(tmp_path):
    study = hp.Study.load(EXAMPLE)
    main(["report", str(EXAMPLE), "-o", str(path := tmp_path / "report.docx")])
    text = word_text(path)
    for part in (str(study.national()), study.national().check, study.consensus("Area 1").rounded):
        assert part in text
    for part in ("Round 2", "the register held duplicates", "Handcock"):
        assert part in text
    assert len(docx.Document(path).inline_shapes) >= 5
    assert len(pd.read_excel(io.BytesIO(study.report_file(".xlsx")), None)) > 3


def test_recomputing_finds_files_by_checksum_and_catches_a_changed_figure(tmp_path):
    survey = hp.read_rds(SURVEY)
    hp.Study.of([hp.multiplier(450, survey, "got_object")]).save(path := tmp_path / "a.hpstudy")
    study, renamed = hp.Study.load(path), shutil.copy(SURVEY, tmp_path / "renamed.csv")
    assert [c.agrees for c in study.recompute([renamed])] == [True]
    assert [c.agrees for c in study.recompute([])] == [None]
    work = study.sites[0].triangulation
    forged = study.with_work(0, replace(work, estimates=(replace(work.estimates[0], upper=3e3),)))
    assert [c.agrees for c in forged.recompute([renamed])] == [False]
    assert "typed over" in forged.sites[0].outdated[0]
    path.write_text(path.read_text().replace('"read_rds"', '"simulate_rds"'))
    assert [c.agrees for c in hp.Study.load(path).recompute([renamed])] == [None]


def test_no_persons_row_is_stored(tmp_path):
    rows = pd.read_csv(SURVEY, dtype=str)
    rows[["id", "recruiter_id"]] = "Zed" + rows[["id", "recruiter_id"]]
    rows.assign(phone="0777123456").to_csv(path := tmp_path / "survey.csv", index=False)
    for source in (path, pd.read_csv(path, dtype=str)):
        survey = hp.read_rds(source)
        saved = hp.Study.of([hp.multiplier(450, survey, "got_object")]).to_json()
        assert "Zed" not in saved
        assert "0777123456" not in saved


def test_a_changed_site_outdates_the_national_total():
    study = hp.Study.load(EXAMPLE)
    changed = study.with_site(3, replace(study.sites[3], adults=999_000.0))
    with pytest.raises(hp.InputError, match="as they are now"):
        changed.national()
    assert str(study.national()) not in changed.report_file(".html").decode()
    cautions = pd.read_excel(io.BytesIO(changed.report_file(".xlsx")), "National cautions")
    assert "out of date" in cautions["Caution"][0]


def test_two_pages_never_save_over_each_other(tmp_path, monkeypatch):
    monkeypatch.setenv("HPWIDGETS_STUDIES", str(tmp_path))
    study, first, second = hp.Study.from_table(upload(TABLE), title="Ours"), Autosave(), Autosave()
    first.save(study)
    second.resume(first.path.name)
    first.save(fewer := replace(study, sites=study.sites[:1]))
    second.save(more := replace(study, sites=study.sites[:2]))
    assert [hp.Study.load(page.path) for page in (first, second)] == [fewer, more]


def test_going_on_with_a_copy_or_a_dated_file_harms_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HPWIDGETS_STUDIES", str(tmp_path))
    (first := Autosave()).save(study := hp.Study("FSW"))
    names = (f"Copy of {first.path.name}", "north-202612.hpstudy", "FSW-202612.hpstudy")
    before = [first.path, *(study.save(tmp_path / name) for name in names)]
    for name in names:
        (page := Autosave()).resume(name)
        page.save(hp.Study.from_table(upload(TABLE), title="FSW"))
    assert [hp.Study.load(path) for path in before] == [study] * 4
    assert len(first.saved()) == 7


def test_a_reload_finds_work_that_was_saved_before_the_page_heard_of_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HPWIDGETS_STUDIES", str(tmp_path))
    page = Autosave()
    assert Autosave().resume(page.bookmark) is None
    for title, afresh in (("First", True), ("Renamed", False), ("Second", True)):
        heard = page.bookmark
        if afresh:
            page.leave_file()
        page.save(study := hp.Study(title))
        assert Autosave().resume(heard) == Autosave().resume(page.bookmark) == study
    assert sorted(name.partition("-")[0] for name in page.saved()) == ["Renamed", "Second"]


def test_a_dask_cluster_gives_the_same_figures():
    from distributed import Client
    from joblib import parallel_config

    from benchmarks.inputs import sites

    table = sites(100, np.random.default_rng(1))
    with (
        Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as c,
        parallel_config("dask"),
    ):
        spread = hp.Study.from_table(table).table
        assert sum(c.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    pd.testing.assert_frame_equal(spread, hp.Study.from_table(table).table)


def test_a_row_of_totals_is_no_area():
    census = upload("site,adults\nKisa,100000\nNational,190000\n")
    study = hp.Study.from_table(upload(TABLE + "Total,,,190000,,,,,,\n"), census)
    assert len(study.sites) == 3


def test_a_census_of_several_populations_joins_by_population():
    census = upload("site,population,adults\nKisa,MSM,90000\nKisa,Sex workers,120000\n")
    sites = hp.Study.from_table(upload(TABLE), census).sites
    assert [(s.name, s.population, s.adults) for s in sites[::3]] == [
        ("Kisa", "FSW", 120_000),
        ("Kisa, MSM", "MSM", 90_000),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "site,adults,Urban population (%)\nKisa,5000,40\n",
        "site,population,adults,urban\nKisa,99000,5000,0.4\n",
    ],
)
def test_columns_named_population(text):
    kisa = hp.Study.from_table(upload(TABLE), upload(text)).sites[0]
    assert (kisa.population, kisa.urban_adults) == ("FSW", 2000)


def test_an_unclear_denominator_is_named():
    with pytest.raises(hp.InputError, match="could each be the denominator"):
        hp.Study.from_table(upload(TABLE), upload("site,men,women\nKisa,5,6\n"))
    for wrong, words in (("10000,50%,Map", "100000 or 10000"), ("100000,40000,Map", "such as 40%")):
        kisa = hp.Study.from_table(upload(TABLE.replace("100000,50%,Map", wrong))).table.iloc[0]
        assert pd.isna(kisa["share"])
        assert words in kisa["census"]


@pytest.mark.parametrize("name", ["Area 2", "Area 2, Female sex workers", "Area 2 2019", "Total"])
def test_no_area_counts_twice(name):
    study = hp.Study.load(EXAMPLE)
    doubled = replace(study, sites=(*study.sites, replace(study.sites[1], name=name)))
    assert len(doubled.with_census(upload("site,adults\nArea 5,5000\n")).sites) == 13
    with pytest.raises(hp.InputError, match="It looks like"):
        doubled.with_national()


def test_the_simulated_sites_go_even_if_the_title_came_first():
    panel = hp.StudyPanel()
    panel.title.value = "Ours"
    panel.open_census(upload("site,adults\nKisa,5000\n"))
    assert (panel.study.title, [site.name for site in panel.study.sites]) == ("Ours", ["Kisa"])


def test_a_methods_page_stays_with_its_site_when_the_sites_are_reordered_or_renamed():
    def table(*sites):
        rows = "".join(f"{site},Map,900,700,1200\n" for site in sites)
        return upload(f"site,method,estimate,lower,upper\n{rows}")

    panel = hp.StudyPanel(hp.Study.from_table(table("North", "South")))
    north = panel.method("Lists")
    north.table.open_file(upload("a,b,count\n1,0,50\n0,1,60\n1,1,20"))
    panel.open_file(table("South", "North"))
    panel.site.label = "South"
    assert panel.method("Lists") is not north
    panel.site.label = "North"
    assert panel.method("Lists") is north
    north.table.open_file(upload("a,b,count\n1,0,50\n0,1,60\n1,1,25"))
    south, upper = panel.study.sites
    panel._sites_edited((replace(south, name="North"), replace(upper, name="South")))
    assert panel.method("Lists") is north
    panel.remove_site()
    assert panel.method("Lists") is not north


def test_a_population_is_one_however_it_is_spelt():
    study = hp.Study.from_table(
        upload(TABLE.replace("FSW", "Réfugiés", 1).replace("FSW", "refugies"))
    )
    sites = study.with_census(upload("site,population,adults\nKisa,REFUGIES,7000\n")).sites
    assert ({site.population for site in sites}, sites[0].adults) == ({"Réfugiés"}, 7000)


def test_a_row_of_dashes_under_the_header_is_no_site():
    table = "site,adults,method,estimate,lower,upper\n,-,,-,-,-\nKisa,90000,Mapping,900,700,1200\n"
    assert [site.name for site in hp.Study.from_table(table).sites] == ["Kisa"]
