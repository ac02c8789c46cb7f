"""Each job through the function, the app and the command. All three must give one answer."""

import subprocess
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.jobs import Job
from benchmarks.timing import Row, seconds
from tests.support.pages import CHART
from tests.support.servers import COMMAND, Server, free_port, launched_browser, running

SHOWN = "text => document.body.textContent.includes(text)"


def _in_the_app(job: Job, words: str, browser: Browser, server: Server) -> float:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(120_000)
    page.goto(server.app(job.app))
    page.wait_for_selector(CHART)
    page.wait_for_timeout(1000)
    start = time.perf_counter()
    job.steps(page)
    while not page.evaluate(SHOWN, words):
        if time.perf_counter() - start > 120:
            raise TimeoutError(f"{job.name}: no {words!r} in {page.inner_text('body')}")
        page.wait_for_timeout(20)
    took = time.perf_counter() - start
    page.close(run_before_unload=True)
    return took


def _by_command(job: Job, result: object, folder: Path) -> float:
    study = job.study(result).save(folder / "job.hpstudy")
    start = time.perf_counter()
    subprocess.run(
        [*COMMAND, "report", study, "--recompute", *job.files], check=True, capture_output=True
    )
    return time.perf_counter() - start


def _peak(job: Job) -> float:
    tracemalloc.start()
    job.work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows(usual: Sequence[Job], tenfold: Sequence[Job], folder: Path) -> Iterator[Row]:
    with launched_browser() as browser, running("--no-browser", "--port", free_port()) as server:
        for pair in zip(usual, tenfold, strict=True):
            row = {"Job": pair[0].name}
            for size, job in zip(("", "× 10: "), pair, strict=True):
                result = job.work()
                row |= {
                    f"{size}function, ms": 1e3 * seconds(job.work, clock=time.perf_counter),
                    f"{size}app, s": _in_the_app(job, job.shown(result), browser, server),
                    f"{size}command, s": job.study and _by_command(job, result, folder),
                }
            yield row | {"× 10: peak, MB": _peak(pair[1]) / 1e6}
