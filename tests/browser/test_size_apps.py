import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, opened, press, type_in, upload

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


def test_capture_lists(page, server, reference_if_any, tmp_path):
    path = tmp_path / "lists.csv"
    hp.simulate_captures(9000, [1900, 1500, 1700, 700]).table.to_csv(path, index=False)
    if reference_if_any:
        path = reference_if_any / "capture-recapture" / "kosovo.csv"
    lists, answer = hp.read_captures(path), page.locator(".hp-answer")
    upload(opened(page, server, "Capture-recapture"), "Upload lists", path)
    expect(answer).to_contain_text(str(hp.model_average(lists)))
    page.get_by_label("Method").select_option("latent classes")
    expect(answer).to_contain_text(str(hp.latent_class(lists)))
    (sent,) = (
        hp.Study.load(download(page, "Download for triangulation", tmp_path)).consensus().estimates
    )
    assert sent.name == "Latent classes"
    press(page, "Overlaps")
    expect(page.locator(CHART).first).to_contain_text(lists.lists[0])
    press(page, "Models")
    expect(answer).to_contain_text(hp.model_search(lists).statement)


def test_a_household_survey(page, server, reference_if_any, tmp_path):
    district, hidden = hp.simulate_scale_up(10**7, 50_000), "sex_workers"
    paths = [tmp_path / "households.csv", tmp_path / "known.csv"]
    for table, path in zip(
        (district.households.assign(other=0), district.known), paths, strict=True
    ):
        table.to_csv(path, index=False)
    if reference_if_any:
        paths, hidden = (
            [reference_if_any / "scale-up" / f"household_{n}.csv" for n in ("survey", "known")],
            "sex.workers",
        )
    survey, answer = hp.read_scale_up(*paths, 1e7), page.locator(".hp-answer")
    upload(opened(page, server, "Network scale-up"), "Upload survey", paths[0])
    expect(answer).to_contain_text("Upload or paste the known groups")
    upload(page, "Upload known groups", paths[1])
    type_in(page, "Total population", "10,000,000")
    page.get_by_label("Hidden group").select_option(hidden)
    type_in(page, "Visibility", "75% (60 to 85%)")
    expect(answer).to_contain_text(str(hp.scale_up(survey, hidden, visibility=(0.75, 0.6, 0.85))))
    press(page, "Known groups")
    expect(answer).to_contain_text(hp.back_estimate(survey).statement)


def test_a_list_of_hot_spots(page, server, tmp_path):
    town = hp.simulate_mapping(5000, seed=3)
    town.table.to_excel(path := tmp_path / "spots.xlsx", index=False)
    upload(opened(page, server, "Mapping"), "Upload hot spots", path)
    expect(page.locator(".hp-answer")).to_contain_text(
        "Nothing allows for people counted at several"
    )
    type_in(page, "Hot spots used", "; ".join(f"{k}: {n}" for k, n in town.sites_used.items()))
    expect(page.locator(".hp-answer")).to_contain_text("Say who was asked")
    page.get_by_label("They were").select_option("people met at the hot spots")
    type_in(page, "Use any hot spot", "{} ({} to {})".format(*town.use_sites))
    found = hp.mapping_size(
        hp.read_hot_spots(path),
        sites_used=town.sites_used,
        asked="hot spots",
        use_sites=town.use_sites,
    )
    expect(page.locator(".hp-answer")).to_contain_text(str(found))
    expect(page.locator(CHART)).to_contain_text("Using no hot spot")
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Paste it, or choose its columns").press("Enter")
    expect(page.get_by_label("Kind of place")).to_be_visible()
