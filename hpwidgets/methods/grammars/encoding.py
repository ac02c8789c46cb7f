"""`encode`: a survey or a networkx forest to the grammars' `Forest`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from hpwidgets.core.arrays import Bools, Ints
from hpwidgets.core.errors import InputError, Problem, listed, quoted
from hpwidgets.methods.grammars.forest import MAX_LEVELS, Forest, check_coupons
from hpwidgets.methods.rds.survey import Survey, level_name

if TYPE_CHECKING:
    import networkx as nx

MISSING_REMEDIES = {
    "own level": "are a level of their own",
    "commonest": "were given the commonest level",
    "recruiter": "were given their recruiter's level, which overstates homophily",
}
LAST_WAVE = "last wave"


@dataclass(frozen=True)
class _People:
    """What encoding needs, whatever it came from. `problem` says where some of them are."""

    ids: Sequence[str]
    recruiter: Ints
    waves: Ints
    values: Sequence[object]
    without_coupons: Bools | None
    days: Sequence[date | None] | None
    limit: int | None
    problem: Callable[[Sequence[int], str], Problem]
    cautions: tuple[str, ...] = ()
    waiting: Bools | np.bool_ = np.False_


def encode(
    survey: "Survey | nx.DiGraph[Any]",
    attribute: str | None = None,
    *,
    missing: object = None,
    levels: Sequence[object] | None = None,
    coupons: int | None = None,
    censor: str | date | None = None,
) -> Forest:
    """The recruitment trees, with a letter for each level of `attribute`, or with none.

    `levels` gives their order, A first; by default they are sorted. Nobody can be dropped, so if
    the attribute has blanks, `missing` must say what they become: "own level", "commonest",
    "recruiter", or one of the levels. `coupons` is the most that anyone could recruit.

    People who were given no coupons are censored. `censor` adds those who had no time to use
    theirs: the "last wave", or those with no recruit who were interviewed after a date.
    """
    people = (
        _from_survey(survey, attribute)
        if isinstance(survey, Survey)
        else _from_graph(survey, attribute)
    )
    cautions = list(people.cautions)
    names: list[str] = []
    level = np.zeros(len(people.ids), dtype=np.intp)
    if attribute is not None:
        names, level = _levels(people, attribute, missing, levels, cautions)

    recruits = np.bincount(people.recruiter + 1, minlength=len(level) + 1)[1:]
    if coupons is not None:
        check_coupons(coupons)
        if (over := np.flatnonzero(recruits > coupons)).size:
            message = f"More than {coupons} recruits. Raise the coupon limit to {recruits.max()}."
            raise InputError([people.problem(over.tolist(), message)])
    elif people.limit is not None:
        coupons = max(people.limit, int(recruits.max()))
        if coupons > people.limit:
            cautions.append(
                f"The file allows {people.limit} coupons, but someone has {coupons} recruits. The "
                f"limit is taken as {coupons}."
            )

    leaves = recruits == 0
    without = leaves & (False if people.without_coupons is None else people.without_coupons)
    if people.without_coupons is not None and (without == leaves).all() and leaves.sum() > 5:
        without = np.zeros_like(leaves)
        cautions.append(
            "Nobody has coupons and no recruits, so the file seems to list only coupons that came "
            "back. It was not used to censor anyone."
        )
    waiting = leaves & ~without & (people.waiting | _too_recent(people, censor, cautions))
    if not (without | waiting).any():
        cautions.append(
            "Nobody is censored: everyone is taken to have had coupons and time to use them. If "
            "the survey stopped at its target, this overstates how many recruit nobody."
        )
    return Forest.arranged(
        people.recruiter,
        level,
        without | waiting,
        waiting=waiting,
        coupons=coupons,
        levels=names,
        attribute=attribute or "",
        ids=people.ids,
        cautions=cautions,
    )


def _from_survey(survey: Survey, attribute: str | None) -> _People:
    rows, links = np.array(survey.rows), survey.links
    position = np.full(len(links.ids) + 1, -1)
    position[rows] = np.arange(len(rows))
    recruiter = np.array(links.recruiter)
    if ((recruiter >= 0) & ((position[:-1] >= 0) != (position[recruiter] >= 0))).any():
        raise InputError(
            "This selection cuts through chains, which would change how many people each "
            "recruiter brought in. Encode whole trees, with that variable as the attribute."
        )
    values = survey.values(attribute) if attribute is not None else [None] * len(links.ids)
    cautions = []
    if orphans := len(survey.orphans):
        cautions.append(
            f"People with no known recruiter ({orphans:,}) each start a tree, as a seed does."
        )
    if survey.separate_sites and len(rows) == len(links.ids):
        cautions.append(
            "Sites that did not recruit from each other are pooled. Their differences will look "
            "like homophily or hidden states."
        )
    return _People(
        survey.ids,
        position[recruiter[rows]],
        np.array(links.waves)[rows],
        [values[row] for row in rows],
        None if survey.coupons_given is None else ~np.array(survey.coupons_given)[rows],
        None if survey.days is None else [survey.days[row] for row in rows],
        survey.coupon_limit,
        lambda people, message: survey.in_rows(rows[people].tolist(), message, attribute),
        tuple(cautions),
    )


def _from_graph(graph: Any, attribute: str | None) -> _People:
    import networkx as nx
    import pandas as pd

    if not (isinstance(graph, nx.DiGraph) and len(graph) and nx.is_branching(graph)):
        raise InputError(
            "Give a survey from read_rds, or a networkx DiGraph with arrows from recruiter to "
            "recruit, in which nobody has two recruiters and there is no ring."
        )
    position = {node: number for number, node in enumerate(graph)}
    wave = {node: w for w, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}

    def values(name: str | None) -> list[Any]:
        given = (data.get(name) for _, data in graph.nodes(data=True))
        return [None if pd.isna(value) is True else value for value in given]

    def flags(name: str) -> Bools:
        if not all(flag in (None, True, False) for flag in values(name)):
            raise InputError(f"A node's {quoted(name)} must be True or False.")
        return np.array(values(name), dtype=bool)

    without = flags("censored") & ~flags("waiting")
    return _People(
        [str(node) for node in graph],
        np.array([position.get(next(iter(graph.pred[node]), None), -1) for node in graph]),
        np.array([wave[node] for node in graph]),
        values(attribute),
        without if without.any() else None,
        None,
        graph.graph.get("coupons"),
        lambda people, message: Problem(
            message, f"{len(people):,} nodes, from number {people[0] + 1}"
        ),
        waiting=flags("waiting"),
    )


def _levels(
    people: _People,
    attribute: str,
    missing: object,
    order: Sequence[object] | None,
    cautions: list[str],
) -> tuple[list[str], Ints]:
    values = people.values
    given = [level_name(value) for value in values]
    counts = Counter(filter(None, given))
    numbers = {name: v for name, v in zip(given, values, strict=True) if isinstance(v, int | float)}
    names = sorted(counts, key=lambda name: (numbers.get(name, np.inf), name.casefold()))
    if len(names) > MAX_LEVELS - (missing == "own level"):
        raise InputError(
            f"{quoted(attribute)} has {len(names):,} different values, and there are letters for "
            f"{MAX_LEVELS}. Group them into a few levels first."
        )
    if order is not None:
        ordered = [level_name(name) for name in np.atleast_1d(np.array(order, dtype=object))]
        if not set(names) <= set(ordered) or not len(ordered) == len(set(ordered)) < MAX_LEVELS:
            raise InputError(f"List each level of {quoted(attribute)} once: {listed(names, 26)}.")
        names = ordered
    blanks = [person for person, name in enumerate(given) if not name]
    if blanks and counts:
        choice = level_name(missing)
        if choice not in (*MISSING_REMEDIES, *names):
            message = (
                "The value is missing, and nobody can be dropped from a tree. Choose what these "
                "become: a level of their own, the commonest level, or their recruiter's."
            )
            hint = 'In Python, give missing="own level", "commonest", "recruiter", or a level.'
            raise InputError([people.problem(blanks, message)], python_hint=hint)
        fill = {"own level": "(missing)"}.get(
            choice, choice if choice in names else counts.most_common(1)[0][0]
        )
        names += [fill] * (fill not in names)
        for person in sorted(blanks, key=lambda person: people.waves[person]):
            inherits = choice == "recruiter" and people.recruiter[person] >= 0
            given[person] = given[people.recruiter[person]] if inherits else fill
        remedy = MISSING_REMEDIES.get(choice, f"were given the level {quoted(choice)}")
        cautions.append(f"People with no value of {quoted(attribute)} ({len(blanks):,}) {remedy}.")
    if len(names) < 2 or not counts:
        raise InputError(
            f"{quoted(attribute)} has fewer than two values. Choose another attribute."
        )
    rank = {name: number for number, name in enumerate(names)}
    return names, np.array([rank[name] for name in given], dtype=np.intp)


def _too_recent(people: _People, censor: str | date | None, cautions: list[str]) -> Bools:
    if censor is None:
        return np.zeros(len(people.ids), dtype=bool)
    if censor == LAST_WAVE:
        cautions.append(
            f"Wave {people.waves.max()}, the last, is censored. If its chains had really died out, "
            "this understates how many recruit nobody."
        )
        return np.asarray(people.waves == people.waves.max())
    try:
        day = datetime.fromisoformat(str(censor)).date()
    except ValueError:
        raise InputError(f'Censor the "{LAST_WAVE}", or after a date such as 2023-03-14.') from None
    if people.days is None:
        raise InputError("Censoring by date needs interview dates, and this survey has none.")
    cautions.append(
        f"People interviewed after {day} who have no recruit yet are censored. Since those who "
        "have one are not, this understates somewhat how many recruit nobody."
    )
    if undated := people.days.count(None):
        cautions.append(f"People with no date ({undated:,}) are taken to have had time to recruit.")
    return np.array([bool(own and own > day) for own in people.days])
