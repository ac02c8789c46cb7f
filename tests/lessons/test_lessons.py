import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

import hpwidgets as hp
from hpwidgets.core.resources import NOTEBOOKS
from hpwidgets.launch.site import write_site
from hpwidgets.lessons import town
from hpwidgets.lessons.exercises import EXERCISES
from tests.support.notebooks import run_lesson

LESSONS = sorted(NOTEBOOKS.glob("*.ipynb"))[1:]
# What each lesson's prose says of its own results.
CLAIMS = {
    "01_multiplicity_sampling.ipynb": """
assert len(ties) == 11 and len(every_sample) == 10 and np.allclose(every_sample.mean(), [11, 6])
assert np.allclose([by_hand, se_by_hand], [total.estimate, total.se]) and round(total.se) == 100
assert total.upper - total.estimate > total.estimate - total.lower
for other in ([equation_12, equation_13], ols.params, fit.coefficients["estimate"]):
    assert np.allclose([b0, b1], other)
assert np.allclose([ols.scale * 25, fit.s2], s2) and round(s2**0.5) == 7 and round(20 * b1, 1) == 1
assert np.isclose(fitted.sum(), by_hand)
assert np.isclose(M * b0 + b1 * frame["caseload"].sum(), improved.estimate)
assert abs(1 - (improved.se / total.se) ** 2 - fit.r_squared) < 0.05
assert M * (M - 2 * n) * w.var() / (2 * n) > improved.se**2
assert wrong.iloc[1] < 800 and np.isclose(wrong.iloc[0], 900) and wrong.iloc[2:].min() > 1000
assert coverage["classical"] < 0.75 and coverage["robust"] > 0.92
assert region.units["caseload"].equals(frame["caseload"])
widget = hp.RepeatedSamples()
widget.n.value = 300
narrow_rule = widget.estimates
widget.n.value, widget.rule.index = 100, 2
assert widget.estimates.std() < narrow_rule.std() and abs(widget.estimates.mean() - 100) < 3
""",
    "02_recruitment_grammars.ipynb": """
from scipy import stats
assert np.isclose(free, 4 / 27) and np.isclose(np.log(binomial), toy_binomial.log_likelihood)
assert 5.5 < free / binomial < 6 and toy_test.p > 0.05
assert np.allclose(counts / counts.sum(), m1.parameters["p"])
assert set(counts.argsort()[-2:]) == {0, 3}
assert np.isclose(np.log(by_hand), two_kinds.log_likelihood(toy))
assert ranking.best.name == "M1x2" and hidden_test.p < 0.05 and homophily.p < 0.05
assert sum(hidden.parameters["p_1"][1:3]) < 0.1 and hidden.parameters["p_2"][3] < 0.01
assert ranking["M1"].aic + 10 < own.aic < ranking["M1_binomial"].aic - 50
expected = stats.binom.pmf([1, 2], 3, own.parameters["theta"]) * (1 - own.parameters["idle"]) * 144
assert expected[0] < counts[1] and expected[1] > counts[2]
assert bias["censored"].mean() > 1.3 > 1 > bias["taken as failures"].max()
assert len(hard.other_maxima) > 2 and hard.starts_at_best < len(hard.heights) / 2
""",
    "03_tijuana_replication.ipynb": """
assert (summary["agrees"][summary["kind"] != NOT] == "yes").all()
assert plans["M1_binomial"].chance > plans["M1"].chance > plans["M1x2"].chance
assert seeds_to_match >= 3 and tests.loc["dealer", "homophily P"] > 0.05
assert (tests.drop("dealer")["homophily P"] < 0.05).all()
assert stalled.log_likelihood < site["M2C"].log_likelihood + 1 < site["M2x2L"].log_likelihood - 50
assert (latent.loc["site", "M2x2L"] > 10) and len(set(summary["kind"])) == 3
""",
    "04_rds_estimation.ipynb": """
assert (len(y), y.sum(), len(survey.seeds)) == (400, 106, 8)
assert round(rds2, 2) == round(ss, 2) == 0.2
assert np.allclose([rds1, rds2, ss], compared.loc[["rds1", "rds2", "ss"], "estimate"])
assert np.ptp(compared["estimate"].drop("mean")) < 0.02
assert 1.3 < result.table.loc[1, "design_effect"] < 2
assert widths["binomial"] < widths["gile"] < widths["tree"] / 1.3
assert "has settled" in checks.statements["Convergence"] and checks.bottleneck_p > 0.05
assert abs(trouble.loc["our town", "average"] - 0.2) < 0.015
assert trouble["covered"].iloc[0] > 0.88 and trouble["covered"].iloc[1] < 0.5
assert trouble.loc["divided, seeds from one side", "average"] > 0.35
assert moved > 0.05
""",
    "05_multipliers_and_sspse.ipynb": """
assert np.isclose(by_hand, hp.multiplier(450, survey, "got_object", method="rds2").estimate)
assert all(m.lower < 3000 < m.upper for m in multipliers)
assert np.corrcoef([m.loadings for m in multipliers])[1, 2] > 0.2
assert falls["village"] > 2 * falls["town"]
assert "add little" in size.verdict and "weigh more" in village_size.verdict
assert village_size.lower < 500 < village_size.upper
assert abs(np.log(once.estimate / 3000)) < abs(np.log(twice.estimate / 3000))
assert twice.upper / twice.lower < once.upper / once.lower and "count twice" in once.cautions[0]
assert favoured.upper < 3000 and plan.sample_size == 492
assert [round(e.estimate, -2) for e in (*multipliers, size)] == [2700, 2700, 3700, 2900]
assert list(map(repr, town.survey_estimates())) == list(map(repr, [*multipliers, size]))
assert counts == town.population().counts
""",
    "06_capture_recapture.ipynb": """
assert np.isclose(by_hand, hp.two_lists(750, 450, 116).lincoln_petersen)
assert pairs["estimate"].idxmin() == "clinic and party"
at_4, at_7 = (hp.two_lists(750, 300, 192, odds_ratio=ratio) for ratio in (4, 7))
assert at_4.upper < 3000 and abs(at_7.estimate - 3000) < 100
assert pairs["estimate"].min() < len(lists) == 1556
assert pairs.iloc[:2, :3].to_numpy().tolist() == [[750, 300, 192], [750, 450, 116]]
assert town.capture_estimate().estimate == average.estimate and round(average.estimate, -2) == 3000
assert np.isclose(with_glm, dependent.estimate) and independent.upper < 3000 < dependent.upper
assert ranking.table.index[0] == "[12,3,4]" and "does not fit" in repr(independent)
assert average.lower < 3000 < average.upper and classes.lower < 3000 < classes.upper
assert ignored.bias < -0.2 and ignored.coverage < 0.05
assert np.ptp(alike["deviance"]) < 1e-6 and alike["estimate"].max() > 1.25 * alike["estimate"].min()
""",
    "07_network_scale_up.ipynb": """
assert abs(by_hand - basic.estimate) < 1e-6 and basic.upper < 2000
assert [round(e.estimate, -2) for e in (basic, generalised)] == [1400, 2700]
assert town.scale_up_estimate().estimate == generalised.estimate
assert len(households) == 1000 and known["size"].sum() == 0.11 * adults
assert check.mean_relative_error < 0.1 and basic.bootstrap_se > 2 * basic.binomial_se
assert adjusted.lower < 3000 < adjusted.upper and generalised.lower < 3000 < generalised.upper
assert adjusted.upper / adjusted.lower > basic.upper / basic.lower
assert abs(generalised.visibility - 0.6) < 0.05 and abs(generalised.popularity - 0.8) < 0.1
assert 0.6 < inflated.estimate / basic.estimate < 0.75
""",
    "08_mapping.ipynb": """
assert abs(by_hand / size.estimate - 1) < 0.001 and size.lower < 3000 < size.upper
assert abs(formulas["mean of 1 / m"] / truth - 1) < 0.01 and formulas["no correction"] > 1.5 * truth
assert formulas["1 / mean of m"] < 0.85 * truth
assert (len(table), visited.sum(), table["count"].sum(), people.sum()) == (128, 52, 878, 300)
assert town.mapping_estimate().estimate == size.estimate and round(size.estimate, -2) == 2900
assert year.estimate > size.estimate and year.confidence == 0
""",
    "09_triangulation.ipynb": """
assert missed >= 3 and sigma[1] < np.median(sigma)
assert np.allclose(by_hand, [consensus.estimate, consensus.lower, consensus.upper], rtol=0.005)
assert np.allclose([np.median(collapsed), np.median(full)], consensus.estimate, rtol=0.03)
assert np.allclose(replication["manual"], replication["exact"], rtol=0.02)
without = hp.triangulate(rest, prior)
assert without.upper / without.lower < consensus.upper / consensus.lower
assert len(populations) == 5
for result in populations.values():
    assert result.unscaled.estimate < result.estimate and result.r_squared < 0.3
    assert result.unscaled.upper / result.unscaled.lower > result.upper / result.lower
assert manual.field_calibrated.upper > 1.3 * manual.upper
assert abs(juba.field_calibrated.upper / juba.upper - 1) < 0.15
assert coverage["bias 0"].min() > 0.94 and coverage.loc["field-calibrated"].min() > 0.92
assert (coverage.loc["multiplier 0.01"] <= coverage.loc["multiplier 0.1"]).all()
assert coverage.loc["multiplier 0.1"].iloc[1:].max() < 0.9
assert len(found) == 7 and round(our_town.estimate, -2) == 2900
assert our_town.lower < town.SIZE < our_town.upper < our_town.field_calibrated.upper / 1.3
assert our_town.upper / our_town.lower < min(one.upper / one.lower for one in found)
assert "count twice" in " ".join(our_town.cautions) and abs(N * p / 600 - 1) < 0.03
assert "two peaks" in " ".join(conflict.cautions)
""",
    "10_practice_city.ipynb": """
holds, narrowest = results["holds the truth"], (results["upper"] / results["lower"]).idxmin()
assert holds["Consensus"] and not holds[narrowest]
assert found[1].estimate < truth < found[2].estimate and found[0].upper > 5 * found[0].lower
ratio, held = summary["estimate over truth"], summary["holds the truth"]
assert ratio.iloc[:2].max() < 0.85 and abs(ratio.iloc[2] - 1) < 0.12
assert held.iloc[1] < held.iloc[2] <= held.iloc[3] and held.iloc[3] >= 0.9
""",
}


@pytest.mark.lesson
@pytest.mark.parametrize("name", [path.name for path in LESSONS])
def test_a_lesson_runs_and_bears_out_its_prose(name, tmp_path):
    run_lesson(name, CLAIMS[name], tmp_path)


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.rglob("*.ipynb")), ids=lambda path: path.name)
def test_notebooks_are_kept_without_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, as_version=4).cells)


@pytest.mark.parametrize("name", EXERCISES)
def test_each_slip_gets_its_own_hint_and_nothing_raises(name):
    for hint, slip in EXERCISES[name].slips.items():
        assert str(hp.check(name, slip())) == f"Not yet. {hint}"
    for answer in ("many", [1, 2], object(), float("nan"), 10**400):
        assert not hp.check(name, answer).right
    assert "There is no exercise" in str(hp.check([name], 1))


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def test_every_exercise_is_set_once_and_has_a_check_and_a_solution():
    """`run_lesson` then shows that each of these solutions is marked right."""
    everywhere = []
    for path in LESSONS:
        code, prose = ("\n".join(c.source for c in cells(path, k)) for k in ("code", "markdown"))
        checked = re.findall(r'hp\.check\("(.+?)", answer\)', code)
        solved = re.findall(r'<details>.*?hp\.check\("(.+?)".*?</details>', prose, re.DOTALL)
        letters = re.findall(r"^\*\*(\w)\.\*\*", prose, re.MULTILINE)
        assert checked == solved and letters == list("ABCDEFGH"[: len(checked)]), path.name
        everywhere += checked
    assert sorted(everywhere) == sorted(EXERCISES)


def test_a_check_loads_only_the_methods_that_it_needs():
    code = "import sys, hpwidgets as hp; hp.check('key rings', 5000); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"hpwidgets.lessons" in loaded and b"hpwidgets.methods" not in loaded


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.name)
def test_every_chart_is_described(path):
    draws = re.compile(
        r"^(hp\.plot|draw|side_by_side|overlay|alt\.(layer|concat))\(|alt\.Chart", re.M
    )
    for cell in cells(path, "code"):
        assert bool(draws.search(cell.source)) == ("alt" in cell.metadata), cell.source


def test_the_town_is_as_the_start_page_says():
    women = town.population()
    assert (len(women), women.prevalence, town.ADULTS, town.GUESS) == (3000, 0.2, 200_000, 1500)
    assert town.scale_up_study().hidden == town.mapping_study().size == len(women)


@pytest.mark.parametrize(
    ("name", "simulated"),
    [
        ("town_survey", lambda: town.population().table().drop(columns=["id", "recruiter_id"])),
        ("district_households", lambda: town.scale_up_study().households),
        ("district_known", lambda: town.scale_up_study().known),
        ("town_hot_spots", lambda: town.mapping_study().table.astype({"count": float})),
    ],
)
def test_the_files_that_the_lessons_call_the_towns_are_the_towns(name, simulated):
    table, file = simulated(), pd.read_csv(hp.data_path(f"{name}_simulated.csv"))
    pd.testing.assert_frame_equal(file[table.columns], table, check_dtype=False)


def test_the_start_page_leads_to_every_lesson():
    start = (NOTEBOOKS / "00_start.ipynb").read_text(encoding="utf-8")
    assert re.findall(r"\]\((\w+\.ipynb)\)", start) == [path.name for path in LESSONS]


@pytest.mark.lesson
def test_the_site_needs_no_python_and_no_network(tmp_path):
    start, mapping = (
        page.read_text(encoding="utf-8")
        for page in write_site(tmp_path, [NOTEBOOKS / "00_start.ipynb", LESSONS[7]])
    )
    assert 'href="08_mapping.html"' in start
    for part in ("<math", "<table", "data:image/svg+xml", "<details>", "This part is interactive"):
        assert part in mapping
    assert 'href="index.html">simulated' in mapping and 'alt="The steps from the count' in mapping
    assert not re.search(r'<script|stylesheet|src="http|\$m\$', mapping)
