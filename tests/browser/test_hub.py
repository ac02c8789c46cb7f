"""The JupyterHub set-up of docs/workshop.md, with stand-ins for the system's accounts."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.pages import CHART, type_in
from tests.support.servers import free_port, wait_until

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not shutil.which("configurable-http-proxy"), reason="it needs the proxy"),
]
expect.set_options(timeout=90_000)
GUIDE = Path(__file__).parents[2] / "docs" / "facilitating.md"
STAND_INS = """
c.JupyterHub.authenticator_class = "dummy"
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.Spawner.environment = {{"JUPYTER_ALLOW_ROOT": "1"}}
"""


@pytest.fixture
def hub(tmp_path):
    ports, log = [free_port() for _ in range(3)], tmp_path / "log"
    (settings,) = re.findall(r"```py\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    stand_ins = STAND_INS.format(homes=str(tmp_path / "{username}"), ports=ports)
    (tmp_path / "jupyterhub_config.py").write_text(settings + stand_ins)
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterhub"], cwd=tmp_path, stdout=output, stderr=output
        )
    try:
        wait_until(lambda: "is now running" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{ports[0]}"
    finally:
        process.terminate()
        process.wait(60)


def test_two_users_do_not_see_each_others_work(browser, hub, tmp_path):
    pages = {name: browser.new_page() for name in ("team1", "team2")}
    for name, page in pages.items():
        page.goto(hub)
        page.get_by_label("Username").fill(name)
        page.get_by_role("button", name="Sign in").click()
    for name, page in pages.items():
        page.wait_for_url(f"**/user/{name}/**", timeout=90_000)
        page.goto(f"{hub}/user/{name}/voila/render/apps/study.ipynb")
        expect(page.locator(CHART).first).to_be_visible()
        type_in(page, "Title", f"Work of {name}")
        wait_until(lambda name=name: list((tmp_path / name).glob(f"*/Work-of-{name}*.hpstudy")))
    second = pages["team2"]
    second.reload()
    expect(second.get_by_label("Title", exact=True)).to_have_value("Work of team2")
    assert "team1" not in second.content()
    for path in ("voila/render/apps/study.ipynb", "api/contents/hpwidgets-studies"):
        assert second.goto(f"{hub}/user/team1/{path}").status in (403, 404)
    for page in pages.values():
        page.context.close()
