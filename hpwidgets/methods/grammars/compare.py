"""Comparing fits: AIC, and likelihood-ratio tests with a bootstrap where chi-square fails."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from hpwidgets.core.errors import InputError, check_whole, listed, quoted
from hpwidgets.core.estimate import paragraphs
from hpwidgets.core.replicates import DEFAULT_SEED, MAX_REPLICATES, Progress, part_of, replicate
from hpwidgets.methods.grammars.builtin import MODELS, BuiltIn, nested_in
from hpwidgets.methods.grammars.fit import GrammarFit, fit_family, fit_grammar
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.grammar import Grammar
from hpwidgets.methods.grammars.model import checked_forest

if TYPE_CHECKING:
    import pandas as pd

REPLICATES = 199
DRAWS_FOR_A_FULL_FOREST = 100
AS_GOOD = 2
"""Models within this much AIC of each other are, by convention, about as well supported."""
HIDDEN_STATES_DOUBT = "under the null model, hidden states may be empty or alike"
QUESTIONS = {
    ("M1_binomial", "M1"): "Do a person's coupons tend to come back together?",
    ("M1", "M1x2"): "Are there hidden kinds of recruiter?",
    ("M2C", "M2"): "Is there homophily?",
    ("M2_mix", "M2_full"): "Is there homophily, with counts by level?",
    ("M2", "M2_full"): "Do the levels recruit different numbers?",
    ("M2C", "M2_mix"): "Do they, if there is no homophily?",
    ("M2", "M2D"): "Does mixing depend on the number recruited?",
    ("M2_full", "M2_general"): "Is anything left beyond M2_full?",
    ("M2D", "M2_general"): "Is anything left beyond M2D?",
    ("M2C", "M2x2L"): "Does a hidden state steer mixing?",
    ("M2", "M2x2H"): "Is there hidden variation beside the level?",
    ("M2x2L", "M2x2H"): "Does the level matter beside a hidden state?",
}


@dataclass(frozen=True)
class LikelihoodRatioTest:
    """`nominal_p` is the chi-square one. `p` is that too where it holds, or else the bootstrap's.

    Where chi-square does not hold, `doubt` says why, and `p` is None until there are replicates.
    """

    null: str
    alternative: str
    statistic: float
    df: int
    doubt: str
    simulated: tuple[float, ...] = ()
    seed: int = DEFAULT_SEED

    @property
    def question(self) -> str:
        return QUESTIONS.get((self.null, self.alternative), "Does the larger model fit better?")

    @property
    def nominal_p(self) -> float:
        return float(chdtrc(self.df, self.statistic))

    @property
    def p(self) -> float | None:
        if not self.simulated:
            return None if self.doubt else self.nominal_p
        as_large = sum(value >= self.statistic - 1e-6 for value in self.simulated)
        return (1 + as_large) / (1 + len(self.simulated))

    def __repr__(self) -> str:
        words = (
            f"{self.alternative} against {self.null}: G = {self.statistic:.2f} on {self.df} df, "
        )
        if self.simulated:
            words += f"bootstrap P = {self.p:.2g} from {len(self.simulated):,} replicates; "
        if self.doubt:
            return f"{words}nominal P = {self.nominal_p:.2g}, which is unreliable: {self.doubt}."
        return f"{words}P = {self.nominal_p:.2g}."

    def _repr_html_(self) -> str:
        return paragraphs(repr(self))


@dataclass(frozen=True, repr=False)
class Comparison:
    """Fits to the same strings, best AIC first. `comparison["M2"]` is one of them."""

    fits: tuple[GrammarFit, ...]

    def __getitem__(self, name: str) -> GrammarFit:
        fits = {fit.name: fit for fit in self.fits}
        if name not in fits:
            raise InputError(f"No fit here is called {quoted(name)}. Use {listed(fits, 20)}.")
        return fits[name]

    @property
    def best(self) -> GrammarFit:
        return self.fits[0]

    @property
    def tests(self) -> list[LikelihoodRatioTest]:
        """The paper's questions that these fits answer, without any bootstrap."""
        plain = {fit.name: fit for fit in self.fits}
        pairs = [(plain[a], plain[b]) for a, b in QUESTIONS if a in plain and b in plain]
        return [likelihood_ratio_test(a, b, replicates=0) for a, b in pairs if b.df > a.df]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(f.name, f.df, f.log_likelihood, f.aic, f.aic - self.best.aic) for f in self.fits]
        columns = ["model", "df", "log_likelihood", "aic", "delta_aic"]
        return pd.DataFrame(rows, columns=columns).set_index("model")

    def __repr__(self) -> str:
        return self.table.round(2).to_string()

    def _repr_html_(self) -> str:
        return self.table.to_html(float_format="{:.2f}".format, classes="tex2jax_ignore")


def compare_grammars(
    forest: Forest,
    models: Iterable[str | Grammar | GrammarFit] | None = None,
    *,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> Comparison:
    """Rank models by AIC: by default the M2 family if the forest has levels, or else the M1."""
    checked_forest(forest)
    if isinstance(models, str | Grammar | GrammarFit):
        models = [models]
    chosen = usual_models(forest) if models is None else list(models)
    fits = [
        model
        if isinstance(model, GrammarFit)
        else fit_grammar(forest, model, seed=seed, progress=part_of(progress, done, len(chosen)))
        for done, model in enumerate(chosen)
    ]
    _check_same_strings(fits)
    if fits[0].forest.strings not in (forest.strings, forest.without_attribute.strings):
        raise InputError("These fits describe other trees than the forest given.")
    return Comparison(tuple(sorted(fits, key=lambda fit: fit.aic)))


def usual_models(forest: Forest) -> list[str]:
    names = []
    for name, design in MODELS.items():
        if (design.mixing is not None) == bool(forest.levels):
            try:
                names.append(BuiltIn(name, forest.coupons, forest.levels).name)
            except InputError:  # M2_general, with too many levels and coupons.
                continue
    return names


def _check_same_strings(fits: Sequence[GrammarFit]) -> None:
    if len({(fit.forest.strings, fit.forest.coupons) for fit in fits}) != 1:
        raise InputError(
            "Compare one or more fits to the same strings and coupon limit. A model that ignores "
            "the attribute, such as M1 or a grammar of dots, describes other data than one with a "
            "letter for each level."
        )


def _is_nested(null: GrammarFit, alternative: GrammarFit) -> bool:
    inner, outer = null.model.family, alternative.model.family
    if inner.name == outer.name and inner.space.parameters == outer.space.parameters:
        point = inner.space.random(np.random.default_rng(0))
        return bool(np.allclose(outer.space.feasible(point), point))
    if not (isinstance(inner, BuiltIn) and isinstance(outer, BuiltIn)):
        return False
    # A constraint that both share is on parameters that mean the same in both.
    shared = set(outer.space.constraints) <= set(inner.space.constraints)
    return inner.name in nested_in(outer.name) and shared


def _doubt(null: GrammarFit, alternative: GrammarFit) -> str:
    inner, outer = null.surface.space, alternative.surface.space
    if not isinstance(alternative.model.family, BuiltIn):
        return "nothing shows that chi-square holds for a written grammar"
    if alternative.model.family.random_starts:
        return HIDDEN_STATES_DOUBT
    if alternative.model.name == "M2_general":
        return "many cells of M2_general are nearly empty"
    if null.separated or alternative.separated or None in alternative.parameters.values():
        return "some parameters are infinite or not estimable"
    on_edge = (inner.held == inner.bounds.T).sum() > (outer.held == outer.bounds.T).sum()
    return "the null model lies on a boundary" if on_edge else ""


def likelihood_ratio_test(
    null: GrammarFit,
    alternative: GrammarFit,
    *,
    replicates: int | None = None,
    nested: bool = False,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> LikelihoodRatioTest:
    """Test a fit against a larger one that contains it.

    Where chi-square does not hold, 199 surveys are simulated from the null fit, with as many
    seeds and people as the real one, and both models are fitted to each as they were to it.
    `replicates` sets that number. For written grammars, say `nested=True` if you know they are.
    """
    if not (isinstance(null, GrammarFit) and isinstance(alternative, GrammarFit)):
        raise InputError("Give two results of fit_grammar: the smaller model, then the larger.")
    _check_same_strings([null, alternative])
    written = not all(isinstance(fit.model.family, BuiltIn) for fit in (null, alternative))
    if null.df >= alternative.df or not ((nested and written) or _is_nested(null, alternative)):
        raise InputError(
            f"{null.name} is not known to be a special case of {alternative.name}, so there is no "
            "test. Put the smaller model first, or compare them by AIC."
        )
    doubt = _doubt(null, alternative)
    count = REPLICATES * bool(doubt) if replicates is None else replicates
    check_whole(count, "The number of replicates", 0, MAX_REPLICATES)
    simulated = replicate(partial(_simulated_statistic, null, alternative), count, seed, progress)
    statistic, df = _statistic(null, alternative), alternative.df - null.df
    return LikelihoodRatioTest(null.name, alternative.name, statistic, df, doubt, simulated, seed)


def _statistic(null: GrammarFit, alternative: GrammarFit) -> float:
    return max(0.0, 2 * (alternative.log_likelihood - null.log_likelihood))


def _simulated_statistic(
    null: GrammarFit, alternative: GrammarFit, rng: np.random.Generator
) -> float:
    """A survey that dies out is drawn again, since a smaller one would give a smaller G."""
    size, draws = len(null.forest), list[Forest]()
    while len(draws) < DRAWS_FOR_A_FULL_FOREST and not (draws and len(draws[-1]) >= size):
        draws.append(null.model.simulate(len(null.forest.starts), size, seed=rng))
    forest = max(draws, key=len)
    return _statistic(
        *(
            fit_family(f.model.family, forest, f.random_starts, f.method, f.seed)
            for f in (null, alternative)
        )
    )
