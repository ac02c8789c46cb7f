"""Who is expected in each wave, by the branching process and by the Markov chain."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.errors import InputError, check_whole, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.methods.grammars.fit import GrammarFit
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.model import RecruitmentModel

if TYPE_CHECKING:
    import pandas as pd

MAX_WAVES = 200


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """Expected `people` in each wave, and their `composition` (rows) by group (columns).

    The groups are the levels, or the hidden states if there are no levels. A composition is a
    ratio of expected numbers. `markov` is the same by the recruiter-by-recruit table alone.
    """

    groups: tuple[str, ...]
    kinds: tuple[str, ...]
    mean_matrix: Floats
    growth_rate: float
    people: Floats
    composition: Floats
    limit: Floats
    markov: Floats | None
    cautions: tuple[str, ...]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"people": self.people, **dict(zip(self.groups, self.composition.T, strict=True))}
        for group, shares in zip(
            self.groups, () if self.markov is None else self.markov.T, strict=False
        ):
            columns[f"{group}, Markov chain"] = shares
        return pd.DataFrame(columns).rename_axis("wave")

    def __repr__(self) -> str:
        fate = "trees can keep growing" if self.growth_rate > 1 + 1e-9 else "every tree dies out"
        words = f"In the long run each wave is {self.growth_rate:.2f} times the last, so {fate}."
        if len(self.groups) > 1 and self.growth_rate > 0:
            shares = ", ".join(
                f"{s:.0%} {quoted(g)}" for g, s in zip(self.groups, self.limit, strict=True)
            )
            words += f" Its make-up settles at {shares}."
        return words

    def _repr_html_(self) -> str:
        return paragraphs(repr(self), *self.cautions)


def model_and_forest(source: object) -> tuple[RecruitmentModel, Forest | None]:
    if isinstance(source, GrammarFit):
        return source.model, source.forest
    if not isinstance(source, RecruitmentModel):
        raise InputError("Give a result of fit_grammar or of recruitment_model.")
    return source, None


def waiting_in(forest: Forest | None) -> Forest:
    if forest is None or not forest.waiting.any():
        raise InputError(
            "Nobody in these trees still holds coupons that may come back. That takes a survey "
            "in the field, in which people who were given coupons are censored by date or as the "
            "last wave. Those who were given none do not count."
        )
    return forest


def growth_cautions(forest: Forest | None) -> tuple[str, ...]:
    said = (
        "This assumes a population so large that chains never compete, so it is optimistic for a "
        "small one.",
        "Nobody in the data is censored, so they average under one recruit each, as any finished "
        "survey must. Unless its chains really all died out, this is far too gloomy: censor those "
        "who had no chance to recruit.",
    )
    return said[::-1] if forest is not None and not forest.censored.any() else said[:1]


def kind_of(model: RecruitmentModel, level: int, state: int) -> int | None:
    kinds = model.branching.kinds
    return kinds.index((level, state)) if (level, state) in kinds else None


def project(
    source: GrammarFit | RecruitmentModel, waves: int = 10, *, continuing: bool = False
) -> Projection:
    """Waves 0 to `waves` from one seed; or, `continuing`, from those who now hold coupons."""
    check_whole(waves, "The number of waves", 0, MAX_WAVES)
    model, forest = model_and_forest(source)
    process, start = model.branching, model.branching.seeds
    if continuing:
        forest = waiting_in(forest)
        chances = model.decode(forest).probabilities
        start = np.array(
            [chances[forest.waiting & (forest.level == v), h].sum() for v, h in process.kinds]
        )
    levels, states = model.family.levels, model.family.states
    groups = levels or tuple(f"state {name}" for name in states)
    member = np.eye(len(groups))[[kind[0 if levels else 1] for kind in process.kinds]]

    reached = process.reachable(start)
    means = process.mean_matrix * np.outer(reached, reached)
    expected = _walk(start, means, waves) @ member
    # Adding the identity stops a cycle, and squaring reaches the limit even if it is slow to come.
    power = means + np.eye(len(means))
    for _ in range(40):
        power = power @ power
        power /= power.max()
    markov = None
    if forest is not None and levels:
        table = forest.mixing + np.diag(forest.mixing.sum(axis=1) == 0)
        markov = _walk(_shares(start @ member), _shares(table), waves)
    return Projection(
        groups,
        process.names,
        process.mean_matrix,
        float(np.abs(np.linalg.eigvals(means)).max()),
        expected.sum(axis=1),
        _shares(expected),
        _shares(start @ power @ member),
        markov,
        growth_cautions(forest),
    )


def _walk(start: Floats, matrix: Floats, steps: int) -> Floats:
    rows = [start]
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(steps):
            rows.append(rows[-1] @ matrix)
    return np.array(rows)


def _shares(amounts: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))
