"""The grammars' test of what RDS estimators assume: that a recruit depends on the recruiter's
answer, and on nothing that went unrecorded."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hpwidgets.core.errors import InputError, check_whole, listed, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED, MAX_REPLICATES, Progress, replicate
from hpwidgets.methods.grammars.compare import (
    AS_GOOD,
    HIDDEN_STATES_DOUBT,
    Comparison,
    LikelihoodRatioTest,
    compare_grammars,
)
from hpwidgets.methods.grammars.encoding import encode
from hpwidgets.methods.grammars.fit import fit_grammar
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.rds.survey import Survey, level_name


@dataclass(frozen=True, repr=False)
class HiddenStructure:
    """`counts` ranks M1 and M1x2. `mixing` tests M2x2H against hidden counts alone."""

    followed: str
    counts: Comparison
    mixing: LikelihoodRatioTest

    @property
    def aic_lead(self) -> float:
        """How far the model with hidden mixing is ahead."""
        return self.mixing.statistic - 2 * self.mixing.df

    @property
    def statements(self) -> tuple[str, str]:
        p, lead = self.mixing.p, self.counts["M1"].aic - self.counts["M1x2"].aic
        evidence = f"{abs(self.aic_lead):.1f} {'ahead' if self.aic_lead > 0 else 'behind'} by AIC"
        evidence += "" if p is None else f"; bootstrap P = {p:.2g}"
        if self.aic_lead > AS_GOOD if p is None else p < 0.05:
            mixing = (
                f"Something unrecorded steers who is recruited with {self.followed} (that model is "
                f"{evidence}). The estimators assume that only the recruiter's answer does, so "
                "their usual intervals may be too narrow. Use the tree bootstrap."
            )
        else:
            mixing = (
                f"Nothing unrecorded is seen to steer who is recruited with {self.followed} (that "
                f"model is {evidence}). The estimators assume as much, though only a strong "
                "effect would show."
            )
        counts = (
            f"There are hidden kinds of recruiter, by how many they bring in ({lead:.1f} ahead by "
            "AIC). That alone biases no estimate, and late interviews, which left no time to "
            "recruit, can look like such a kind."
            if lead > AS_GOOD
            else "There is no sign of hidden kinds of recruiter, by how many they bring in."
        )
        return mixing, counts

    def __repr__(self) -> str:
        return "\n".join(self.statements)

    def _repr_html_(self) -> str:
        return paragraphs(*self.statements)


def hidden_structure(
    survey: Survey,
    variable: str,
    level: object = None,
    *,
    replicates: int = 0,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> HiddenStructure:
    """Whether hidden states steer the recruitment of one `level`, by default the commonest.

    The null model keeps hidden states for how many people each recruits, so that these do not pass
    for structure in whom they recruit. The verdict is by AIC, or by a bootstrap of `replicates`,
    each of which takes as long as the fit.
    """
    check_whole(replicates, "The number of replicates", 0, MAX_REPLICATES)
    if isinstance(survey, Survey) and survey.separate_sites and not survey.kept:
        raise InputError(
            f"The survey holds several sites: {listed(survey.separate_sites)}. Take one."
        )
    forest = encode(survey, variable, missing="commonest")
    names = [name.casefold() for name in forest.levels]
    wanted = (
        names[np.bincount(forest.level).argmax()] if level is None else level_name(level).casefold()
    )
    if wanted not in names or len(names) < 2:
        raise InputError(
            f"{quoted(variable)} needs that level and another. It has {listed(forest.levels)}."
        )
    chosen = names.index(wanted)
    followed = f"{forest.attribute} = {forest.levels[chosen]}"
    forest = _relabelled(forest, forest.level == chosen)
    counts = compare_grammars(forest.without_attribute, ["M1", "M1x2"], seed=seed)
    statistic, df = _statistic(forest, counts, seed, None if replicates else progress)
    simulated = replicate(partial(_simulated, forest, counts, seed), replicates, seed, progress)
    test = LikelihoodRatioTest(
        "M2 with the counts of M1x2", "M2x2H", statistic, df, HIDDEN_STATES_DOUBT, simulated, seed
    )
    return HiddenStructure(followed, counts, test)


def _relabelled(forest: Forest, level: object) -> Forest:
    arranged = Forest.arranged(
        forest.recruiter, np.asarray(level), forest.censored, coupons=forest.coupons
    )
    return replace(arranged, levels=("rest", "level"))


def _statistic(
    forest: Forest, counts: Comparison, seed: int, progress: Progress | None = None
) -> tuple[float, int]:
    """The null's likelihood is a product: M2's for the levels given the counts, and M1x2's."""
    plain = fit_grammar(forest, "M2")
    hidden = fit_grammar(forest, "M2x2H", seed=seed, progress=progress)
    null = plain.log_likelihood - counts["M1"].log_likelihood + counts["M1x2"].log_likelihood
    df = hidden.df - (plain.df - counts["M1"].df + counts["M1x2"].df)
    return max(0.0, 2 * (hidden.log_likelihood - null)), df


def _simulated(forest: Forest, counts: Comparison, seed: int, rng: np.random.Generator) -> float:
    """The same trees, with levels handed down them as M2 says."""
    pairs = forest.mixing
    chances = [*(pairs[:, 1] / pairs.sum(1).clip(1)), forest.level[forest.starts].mean()]
    level = np.full(len(forest) + 1, 2)
    for person, (recruiter, draw) in enumerate(
        zip(forest.recruiter, rng.random(len(forest)), strict=True)
    ):
        level[person] = draw < chances[level[recruiter]]
    return _statistic(_relabelled(forest, level[:-1]), counts, seed)[0]
