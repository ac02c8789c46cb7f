import pandas as pd
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from hpwidgets.cli import main
from hpwidgets.core.formats import MAX_BYTES
from tests.support.pages import download, paste, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture
def app(page, server):
    page.goto(server.link)
    page.get_by_role("heading", name="Triangulation").click()
    expect(page.locator(".hp-result .hp-chart svg")).to_be_in_viewport(ratio=0.95)
    return page


def cell(app, label):
    return app.get_by_label(label, exact=True)


def expect_answer(app, result):
    for _, figure in result.statements:
        expect(app.locator(".hp-answer")).to_contain_text(figure)
    expect(app.locator(f'.hp-result [aria-label="Consensus: {result.rounded}"]')).to_be_visible()


def test_from_a_paste_to_the_report(app, reference_if_any, tmp_path):
    """On Juba's published estimates, from the larger collection of real sets if that is here."""
    if reference_if_any:
        table = pd.read_csv(reference_if_any / "field" / "estimate_sets.csv")
        table = table[table["set"] == "SSD-FSW-Juba-2016"]
    else:
        table = pd.read_csv(hp.data_path("juba_sex_workers.csv"))
    estimates = hp.read_estimates(table)
    paste(app, cell(app, "Method, row 1"), table.to_csv(sep="\t", index=False))
    expect_answer(app, hp.triangulate(estimates))

    cell(app, "Score slider, row 2").focus()
    for key in ("Home", "PageUp", "PageUp", "ArrowRight"):
        app.keyboard.press(key)
    expect(cell(app, "Score, row 2")).to_have_value("21")
    paste(app, cell(app, "Best guess (median)"), "4,000\t6000\r\n")
    estimates[1] = estimates[1].scored(21)
    result = hp.triangulate(estimates, hp.Prior(4000, 6000))
    expect_answer(app, result)

    cell(app, "Reason, row 2").fill("Bangles were passed on")  # And straight to the button.
    report = download(app, "Download report", tmp_path).read_bytes()
    assert b"Bangles were passed on" in report
    assert result.rounded.encode() in report

    saved = download(app, "Save work", tmp_path)
    assert main(["report", str(saved), "-o", str(tmp_path / "again.html")]) == 0
    assert (tmp_path / "again.html").read_bytes() == report

    app.get_by_role("button", name="Start empty").click()
    expect(app.locator(".hp-answer")).to_contain_text("There are no estimates yet")
    upload(app, "Open saved work", saved)
    expect_answer(app, result)


def test_an_awkward_row_is_marked_and_mended_by_choice(app):
    text = "name\tsize\tlower\tupper\nA\t900\t0\t1500\nMapping\t700\t\t\n"
    paste(app, cell(app, "Paste a table from a spreadsheet"), text)
    expect(cell(app, "Lower, row 1")).to_have_attribute("aria-invalid", "true")
    expect(app.locator(".hp-result .hp-chart")).to_be_hidden()
    app.get_by_role("button", name="Use the upper half only").click()
    expect(app.get_by_role("button", name="Give a standard error")).to_have_count(1)
    app.get_by_role("button", name="Give a standard error").click()
    app.keyboard.type("150")
    mended = [hp.Estimate("A", 900, 0, 1500, half="upper"), hp.Estimate("Mapping", 700, se=150)]
    expect_answer(app, hp.triangulate(mended))


def test_typing_by_keyboard_survives_a_reload_and_a_removed_row_comes_back(app):
    app.get_by_role("button", name="Start empty").click()
    expect(cell(app, "Method, row 1")).to_have_value("")
    cell(app, "Method, row 1").focus()
    for text in ("<img src=x onerror=alert(1)> $x$", "900", "600", "1500"):
        app.keyboard.type(text)
        app.keyboard.press("Tab")
    result = hp.triangulate([hp.Estimate("", 900, 600, 1500)])
    expect_answer(app, result)
    app.reload()
    expect_answer(app, result)
    expect(app.locator(".hp-result svg")).to_contain_text("<img src=x onerror=alert(1)> $x$")
    expect(app.locator(".hp-panel img")).to_have_count(0)
    cell(app, "Remove row 1").click()
    expect(app.locator(".hp-answer")).to_contain_text("There are no estimates yet")
    app.get_by_role("button", name="Undo").click()
    expect_answer(app, result)


def test_every_tab_draws_and_charts_and_tables_download(app, six, tmp_path):
    for tab, chart in (
        ("Distribution", "Prior and consensus"),
        ("Influence", "Influence"),
        ("Sensitivity", "Each score from 0 to 100"),
        ("Other methods", "Other methods"),
    ):
        app.get_by_role("button", name=tab, exact=True).click()
        expect(app.locator(f'.hp-result [aria-label="{chart}"] svg')).to_be_visible()
    result = app.locator(".hp-result")
    assert download(result, "as PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
    assert b"Quality effects" in download(result, "as SVG", tmp_path).read_bytes()
    assert hp.read_estimates(download(app, "Download tables", tmp_path)) == six


def test_a_refused_upload_loses_nothing_and_a_large_one_works(app, tmp_path):
    (tmp_path / "huge.csv").write_bytes(b"x" * (MAX_BYTES + 1))
    upload(app, "Upload a table", tmp_path / "huge.csv")
    expect(app.locator(".hp-notice")).to_contain_text("huge.csv is larger than 30 MB")
    expect(cell(app, "Method, row 1")).to_have_value("Unique object")

    sizes = pd.Series(range(1000, 2000))
    table = pd.DataFrame({"estimate": sizes, "lower": sizes / 2, "upper": sizes * 2})
    table.loc[700, "lower"] = 0
    table.to_excel(tmp_path / "many.xlsx", index=False)
    upload(app, "Upload a table", tmp_path / "many.xlsx")
    app.get_by_role("button", name="Go to the next problem").click()
    expect(cell(app, "Lower, row 701")).to_be_focused()
    app.get_by_role("button", name="Leave it out").click()
    expect_answer(app, hp.triangulate(hp.read_estimates(table.drop(index=700))))


def test_on_a_phone_the_score_is_in_sight_and_wide_tables_take_the_keyboard(app):
    app.set_viewport_size({"width": 390, "height": 800})
    cell(app, "Method, row 1").evaluate("box => box.scrollIntoView({block: 'center'})")
    expect(cell(app, "Score slider, row 1")).to_be_in_viewport(ratio=1)
    wide = app.locator(".widget-html-content", has=app.get_by_role("table", name="Quantiles"))
    expect(wide.first).to_have_attribute("tabindex", "0")
    expect(app.get_by_role("button", name="Forest plot", pressed=True)).to_be_visible()
