import json
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest

import hpwidgets as hp
from hpwidgets.cli import main
from hpwidgets.study.study import VERSION

FORMAT_1 = Path(__file__).parent / "formats" / "v1.hpstudy"
NASTY = ["<script>alert(1)</script>", "=1+1", "{{7*7}} $x$", '"><img src=x>', "a\x0bb", "__proto__"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.text += text


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return whole == part


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_opens_whole(version):
    path = FORMAT_1.with_name(f"v{version}.hpstudy")
    stored = json.loads(path.read_bytes())
    assert stored["version"] == version
    assert holds(json.loads(hp.Study.load(path).to_json())["study"], stored["study"])


def test_format_2_keeps_measured_correlations_and_an_inner_prior():
    consensus = hp.Study.load(FORMAT_1.with_name("v2.hpstudy")).consensus()
    assert consensus.model.links.correlation[0, 1] == pytest.approx(0.99 * 0.6)
    assert consensus.model.prior.flat


def test_format_1_gives_its_result():
    study = hp.Study.load(FORMAT_1)
    estimates = [
        hp.Estimate("Service", 2000, 0, 4000, 90, half="upper", shared_survey="RDS"),
        hp.Estimate("Object", 2500, confidence=70, se=500, shared_survey="RDS"),
    ]
    prior = hp.Prior(3000, None, 500, 20000, plausible=(1000, 9000))
    expected = hp.triangulate(estimates, prior, "log", 0.01, correlation=0.3)
    assert study.consensus("North").upper == expected.upper


def test_what_is_saved_comes_back_with_the_same_result(six, prior, tmp_path):
    study = hp.Study.of(six, prior, tau_multiplier=1, title="Côte d’Ivoire 北")
    reopened = hp.Study.load(study.save(tmp_path / "a.hpstudy"))
    assert reopened == study
    assert reopened.consensus() == hp.triangulate(six, prior, tau_multiplier=1)
    assert [path.name for path in tmp_path.iterdir()] == ["a.hpstudy"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"hpwidgets study"', '"other"', "not a study file"),
        ('"study": {', '"study": ' + "[" * 100_000, "not a study file"),
        ('"version": 1', '"version": 99', "Update hpwidgets"),
        ('"log"', '"sqrt"', "sites/0/triangulation/scale"),
        ("2000.0", "NaN", "estimates/0/estimate"),
        ("2000.0", "true", "estimates/0/estimate"),
        ('"se": 500.0', '"sd": 500.0', "estimates/1/sd"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_refused_by_name(old, new, words, tmp_path):
    (tmp_path / "a.hpstudy").write_bytes(FORMAT_1.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(hp.InputError, match=r"a\.hpstudy") as caught:
        hp.Study.load(tmp_path / "a.hpstudy")
    assert words in str(caught.value)


def test_the_report_holds_everything_and_needs_nothing(six, prior, tmp_path):
    page = Page(hp.Study.of(six, prior, title="Town A").report(tmp_path / "a.html"))
    for words in (
        "Town A",
        "about 1,200 (95% interval 720 to 1,700)",
        "about 1,100 (95% interval 630 to 1,800)",
        "median 800, 75th percentile 1,110, at least 1, at most 3,000",
        "(R²): 26%",
        "Without Service 2",
        "Quality effects",
        "half-Cauchy",
        f"hpwidgets {hp.__version__}",
        *(estimate.rationale for estimate in six),
    ):
        assert words in page.text
    assert page.tags.count("svg") == 6
    assert not page.attributes & {"src", "href", "xlink:href"}


def test_an_unfinished_site_is_listed_and_an_unfinished_study_is_refused(tmp_path):
    study = hp.Study.load(FORMAT_1)
    assert '"about a fifth" is not a number' in Page(study.report(tmp_path / "a.html")).text
    with pytest.raises(hp.InputError, match='South, unfinished, Row 1 \\("Survey"\\)'):
        hp.Study(sites=study.sites[1:]).report(tmp_path / "b.html")


def test_users_text_stays_text(tmp_path):
    estimates = [hp.Estimate(t, 5 + n, 4, 20, 50, t, site=NASTY[0]) for n, t in enumerate(NASTY)]
    study = hp.Study.of(estimates, hp.Prior(rationale=NASTY[3]), title=NASTY[0])
    page = Page(study.report(tmp_path / "a.html"))
    assert not {"script", "img"} & set(page.tags)
    assert all(text in page.text for text in NASTY)
    book = openpyxl.load_workbook(study.report(tmp_path / "a.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    assert "<script>" not in study.consensus()._repr_html_() + estimates[0]._repr_html_()


def test_the_workbook_is_unrounded_and_its_estimates_read_back(six, prior, tmp_path):
    study = hp.Study.of(six, prior)
    path = study.report(tmp_path / "a.xlsx")
    median = openpyxl.load_workbook(path)["Summary"]["B2"].value
    assert median == pytest.approx(study.consensus().estimate, rel=1e-12)
    assert hp.read_estimates(path) == six


def test_the_command_writes_the_report_beside_the_file(six, tmp_path, capsys):
    study = hp.Study.of(six)
    assert main(["report", str(study.save(tmp_path / "é t.hpstudy"))]) == 0
    assert (tmp_path / "é t.html").read_bytes() == study.report(tmp_path / "b.html").read_bytes()
    assert main(["report", str(tmp_path / "none.hpstudy")]) == 1
    assert (
        main(["report", str(tmp_path / "é t.hpstudy"), "-o", str(tmp_path / "no" / "a.html")]) == 1
    )
    assert "cannot be written" in capsys.readouterr().err
