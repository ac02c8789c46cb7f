"""Each app beside a bare Voilà page, whose one slider builds one Altair line chart anew."""

import json
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import numpy as np
from playwright.sync_api import Browser, Page

import hpwidgets as hp
from benchmarks import inputs
from benchmarks.timing import Row
from hpwidgets.launch.apps import APPS
from tests.support.pages import press
from tests.support.servers import Server, free_port, launched_browser, running, wait_until

VISITS, MOVES = 3, 20
TAB_WITH_SLIDER = {"survey_analysis": "SS-PSE"}
SERVE = """
import sys, pathlib
from hpwidgets.launch import apps, server
address, folder = server.Address(int(sys.argv[1])), pathlib.Path(sys.argv[2])
apps.serve_apps(address, open_browser=False, folder=folder)
"""
BARE = """
import altair as alt, ipywidgets as widgets, pandas as pd
from hpwidgets.charts.figure import Figure, QuantityAxis
from hpwidgets.widgets.chart_view import ChartView

def rows():
    return [{"x": x, "y": x ** (slider.value / 50)} for x in range(50)]

def line(data):
    return alt.Chart(data).mark_line().encode(x="x:Q", y="y:Q")

slider = widgets.IntSlider(50)
view = ChartView(Figure("Line", lambda _: line(alt.Undefined), QuantityAxis("none"), rows()))
slider.observe(lambda _: view.set_trait("spec", line(pd.DataFrame(rows())).to_dict()), "value")
widgets.VBox([slider, view]).add_class("hp-result")
"""
# The practice city opens on words alone.
USABLE = """new Promise((resolve) => {
  addEventListener("hp-drawn", (event) => event.target.closest(".hp-result") && resolve());
  const hasWords = () => document.querySelector(".hp-statement") && resolve();
  if (location.pathname.includes("city")) setInterval(hasWords, 20);
})"""
# From the key press to the first frame after the chart has been drawn.
STOPWATCH = """() => { window.lap = new Promise((resolve) => {
  let start;
  addEventListener("keydown", () => (start = performance.now()), { capture: true, once: true });
  const lap = () => resolve(performance.now() - start);
  const stop = () => requestAnimationFrame(() => setTimeout(lap));
  addEventListener("hp-drawn", (event) => event.target.closest(".hp-result") && stop());
}) }"""


def _write_pages(folder: Path, rng: np.random.Generator) -> dict[str, str]:
    """Their titles by name, the bare one first."""
    shutil.copytree(APPS, folder, dirs_exist_ok=True)
    apps = {
        path.stem: json.loads(path.read_bytes())["metadata"]["title"]
        for path in sorted(APPS.glob("*.ipynb"))
    }
    sources = {"Bare page": BARE}
    for count in (60, 1000):
        path = hp.Study.of(inputs.estimates(count, rng)).save(folder / f"{count}.hpstudy")
        sources[f"Triangulation of {count:,}"] = (
            "import hpwidgets as hp\n"
            f"hp.TriangulationPanel(hp.Study.load({str(path)!r}), remember=True)"
        )
    for name, source in sources.items():
        page = nbformat.read(APPS / "triangulation.ipynb", as_version=4)
        page.cells[-1].source = source
        nbformat.write(page, folder / f"{name}.ipynb")
    return {"Bare page": ""} | apps | {name: name for name in sources}


def _slider_lap(page: Page) -> float | None:
    sliders, laps = page.get_by_role("slider"), []
    if not sliders.count():
        return None
    sliders.first.focus()
    for move in range(MOVES):
        page.wait_for_timeout(150)
        page.evaluate(STOPWATCH)
        page.keyboard.press("ArrowRight" if move % 2 else "ArrowLeft")
        laps.append(page.evaluate("window.lap"))
    return statistics.median(laps)


def _visit(
    browser: Browser, server: Server, name: str, *, slide: bool
) -> tuple[float, float, float | None]:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    start = time.perf_counter()
    page.goto(server.app(name), wait_until="commit")
    page.evaluate(USABLE)
    usable, lap = time.perf_counter() - start, None
    if slide:
        if name in TAB_WITH_SLIDER:
            press(page, TAB_WITH_SLIDER[name])
        page.wait_for_timeout(1500)
        lap = _slider_lap(page)
    (kernel,) = server.kernels()
    memory = kernel.memory_info().rss / 1e6
    page.goto("about:blank")
    page.close()
    wait_until(lambda: not server.kernels())
    return usable, memory, lap


def rows(rng: np.random.Generator, folder: Path) -> Iterator[Row]:
    titles, bare = _write_pages(folder, rng), None
    with (
        launched_browser() as browser,
        running(free_port(), folder, command=(sys.executable, "-c", SERVE)) as server,
    ):
        for name, title in titles.items():
            visits = [_visit(browser, server, name, slide=not turn) for turn in range(VISITS)]
            usable, (_, memory, lap) = statistics.median(visit[0] for visit in visits), visits[0]
            bare = bare or (usable, lap)
            yield {
                "Page": title,
                "Usable after, s": usable,
                "Over bare": usable / bare[0],
                "Slider to chart, ms": lap,
                "Over bare's": lap and lap / bare[1],
                "Kernel, MB": memory,
            }
