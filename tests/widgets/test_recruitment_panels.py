import threading

import pytest

import hpwidgets as hp
from hpwidgets.core.table import Upload
from hpwidgets.widgets.task import Task


@pytest.fixture
def explorer():
    return hp.RecruitmentExplorer()


def shown(explorer):
    explorer.task.wait()
    return " ".join(str(getattr(view, "value", "")) for view in explorer.blocks.children)


def upload(explorer, text):
    explorer.input.open_file(Upload("mine.csv", text.encode()))
    explorer.task.wait()


def test_it_opens_on_an_answer_labelled_as_simulated(explorer):
    assert explorer.result.best.name == "M1x2"
    assert "M1x2 fits best" in explorer.answer.value
    assert "simulated" in explorer.notice.value
    explorer.input.open_strings("(.(..))")
    explorer.task.wait()
    assert "simulated" not in explorer.notice.value


def test_the_planner_says_that_its_figures_are_invented_until_they_are_replaced():
    planner = hp.SeedPlanner()
    assert "invented" in planner.notice.value
    planner.counts.value = "40 30 20 10"
    assert not planner.notice.value
    planner.kind.value = "M1x2"
    assert "invented" in planner.notice.value


def test_every_tab_for_every_model(explorer):
    explorer.input.attribute.value = "site"
    explorer.task.wait()
    assert len(explorer.result.fits) == 8
    for tab in explorer.tab.options:
        explorer.tab.value = tab
        for name in ("M2", "M2D", "M2_general", "M2x2L"):
            explorer.model.value = name
            assert shown(explorer).strip()
    assert "hp-refusal" not in explorer.notice.value
    explorer.tab.value, explorer.model.value = "Estimates", "M2"
    assert f"{explorer.fit.intervals()['toB_A'][1]:.3f}" in shown(explorer)


def test_a_change_takes_the_old_result_away_at_once(explorer):
    with explorer.task.lock:
        explorer.input.attribute.value = "syphilis"
        assert explorer.result is None
        assert "fits best" not in explorer.answer.value
        explorer.input.attribute.value = "dealer"
    explorer.task.wait()
    assert explorer.result.best.forest.attribute == "dealer"


def test_a_refused_file_names_its_rows_and_its_columns_can_be_chosen(explorer):
    upload(explorer, "who,brought by,colour\na,,red\nb,a,blue\nc,a,red\n")
    assert (explorer.forest, explorer.result) == (None, None)
    assert "which columns link people" in explorer.input.picker.check.value
    explorer.input.picker.columns["id"].value = "who"
    explorer.input.picker.columns["recruiter"].value = "brought by"
    explorer.input.attribute.value = "colour"
    assert str(explorer.forest) == "(B(AB))"

    upload(explorer, "id,recruiter_id\na,\nb,a\nb,a\n")
    assert "rows 3 and 4" in explorer.input.picker.check.value


def test_sites_that_share_nothing_are_analysed_one_at_a_time(explorer):
    upload(explorer, "site,id,recruiter_id\nN,1,\nN,2,1\nS,1,\nS,2,1\nS,3,1\n")
    assert str(explorer.forest) == "(.(.))"
    explorer.input.picker.site.value = "S"
    assert str(explorer.forest) == "(.(..))"


def test_downloaded_strings_say_what_they_hold_and_can_be_pasted_back(explorer):
    explorer.input.attribute.value = "syphilis"
    strings, text = explorer.forest.strings, explorer._strings_file()[1].decode()
    assert "one symbol for each person" in text
    assert "SIM0" not in text
    explorer.input.open_strings(text)
    assert explorer.forest.strings == strings


def test_an_own_grammar_joins_the_table_and_a_faulty_one_loses_nothing(explorer):
    explorer.fit_own()
    explorer.task.wait()
    assert explorer.result["Your grammar"].aic == pytest.approx(explorer.result["M1_binomial"].aic)
    explorer.grammar.value = "S -> ( G ) : 2"
    explorer.fit_own()
    explorer.task.wait()
    assert "Line 1" in explorer.notice.value
    assert len(explorer.result.fits) == 4


def test_a_cancelled_job_is_never_used():
    began, go, seen = threading.Event(), threading.Event(), []
    task = Task(seen.append, lambda: seen.append("cancelled"))

    def work(progress):
        began.set()
        go.wait()
        return "stale"

    task.start("Working", work, seen.append)
    began.wait()
    thread = task._current
    task.cancel()
    go.set()
    thread.join()
    assert seen == ["cancelled"]


def test_the_planner_follows_its_inputs():
    planner = hp.SeedPlanner()
    planner.goal.seeds.value = 1
    assert planner.result.chance == pytest.approx(0.453613775)
    planner.kind.value, planner.counts.value = "M1x2", "44%; 2%; 4%; 50%"
    assert planner.result.chance == pytest.approx(0.29747674)
    planner.kind.value, planner.mean.value = "M1_binomial", 206 / 144
    assert "is 71%" in planner.answer.value
    planner.enrolled.value, planner.holding.value = 100, 200
    assert planner.result is None
    assert "holding coupons" in planner.answer.value


TWO_SITES = "id,recruiter_id,site,phone,hiv\n" + "".join(
    f"{site}{n},{f'{site}{n // 2}' if n > 1 else ''},{site},{site}555{n},{n % 2}\n"
    for site in ("North", "South")
    for n in range(1, 9)
)


def test_a_column_that_singles_people_out_is_no_attribute(explorer):
    upload(explorer, TWO_SITES)
    assert [value for _, value in explorer.input.attribute.options] == [None, "hiv"]


def test_the_chosen_site_stays_and_is_named(explorer):
    upload(explorer, TWO_SITES)
    picker = explorer.input.picker
    picker.site.value, explorer.input.attribute.value = "South", "hiv"
    picker.columns["id"].value = "hiv"
    picker.columns["id"].value = "id"
    explorer.task.wait()
    assert explorer.forest.ids[0] == "South1"
    assert explorer.forest.attribute == "hiv"
    assert "site South" in explorer.answer.value
    assert b"site South" in explorer._strings_file()[1]


def test_downloaded_strings_keep_their_coupon_limit(explorer):
    explorer.input.coupons.value = "7"
    explorer.input.open_strings(explorer._strings_file()[1].decode())
    explorer.task.wait()
    assert explorer.forest.coupons == 7


def test_opening_the_estimates_does_not_stop_a_bootstrap(explorer):
    with explorer.task.lock:
        explorer.bootstrap()
        explorer.tab.value = "Estimates"
    assert "profile-likelihood" in shown(explorer)
    explorer.tab.value = "Models"
    assert "bootstrap of 199" in shown(explorer)


@pytest.mark.parametrize("typed", ["49, 31,17, 47", "1,200 800 300 100"])
def test_the_planner_refuses_a_comma_that_could_mean_two_things(typed):
    planner = hp.SeedPlanner()
    planner.counts.value = typed
    assert planner.result is None
    assert "comma" in planner.answer.value
