"""A name that looks like markup, a formula or a template is shown as typed, by every method."""

import io
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import ipywidgets as widgets
import openpyxl
import pandas as pd
import pytest
import vl_convert

import hpwidgets as hp
from hpwidgets.core.table import Upload
from hpwidgets.launch.scoring_pages import _shown_to_all
from hpwidgets.study.room import Room
from hpwidgets.widgets.files import Download
from tests.support.reports import word_text

ODD = "=1+1<img src=x onerror=f()>{{7*7}}$x$a.b[0]\"'\\"
NAMES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "=1+1", "+1", "@x"),
    *("{{x}}", "$x$", "a.b[0]", "a\"b'c\\"),
]


@pytest.fixture
def name():
    return ODD


class Page(HTMLParser):
    """The text that a browser shows, and the part of it that MathJax may typeset."""

    def __init__(self, html):
        super().__init__()
        self.text, self.typeset, self._open = "", "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        assert tag != "script" and "onerror" not in dict(attrs)
        self._open.append((tag, "tex2jax_ignore" in (dict(attrs).get("class") or "")))

    def handle_endtag(self, tag):
        while self._open and self._open.pop()[0] != tag:
            pass

    def handle_data(self, data):
        self.text += data
        self.typeset += "" if any(ignored for _, ignored in self._open) else data


def drawn(chart):
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict(validate=False)))
    assert not {"img", "script"} & {node.tag.split("}")[1] for node in svg.iter()}
    return "\n".join(svg.itertext())


def cells(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    found = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert all(cell.data_type != "f" for cell in found)
    return "\n".join(str(cell.value) for cell in found)


def file(example, name, columns=(), values=()):
    """An example with these headers and values changed, in a file that has the name too."""
    table = pd.read_csv(hp.data_path(f"{example}_simulated.csv"), dtype=str)
    table = table.rename(columns=dict(columns)).replace(dict(values))
    return Upload(f"{name}.csv", table.to_csv(index=False).encode())


def survey_file(name):
    return file("town_survey", name, {"hiv": name}, {name: {"1": name, "0": "other"}})


def forest_file(name):
    return file("tijuana", name, {"syphilis": name}, {name: {"yes": name}})


def clinic_files(name):
    return [
        file(f"clinic_{table}", name, {"caseload": name}, {"North": name, "positive": name})
        for table in ("units", "links", "frame")
    ]


def lists_file(name):
    return file("town_lists", name, {"clinic": name})


def district_files(name):
    return (
        file("district_households", name, {"nurses": name, "sex_workers": f"{name} hidden"}),
        file("district_known", name, values={"nurses": name}),
    )


def spots_file(name):
    return file("town_hot_spots", name, values={"bar": name, "H1": name, "H2": name})


def estimates(name):
    return [
        hp.Estimate(name, 900, 700, 1200, confidence=80, rationale=name, shared_survey=name),
        hp.Estimate("Other", 1100, 800, 1500, shared_survey=name),
    ]


def study(name):
    sited = [replace(estimate, site=name) for estimate in estimates(name)]
    return hp.Study.of(sited, hp.Prior(median=800, q75=1110, rationale=name), title=name)


# Each gives results, and then the charts that must carry the name.
def triangulation(name):
    prior = hp.Prior(median=800, q75=1110, rationale=name)
    found = hp.triangulate(estimates(name), prior)
    what_if = [hp.influence(found), hp.score_sensitivity(found)]
    return [*estimates(name), prior, found, *what_if], map(hp.plot, [found, *what_if])


def rds(name):
    survey = hp.read_rds(survey_file(name))
    found = hp.rds_estimate(survey, name, replicates=20)
    size = hp.multiplier(450, survey, name, level=name, name=name, replicates=20)
    results = [survey, found, size, hp.rds_diagnostics(survey, name, level=name)]
    return results, map(hp.plot, [found, size])


def grammars(name):
    forest = hp.encode(hp.read_rds(forest_file(name)), name)
    fit = hp.fit_grammar(forest, "M2", starts=1)
    own = hp.parse_grammar("S -> ( G ) : 1\nG -> . : p\nG -> . ( G ) : 1 - p", name=name)
    compared = hp.compare_grammars(hp.parse_forest("(.(.))\n(.)"), [own])
    results = [forest, fit, fit.model, hp.project(fit), compared, compared.best]
    return results, map(hp.plot, [forest, compared])


def multiplicity(name):
    sample = hp.read_multiplicity(*clinic_files(name))
    fit = hp.multiplicity_regression(sample, [name, "district"])
    areas, total = hp.area_totals(fit, "district"), hp.ratio_total(sample, name)
    line = hp.multiplicity_regression(sample, name)
    return [sample, fit, areas, total, hp.residual_checks(fit)], map(hp.plot, [areas, line])


def capture(name):
    lists = hp.read_captures(lists_file(name))
    ranking, average = hp.model_search(lists), hp.model_average(lists)
    return [lists, ranking, ranking.best, average], [hp.plot(lists), hp.plot(lists, "pairs")]


def scale_up(name):
    survey = hp.read_scale_up(*district_files(name), 200_000)
    back, size = hp.back_estimate(survey), hp.scale_up(survey, f"{name} hidden", replicates=20)
    return [survey, back, size], [hp.plot(size)]


def mapping(name):
    spots = hp.read_hot_spots(spots_file(name))
    return [spots, hp.mapping_size(spots)], []


def national(name):
    total = hp.Study.load(hp.data_path("country_simulated.hpstudy")).national()
    areas = tuple(replace(area, name=name, predicted=(1, 1, 1)) for area in total.areas[:3])
    return [replace(total, areas=areas, covariates=(name,))], []


METHODS = [triangulation, rds, grammars, multiplicity, capture, scale_up, mapping, national]


@pytest.mark.parametrize("method", METHODS)
def test_in_results_and_charts(method, name):
    results, charts = method(name)
    pages = [Page(result._repr_html_()) for result in results]
    assert any(name in page.text for page in pages)
    assert not any(name in page.typeset for page in pages)
    for chart in charts:
        assert name[:10] in drawn(chart)  # A long label is cut short.


def test_a_name_of_many_pages_is_cut_before_it_is_drawn():
    assert "word word" in drawn(hp.plot(hp.triangulate(estimates("word " * 20_000))))


def within(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from within(child)


PANELS = {
    "triangulation": lambda name: hp.TriangulationPanel(study(name)),
    "study": lambda name: hp.StudyPanel(study(name)),
    "survey": lambda name: hp.SurveyPanel(survey_file(name)),
    "recruitment": lambda name: hp.RecruitmentExplorer(forest_file(name)),
    "multiplicity": lambda name: hp.MultiplicityPanel(*clinic_files(name)),
    "capture": lambda name: hp.CapturePanel(lists_file(name)),
    "scale-up": lambda name: hp.ScaleUpPanel(*district_files(name), 200_000),
    "mapping": lambda name: hp.MappingPanel(spots_file(name)),
}


def shown_by(panel):
    """Its text, once its work is done. The tables that it offers hold no formula."""
    for part in within(panel):
        if hasattr(part, "wait"):
            part.wait()
    for part in within(panel):
        if isinstance(part, Download) and "tables" in part.label:
            cells(part._make()[1])
    return "".join(Page(w.value).text for w in within(panel) if isinstance(w, widgets.HTML))


@pytest.mark.parametrize("panel", PANELS)
def test_in_panels_and_their_tables(panel, name):
    assert name in shown_by(PANELS[panel](name))


@pytest.mark.parametrize("name", NAMES)
def test_in_a_saved_study_and_its_tables(name):
    saved = hp.Study.from_json(study(name).to_json())
    assert name in cells(saved.report_file(".xlsx")).splitlines()


def test_in_reports(tmp_path, name):
    computed = [
        hp.loglinear(hp.read_captures(lists_file(name))),
        hp.mapping_size(hp.read_hot_spots(spots_file(name))).renamed(name),
    ]
    whole = hp.Study.of([*estimates(name), *computed], title=name)
    assert name in Page(whole.report_file(".html").decode()).text
    assert name in word_text(whole.report(tmp_path / "report.docx"))
    assert name in cells(whole.report_file(".xlsx"))


def test_in_what_a_workshop_is_shown(tmp_path, name):
    room = Room(tmp_path / "room.sqlite")
    room.load(study(name))
    room.open_round()
    room.enter("a", str(room.round[0]), {"score_0": "20", "score_1": "50", "reason_0": name})
    room.reveal()
    room.lock()
    room.change(0, "90", name)
    assert name in Page(_shown_to_all(room, room.version)).text
