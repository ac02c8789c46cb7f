"""Each method's job from its raw files, as Python does it and as a user of its app does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page

import hpwidgets as hp
from benchmarks import inputs
from tests.support.pages import press, type_in, upload


@dataclass(frozen=True)
class Job:
    """`work` gives a result, which `shown` turns into the words that `steps` lead to in the app.

    `study` makes of that result what `hpwidgets report --recompute` can check.
    """

    name: str
    files: list[Path]
    work: Callable[[], object]
    app: str
    steps: Callable[[Page], None]
    shown: Callable[..., str] = str
    study: Callable[..., hp.Study] | None = lambda estimate: hp.Study.of([estimate])


def _saved(table: pd.DataFrame, folder: Path, name: str) -> Path:
    table.to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def _consensus(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    table = pd.DataFrame(inputs.estimates(6 * times, rng))
    path = _saved(table[["name", "estimate", "lower", "upper", "confidence"]], folder, "estimates")

    def steps(page: Page, path: Path = path) -> None:
        press(page, "Start empty")
        upload(page, "Upload a table", path)

    yield Job(
        "Consensus, 6 estimates",
        [],
        lambda: hp.triangulate(hp.read_estimates(path)),
        "triangulation",
        steps,
        lambda result: result.rounded,
        lambda result: hp.Study.of(result.estimates),
    )
    many = _saved(inputs.sites(50 * times, rng), folder, "sites")

    def all_sites(page: Page) -> None:
        upload(page, "Upload a table", many)
        press(page, "Sites")

    yield Job(
        "50 sites",
        [],
        lambda: hp.Study.from_table(many).table,
        "study",
        all_sites,
        lambda table: (
            table.index[-1] + hp.Study.from_table(many).sites[-1].triangulation.consensus().rounded
        ),
        lambda _: hp.Study.from_table(many),
    )
    few = _saved(inputs.sites(10 * times, rng), folder, "country")

    def national(page: Page) -> None:
        upload(page, "Upload a table", few)
        press(page, "National")
        press(page, "Compute the national total")

    yield Job(
        "National total, 10 sites",
        [],
        lambda: hp.Study.from_table(few).with_national(),
        "study",
        national,
        lambda study: str(study.national()),
        lambda study: study,
    )


def _rds(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    path, size = _saved(inputs.rds_table(500 * times, rng), folder, "survey"), 1000 * times
    objects = round(0.15 * size)

    def multiplier(page: Page) -> None:
        upload(page, "Upload a survey", path)
        page.get_by_text(path.name).first.wait_for()
        press(page, "Multipliers")
        type_in(page, "People counted, row 1", objects)
        page.get_by_label("Survey answer that means yes, row 1").select_option("got_object = 1")

    def sspse(page: Page) -> None:
        upload(page, "Upload a survey", path)
        page.get_by_text(path.name).first.wait_for()
        press(page, "SS-PSE")
        type_in(page, "Prior median", size)

    yield Job(
        "A prevalence, 500 people",
        [path],
        lambda: hp.rds_estimate(hp.read_rds(path), "hiv"),
        "survey_analysis",
        lambda page: upload(page, "Upload a survey", path),
        lambda result: str(result.shares[1]),
        None,
    )
    yield Job(
        "A multiplier",
        [path],
        lambda: hp.multiplier(objects, hp.read_rds(path), "got_object"),
        "survey_analysis",
        multiplier,
    )
    yield Job("SS-PSE", [path], lambda: hp.sspse(hp.read_rds(path), size), "survey_analysis", sspse)


def _grammars(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    forest = inputs.forest(300 * times, rng)
    ids = np.array([*map(str, range(1, len(forest) + 1)), ""])
    table = {
        "id": ids[:-1],
        "recruiter_id": ids[forest.recruiter],
        "coupons_given": 3 * ~forest.censored,
    }
    path = _saved(pd.DataFrame(table), folder, "recruitment")

    def steps(page: Page) -> None:
        upload(page, "Upload a survey", path)
        press(page, "Models")

    yield Job(
        "Ranked grammars, 300 people",
        [path],
        lambda: hp.compare_grammars(hp.encode(hp.read_rds(path))),
        "recruitment_explorer",
        steps,
        lambda ranking: f"{ranking.best.aic:,.2f}",
        None,
    )


def _multiplicity(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    units, links, _ = inputs.network(200 * times, 4, rng)
    paths = [_saved(units, folder, "units"), _saved(links, folder, "reports")]

    def steps(page: Page) -> None:
        upload(page, "Upload sampled units", paths[0])
        upload(page, "Upload reports", paths[1])
        page.get_by_text(paths[1].name).first.wait_for()
        type_in(page, "Units in the frame", 2 * len(units))

    yield Job(
        "Multiplicity total, 200 units",
        paths,
        lambda: hp.multiplicity_total(hp.read_multiplicity(*paths, frame_size=2 * len(units))),
        "network_sampling",
        steps,
    )


def _capture(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    counts = inputs.captures(5000 * times, 4, rng).table
    people = counts.loc[counts.index.repeat(counts.pop("count").astype(int))]
    path = _saved(people, folder, "lists")
    yield Job(
        "Four lists, about 2,000 people seen",
        [path],
        lambda: hp.model_average(hp.read_captures(path)),
        "capture_recapture",
        lambda page: upload(page, "Upload lists", path),
    )


def _scale_up(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    district = hp.simulate_scale_up(clusters=120 * times, seed=inputs.new_seed(rng))
    paths = [
        _saved(district.households, folder, "households"),
        _saved(district.known, folder, "known"),
    ]

    def work() -> hp.Estimate:
        return hp.scale_up(
            hp.read_scale_up(*paths, district.total, missing_codes=[]), "sex_workers"
        )

    def steps(page: Page) -> None:
        upload(page, "Upload survey", paths[0])
        upload(page, "Upload known groups", paths[1])
        page.get_by_text("known.csv", exact=False).first.wait_for()
        type_in(page, "Total population", int(district.total))
        type_in(page, "Codes for unknown", "none")
        page.get_by_label("Hidden group").select_option("sex_workers")

    yield Job("Scale-up, 2,400 households", paths, work, "scale_up", steps)


def _mapping(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    town = hp.simulate_mapping(6000 * times, hot_spots=300 * times, seed=inputs.new_seed(rng))
    path, share = _saved(town.table, folder, "spots"), "66% (61 to 72%)"

    def steps(page: Page) -> None:
        upload(page, "Upload hot spots", path)
        page.get_by_text("town_hot_spots").wait_for(state="detached")
        type_in(page, "Use any hot spot", share)

    yield Job(
        "Mapping, 300 hot spots",
        [path],
        lambda: hp.mapping_size(hp.read_hot_spots(path), use_sites=share),
        "mapping",
        steps,
    )


def jobs(times: int, rng: np.random.Generator, folder: Path) -> Iterator[Job]:
    for method in (_multiplicity, _grammars, _rds, _capture, _scale_up, _mapping, _consensus):
        yield from method(times, rng, folder)
