import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import download, press, type_in, upload
from tests.support.reports import word_text

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_from_raw_files_to_a_word_report(page, server, tmp_path):
    town, body = hp.simulate_population(4000, seed=5), page.locator("body")
    town.table().to_excel(survey := tmp_path / "town.xlsx", index=False)
    hp.simulate_captures(4000, [700, 600, 800]).table.to_csv(
        lists := tmp_path / "lists.csv", index=False
    )
    found = [hp.multiplier(count, town.survey(), name) for name, count in town.counts.items()]
    found.append(hp.model_average(hp.read_captures(lists)))

    page.goto(server.link)
    page.get_by_role("heading", name="The whole study").click()
    press(page, "RDS survey")
    upload(page, "Upload a survey", survey)
    expect(body).to_contain_text("The simulated study is gone")
    type_in(page, "Title", "Our town")
    press(page, "Multipliers")
    for row, (name, count) in enumerate(town.counts.items(), 1):
        type_in(page, f"People counted, row {row}", count)
        page.get_by_label(f"Survey answer that means yes, row {row}").select_option(f"{name} = 1")
        expect(body).to_contain_text(str(found[row - 1]))
    press(page, "All sizes")
    press(page, "Add to this site")
    expect(body).to_contain_text("Added 3 estimates")
    press(page, "Lists")
    upload(page, "Upload lists", lists)
    expect(body).to_contain_text(str(found[-1]))
    press(page, "Add to this site")
    expect(body).to_contain_text("Added 1 estimate")
    press(page, "Consensus")
    wanted = hp.triangulate(found).rounded
    expect(page.locator(".hp-answer")).to_contain_text(wanted)
    report = word_text(download(page, "Word report", tmp_path))
    assert wanted in report
    saved = download(page, "Save work", tmp_path)
    assert [c.agrees for c in hp.Study.load(saved).recompute([survey, lists])] == [True] * 4

    for kernel in server.kernels():
        kernel.kill()
    page.reload()
    expect(page.locator(".hp-answer")).to_contain_text(wanted)
    press(page, "RDS survey")
    expect(body).to_contain_text("Upload town.xlsx again")
    upload(page, "Upload a survey", survey)
    press(page, "Multipliers")
    expect(body).to_contain_text(str(found[0]))
    expect(body).not_to_contain_text("out of date")
    type_in(page, "People counted, row 1", 777)
    expect(body).not_to_contain_text(str(found[0]))
    press(page, "Consensus")
    expect(body).to_contain_text("is out of date, and so is the consensus")

    press(page, "Start empty")
    expect(body).to_contain_text("This is a new study")
    upload(page, "Open saved work", saved)
    expect(page.locator(".hp-answer")).to_contain_text(wanted)
    expect(body).not_to_contain_text("out of date")
    assert word_text(download(page, "Word report", tmp_path)) == report
