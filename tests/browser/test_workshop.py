import re
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

import hpwidgets as hp
from tests.support.pages import CHART, download, press
from tests.support.reports import word_text
from tests.support.servers import free_port, running, wait_until

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)
TABLE = "method,estimate,lower,upper\n<i>Object</i>,1234,900,1700\nMapping,2345,1800,3000\n"


@contextmanager
def workshop(folder, port, *more):
    (table := folder / "town.csv").write_text(TABLE)
    where = ("--host", "127.0.0.1", "--port", port, "--room", folder / "room.sqlite")
    with running("workshop", table, "--no-browser", *where, *more) as server:
        server.facilitator = re.search(r"http://\S+key=\w+", server.output())[0]
        yield server


def memory(server):
    process = psutil.Process(server.process.pid)
    return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))


def test_thirty_phones_score_through_a_crash(page, browser, tmp_path):
    port, phones = free_port(), [browser.new_page() for _ in range(30)]
    with workshop(tmp_path, port) as server:
        page.goto(server.facilitator)
        press(page, "Open round 1")
        expect(page.locator("#turnout")).to_be_visible()
        for phone in phones:
            phone.goto(server.link)
        for n, phone in enumerate(phones):
            phone.fill("[name=score_0]", str(41 + n))
            phone.fill("[name=reason_0]", f"<b>Reason {n}</b>")
        for phone in phones:
            expect(phone.locator("#status")).to_have_text("Saved.")
        assert "<i>Object</i>" in phones[0].inner_text("body")
        assert not re.search("1,?234|Reason 1|consensus", phones[0].inner_text("body"))
        assert memory(server) < 2**30
        server.process.kill()
        server.process.wait()
    for n, phone in enumerate(phones):
        phone.fill("[name=score_1]", str(1 + n))
    expect(phones[0].locator("#status")).to_contain_text("Not saved yet")
    with workshop(tmp_path, port):
        expect(page.locator("#turnout")).to_have_text(
            "30 have begun, and 30 have scored everything."
        )
        for n, phone in enumerate(phones):
            expect(phone.locator("#status")).to_have_text("Saved.")
            phone.reload()
            kept = [
                phone.input_value(f"[name={key}]") for key in ("score_0", "score_1", "reason_0")
            ]
            assert kept == [str(41 + n), str(1 + n), f"<b>Reason {n}</b>"]
        for phone in phones[1:]:
            phone.context.close()
        press(page, "Close the round and reveal the spread")
        expect(phones[0].locator(".shown")).to_contain_text("<b>Reason 29</b>")
        assert "Consensus" not in page.inner_text(".shown")
        press(page, "Lock these scores and show the consensus")
        wanted = hp.triangulate(
            [hp.Estimate("A", 1234, 900, 1700, 55.5), hp.Estimate("B", 2345, 1800, 3000, 15.5)]
        )
        expect(phones[0].locator(".shown")).to_contain_text(wanted.rounded)
        assert wanted.rounded in word_text(download(page, "Word report", tmp_path))
        phones[0].context.close()


def test_the_room_lets_in_only_what_it_should(page, tmp_path):
    with workshop(tmp_path, free_port(), "--apps", 1) as server:

        def status(path, method="GET"):
            return page.request.fetch(server.origin + path, method=method, max_redirects=0).status

        for path in ("/room", "/room/version", "/voila/render/triangulation.ipynb", "/facilitator"):
            assert status(path) in (302, 403)
        page.goto(server.link)
        assert status("/room") == 200
        assert status(f"/facilitator?key={server.token}") == 403
        assert status("/voila/render/study.ipynb") == 404
        assert status(f"/api/kernels?token={server.token}", "POST") in (403, 404, 405)
        app = page.context.new_page()
        app.goto(server.app("capture_recapture"))
        expect(app.locator(CHART).first).to_be_visible()
        expect(app.get_by_role("button", name="Upload")).to_have_count(0)
        assert status("/voila/render/mapping.ipynb") == 503
        app.close(run_before_unload=True)
        wait_until(lambda: not server.kernels())


def test_the_practice_city_is_played_through(page, tmp_path):
    city = hp.PracticeCity(1)
    with workshop(tmp_path, free_port()) as server:
        page.goto(server.app("practice_city"))
        for study, name in (("survey", "RDS"), ("service", "Service"), ("capture", "Capture")):
            page.get_by_role("button", name=re.compile(f"^{name}.*: \\d+$")).click()
            city.run(study)
            expect(page.locator("body")).to_contain_text(f"You have {city.budget} thousand")
        expect(page.locator(CHART).first).to_contain_text("Service multiplier")
        page.reload()
        expect(page.locator("body")).to_contain_text("You have 21 thousand")
        press(page, "Reveal the truth")
        verdict = page.locator(".hp-truth")
        expect(verdict).to_contain_text(f"The city has {city.reveal():,} sex workers.")
        expect(verdict).to_contain_text(f"{round(city.estimates['service'].estimate, -1):,.0f}")
