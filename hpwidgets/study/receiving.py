"""Bringing the estimates that a method's app sends into a study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate import Estimate
from hpwidgets.core.estimate_rows import EstimateRow
from hpwidgets.core.rounding import counted, rounded
from hpwidgets.study.example import without_example
from hpwidgets.study.importing import Imported, told
from hpwidgets.study.study import Study

Size = TypeVar("Size", bound=Estimate)
SIMULATED = " (simulated)"
"""It ends the name of a row from an app's example, which never stands beside a real one."""
WITHDRAWN = "The app that sent this no longer has it."


def in_short(estimate: Size) -> Size:
    """In figures short enough for the cells of a table."""
    size, lower, upper = (
        figure and rounded(figure, 4)
        for figure in (estimate.estimate, estimate.lower, estimate.upper)
    )
    return replace(estimate, estimate=size or 0, lower=lower, upper=upper)


def is_real(incoming: Study) -> bool:
    return not any(r.name.endswith(SIMULATED) for r in incoming.sites[0].triangulation.estimates)


def received(study: Study, index: int, incoming: Study) -> Imported:
    """They join the site's rows. Those that came from the same survey before are renewed."""
    own = without_example(study)
    work, new = own.sites[index].triangulation, incoming.sites[0].triangulation
    if work.scale != new.scale and work.estimates:
        raise InputError(
            "Estimates of a population size were sent here, but this table holds another quantity. "
            "Save this work, start empty, and send them again."
        )
    real = is_real(incoming)
    old = [row for row in work.estimates if not (real and row.name.endswith(SIMULATED))]
    if not real and any(row.estimate != "" and not row.name.endswith(SIMULATED) for row in old):
        raise InputError(
            "An app's simulated example was sent here. It was not added to your own rows."
        )
    rows = _renewed(old, new.estimates)
    added = len(rows) - len(old)
    words = [
        f"Added {counted(added, 'estimate')} from {incoming.title or 'another app'}"
        + f", and renewed {len(new.estimates) - added}" * (added < len(new.estimates))
        + ". Score each, and give the reason."
    ]
    if len(old) < len(work.estimates):
        words.append("The simulated rows were cleared.")
    if len(rows) > len(new.estimates):
        words.append("Check that the other rows are of the same population and place.")
    arrived = {analysis.key: analysis for analysis in incoming.sites[0].analyses}
    site = own.sites[index]
    site = replace(
        site, analyses=(*(a for a in site.analyses if a.key not in arrived), *arrived.values())
    )
    after = own.with_site(
        index,
        site.with_work(replace(work if work.scale == new.scale else new, estimates=tuple(rows))),
    )
    return Imported(after, index, told(" ".join(words), study, after, index, index))


def _renewed(old: Sequence[EstimateRow], new: Sequence[EstimateRow]) -> list[EstimateRow]:
    """A row is known again by its name or its figure, and keeps its score and reason."""
    sources = {row.shared_survey for row in new}
    rows = list(old)
    waiting = [place for place, row in enumerate(old) if row.shared_survey in sources]
    for row in new:
        known = (
            place
            for key in ("name", "estimate")
            for place in waiting
            if old[place].shared_survey == row.shared_survey
            and getattr(old[place], key) == getattr(row, key)
        )
        if (place := next(known, None)) is None:
            rows.append(row)
            continue
        waiting.remove(place)
        scored = replace(row, confidence=old[place].confidence, rationale=old[place].rationale)
        rows[place] = scored if row.confidence and old[place].confidence else row
    for place in waiting:
        if old[place].shared_survey:
            reason = f"{WITHDRAWN} {old[place].rationale.removeprefix(WITHDRAWN)}".strip()
            rows[place] = replace(old[place], confidence=0.0, rationale=reason, loadings=())
    return rows
