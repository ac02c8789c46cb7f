"""A linked RDS survey."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hpwidgets.core.errors import InputError, Problem, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.numbers import NumberStyle, as_text, is_unanswered
from hpwidgets.core.recipes import Made, recorded
from hpwidgets.core.rounding import counted
from hpwidgets.core.table import Table, groups_rows, plain_words, spelling_key
from hpwidgets.methods.rds.columns import Columns
from hpwidgets.methods.rds.links import NOBODY, Links

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Made):
    """People with their recruiters. It prints as a summary, never as rows.

    `problems` are the faults that the file check found, and `notes` what else it saw. `rows` are
    the people that `where` has `kept`; links and waves are always those of the whole file.
    """

    table: Table
    roles: Columns
    links: Links
    sizes: Sequence[float] | None
    days: Sequence[date | None] | None
    coupons_given: Sequence[bool] | None
    coupon_limit: int | None
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    rows: Sequence[int]
    kept: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.links.ids[row] for row in self.rows)

    @property
    def seeds(self) -> tuple[str, ...]:
        links = self.links
        return tuple(
            links.ids[row] for row in self.rows if not (links.waves[row] or links.orphan[row])
        )

    @property
    def orphans(self) -> tuple[str, ...]:
        """Those who came with a code that matches nobody. Each starts a chain at wave 0."""
        return tuple(self.links.ids[row] for row in self.rows if self.links.orphan[row])

    def series(self, name: str, values: Sequence[Any] | None, kind: Any = None) -> "pd.Series[Any]":
        import pandas as pd

        kept = None if values is None else [values[row] for row in self.rows]
        return pd.Series(kept, pd.Index(self.ids, name="id"), kind, name)

    @property
    def waves(self) -> "pd.Series[int]":
        return self.series("wave", self.links.waves)

    @property
    def recruiters(self) -> "pd.Series[Any]":
        """Each person's recruiter's id; None for seeds and orphans."""
        ids = [*self.links.ids, None]
        return self.series("recruiter", [ids[row] for row in self.links.recruiter], object)

    @property
    def degrees(self) -> "pd.Series[float]":
        """Network sizes as reported; NaN where there is none."""
        return self.series("degree", self.sizes, float)

    @property
    def dates(self) -> "pd.Series[Any]":
        return self.series("date", self.days, "datetime64[s]")

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The headers that were taken for each role."""
        header = self.table.header
        return {role: tuple(header[c] for c in found) for role, found in self.roles.by_role.items()}

    @property
    def variables(self) -> list[str]:
        """The headers of all but the id and coupon columns."""
        hidden = self.roles.identifying
        return [name for c, name in enumerate(self.table.header) if name and c not in hidden]

    def groups_people(self, column: str, most: int) -> bool:
        """Whether it has 2 to `most` values, which do not single people out as names do."""
        values = self.values(column)
        counts = Counter(values[row] for row in self.rows if values[row] is not None)
        return groups_rows(list(counts.values()), most)

    @cached_property
    def separate_sites(self) -> list[str]:
        """The file's sites, if it has several and nobody recruited across them."""
        if not self.columns["site"]:
            return []
        sites = [level_name(value) for value in self.values(self.columns["site"][0])]
        crossing = any(
            r >= 0 and sites[r] != sites[row] for row, r in enumerate(self.links.recruiter)
        )
        return sorted(set(sites)) if len(set(sites)) > 1 and not crossing else []

    def values(self, column: str) -> list[float | str | None]:
        """For every row of the file: numbers if the column holds only those, or else text.

        Spellings that differ only in case or spaces become the commonest of them.
        """
        position = self.table.position(column)
        if position in self.roles.identifying:
            raise InputError(f"{quoted(column)} identifies people. Choose a variable instead.")
        cells = [row[position] for row in self.table.rows]
        style = NumberStyle(cells, hint=self.table.decimal_hint)
        numbers = {cell: style.read(cell) for cell in set(cells)}
        if not any(isinstance(number, str) and number for number in numbers.values()):
            return [None if numbers[cell] == "" else numbers[cell] for cell in cells]
        texts = _as_commonest([" ".join(as_text(cell).split()) for cell in cells], spelling_key)
        if position == self.roles.one("site"):
            # As in linking. Or a lost accent would look like recruitment across sites.
            texts = _as_commonest(texts, plain_words)
        return [None if is_unanswered(text) else text for text in texts]

    @cached_property
    def data(self) -> "pd.DataFrame":
        """The variables, one row a person, by id."""
        import pandas as pd

        columns = {n: [nan if v is None else v for v in self.values(n)] for n in self.variables}
        series = {name: self.series(name, values) for name, values in columns.items()}
        return pd.DataFrame(series, pd.Index(self.ids, name="id"))

    @recorded
    def where(self, column: str, *wanted: object) -> Self:
        """The people with one of these values. They keep their waves, and nobody becomes a seed."""
        names = {spelling_key(level_name(value)) for value in wanted}
        values = self.values(column)
        rows = [row for row in self.rows if spelling_key(level_name(values[row])) in names]
        if not rows:
            raise InputError(f"Nobody has that value in {quoted(column)}. Check its spelling.")
        condition = f"{column} = {' or '.join(map(level_name, wanted))}"
        return replace(self, rows=rows, kept=(*self.kept, condition))

    def named(self, name: str) -> str:
        """A result's name, with the site or subgroup that it is of."""
        return f"{name} ({', '.join(self.kept)})" if self.kept else name

    def with_degrees(self, degrees: "pd.Series[float]") -> Self:
        """The same people with other network sizes, by id, such as an imputed visibility."""
        if not (hasattr(degrees, "reindex") and degrees.index.isin(self.links.ids).all()):
            raise InputError("Give the network sizes as a Series by id, like survey.degrees.")
        return replace(
            self, sizes=degrees.reindex(self.links.ids).astype(float).tolist(), recipe=None
        )

    @recorded
    def as_one_network(self) -> Self:
        """The same people, with their sites taken as parts of one population."""
        return replace(self, roles=Columns({**self.roles.by_role, "site": ()}))

    def graph(self) -> "nx.DiGraph[str]":
        """Arrows from recruiter to recruit, with each person's variables and wave."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        columns: Mapping[str, Sequence[Any]] = {name: self.values(name) for name in self.variables}
        ids, kept = self.links.ids, set(self.rows)
        for row in self.rows:
            graph.add_node(ids[row], wave=self.links.waves[row])
            graph.nodes[ids[row]].update({name: values[row] for name, values in columns.items()})
            if self.coupons_given:
                graph.nodes[ids[row]]["censored"] = not self.coupons_given[row]
        recruiter = self.links.recruiter
        graph.add_edges_from(
            (ids[recruiter[r]], ids[r])
            for r in self.rows
            if recruiter[r] != NOBODY and recruiter[r] in kept
        )
        return graph

    def in_rows(self, rows: Sequence[int], message: str, column: str | None = None) -> Problem:
        return self.table.problem(
            rows, message, None if column is None else self.table.position(column)
        )

    @property
    def summary(self) -> str:
        orphans = f" and {len(self.orphans):,} with no known recruiter" if self.orphans else ""
        deepest = max(self.links.waves[row] for row in self.rows)
        seeds = counted(len(self.seeds), "seed")
        people = counted(len(self), "person", "people")
        return f"{people} from {seeds}{orphans}; the deepest wave is {deepest}."

    def __repr__(self) -> str:
        found = f" The file check found {counted(len(self.problems), 'problem')}: see .problems."
        return self.summary + found * bool(self.problems)

    def _repr_html_(self) -> str:
        return paragraphs(self.summary, *self.notes, *map(str, self.problems))


def _as_commonest(texts: Sequence[str], key: Callable[[str], str]) -> list[str]:
    keys = {text: key(text) for text in set(texts)}
    commonest = {keys[text]: text for text, _ in reversed(Counter(texts).most_common())}
    return [commonest[keys[text]] for text in texts]


def level_name(value: object) -> str:
    """A value as a level's name, with 1.0 and True as 1."""
    if isinstance(value, float | bool | np.bool_):
        return as_text(float(value))
    return "" if value is None else str(value).strip()
