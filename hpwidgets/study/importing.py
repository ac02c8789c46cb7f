"""Bringing an uploaded or pasted table into a study, mistakes and all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hpwidgets.core.errors import InputError
from hpwidgets.core.estimate_headers import EXPECTED, meaning
from hpwidgets.core.estimate_rows import EstimateRow, check_count, read_rows
from hpwidgets.core.formats import text_grid
from hpwidgets.core.numbers import Cell, as_text, readings
from hpwidgets.core.rounding import counted
from hpwidgets.core.scales import ScaleName
from hpwidgets.core.table import PASTE, NoHeaderError, Source, plain_words
from hpwidgets.study.census import with_figures_of
from hpwidgets.study.example import without_example
from hpwidgets.study.site import Site
from hpwidgets.study.site_table import read_sites, scale_for
from hpwidgets.study.study import Study
from hpwidgets.study.triangulation import ESTIMATE_LABELS, PriorRow, Triangulation

Cells = dict[str, Cell]
_FIELD_OF_ROLE = {"method": "name", "label": "name", "figure": "estimate"}


@dataclass(frozen=True)
class Imported:
    """The study afterwards, the site to show, and what happened in words.

    A figure such as 2.250 is left as text, so that the quantity chosen later can settle it.
    """

    study: Study
    index: int
    message: str


def uploaded(study: Study, index: int, source: Source, name: str) -> Imported:
    return _merged(study, index, read_sites(source, _scale(study, index)), name, append=False)


def pasted(study: Study, index: int, text: str, row: int | None, key: str) -> Imported:
    """Text pasted at the cell (`row`, `key`), or with no `row` in place of the table."""
    own = without_example(study)
    rows = own.sites[index].triangulation.estimates
    below = bool(rows) and row == len(study.sites[index].triangulation.estimates)
    try:
        sites = read_sites(text + "\n", _scale(study, index))
    except NoHeaderError:
        sites = []
    nameless = not any(entry.name for site in sites for entry in site.triangulation.estimates)
    if sites and not (nameless and rows and row is not None and key != "name"):
        return _merged(study, index, sites, PASTE.lower(), append=below)

    cells = _bare_cells(text, key)
    if all(record.keys() <= {"confidence", "rationale"} for record in cells):
        own = study  # Scores for the example are no reason to clear it.
    work = own.sites[index].triangulation
    scale = scale_for(work.scale, any("%" in as_text(r.get("estimate", "")) for r in cells))
    if row is None:
        site = Site("", Triangulation(scale, tuple(read_rows([r for r in cells if r]))))
        return _merged(study, index, [site], PASTE.lower(), append=False)
    first = min(row, len(work.estimates))
    if scale != work.scale and any(
        entry.estimate != ""
        for entry in (*work.estimates[:first], *work.estimates[first + len(cells) :])
    ):
        raise _mixed_quantities()
    filled = replace(_filled_in(work, cells, first), scale=scale)
    after = own.with_work(index, filled)
    return Imported(
        after, index, told(f"Pasted {counted(len(cells), 'row')}.", study, after, index, index)
    )


def _scale(study: Study, index: int) -> ScaleName:
    return study.sites[index].triangulation.scale


def _mixed_quantities() -> InputError:
    return InputError(
        "These are percentages, and the rows already here are population sizes. A consensus is of "
        "one quantity: start empty, or paste into the box above the table."
    )


def _bare_cells(text: str, first_key: str) -> list[Cells]:
    """Pasted cells by field: by their header if they have one, or from the column `first_key`.

    With neither, they start at the method, or at the estimate if they open with numbers.
    """
    # One column of a spreadsheet has no tabs, and a comma in it belongs to the cell.
    separator = "\t" if first_key or "\t" in text else None
    lines = dict(text_grid(text, PASTE, separator).lines)
    check_count(max(lines, default=0), PASTE)
    if not first_key:
        numeric = all(readings(as_text(cells[0])) for cells in lines.values())
        first_key = "estimate" if numeric else "name"
        if not any(readings(as_text(cell)) for cells in lines.values() for cell in cells):
            raise InputError(f"{PASTE} has no figures that can be told apart. {EXPECTED}")
    keys = list(ESTIMATE_LABELS)
    keys = keys[keys.index(first_key) : max(keys.index("se"), keys.index(first_key) + 1)]
    headers = [meaning(as_text(cell)) for cell in lines.get(1, ())]
    fields = [_FIELD_OF_ROLE.get(found.role or "", found.role or "") for found in headers]
    has_header = (
        bool(headers) and all(m.plain for m in headers) and set(fields) <= set(ESTIMATE_LABELS)
    )
    keys = fields if has_header else keys
    if any(any(cells[len(keys) :]) for cells in lines.values()):
        labels = ", ".join(ESTIMATE_LABELS[key] for key in keys)
        raise InputError(
            f"{PASTE} has more columns than fit here ({labels}). Copy its header too. {EXPECTED}"
        )
    numbers = range(1 + has_header, max(lines, default=0) + 1)
    return [dict(zip(keys, lines.get(number, ()), strict=False)) for number in numbers]


def _filled_in(work: Triangulation, cells: Sequence[Cells], first_row: int) -> Triangulation:
    """The work with these cells written over its own, and rows added as they are needed."""
    rows = [dict(vars(row)) for row in work.estimates]
    rows += [{} for _ in range(first_row + len(cells) - len(rows))]
    for row, new in zip(rows[first_row:], cells, strict=False):
        if "lower" in new and "upper" not in new and not readings(as_text(new["lower"])):
            row["upper"] = ""  # It may be a range, which fills both limits.
        row |= new
    return replace(work, estimates=tuple(read_rows(rows)))


def _merged(
    before: Study, index: int, sites: Sequence[Site], name: str, *, append: bool
) -> Imported:
    """Several sites replace all that hold only a table; one replaces or joins its namesake."""
    study = without_example(before)
    current, several = study.sites[index], len(study.sites) > 1
    if len(sites) == 1 and (several or append) and not (sites[0].name and current.name):
        sites = [replace(sites[0], name=current.name)]
    known: dict[str, Site] = {}
    for number, site in enumerate(study.sites):
        key = plain_words(site.name)
        known[f"#{number}" if key in known else key] = site
    kept = (
        dict(known)
        if append or (several and len(sites) == 1)
        else {k: s for k, s in known.items() if s.adults != "" or s.analyses or s.scoring}
    )
    for site in sites:
        key, work = plain_words(site.name), site.triangulation
        unnamed = len(sites) == 1 and not (current.name and site.name)
        if old := known.get(key) or (current if unnamed else None):
            renewed = old.with_work(_carried_over(old.triangulation, work, append=append))
            site = replace(with_figures_of(renewed, site), name=site.name or old.name)
        kept[key] = site
    after = replace(study, sites=tuple(kept.values()))
    shown = list(kept).index(plain_words(sites[0].name))
    count = sum(len(site.triangulation.estimates) for site in sites)
    lead = f"Read {counted(count, 'row')} from {name}."
    if len(sites) > 1:
        lead += (
            f" It has {len(sites)} sites, each with its own prior and consensus. Choose one above."
        )
    return Imported(after, shown, told(lead, before, after, index, shown))


def _carried_over(old: Triangulation, new: Triangulation, *, append: bool) -> Triangulation:
    """New rows under the old prior and settings. If they bring no scores, namesakes keep theirs."""
    if old.scale != new.scale:
        if append:
            raise _mixed_quantities()
        return new
    if append:
        return replace(old, estimates=(*old.estimates, *new.estimates))
    if any(row.confidence != 100 or row.rationale for row in new.estimates):
        return replace(old, estimates=new.estimates)
    namesakes: dict[str, list[EstimateRow]] = defaultdict(list)
    for row in old.estimates:
        namesakes[plain_words(row.name)] += [row] * bool(row.name)
    rows = []
    for row in new.estimates:
        earlier = waiting.pop(0) if (waiting := namesakes[plain_words(row.name)]) else row
        rows.append(replace(row, confidence=earlier.confidence, rationale=earlier.rationale))
    return replace(old, estimates=tuple(rows))


def told(lead: str, before: Study, after: Study, index: int, shown: int) -> str:
    words, own = [lead], without_example(before)
    if own != before:
        words.append("The example's rows and prior were cleared.")
    if _scale(after, shown) != _scale(before, index):
        words.append("They are percentages, so the quantity is now a proportion.")
    prior = own.sites[index].triangulation.prior
    if prior != PriorRow():
        stays = any(site.triangulation.prior == prior for site in after.sites)
        words.append(
            "Your prior was kept." if stays else "Your prior was cleared; Undo brings it back."
        )
    return " ".join(words)
