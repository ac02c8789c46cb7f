"""What is said and shown of recruitment models, in the explorer, the planner and their tables."""

from collections.abc import Sequence
from math import comb, isnan

from hpwidgets.charts import grammars as charts
from hpwidgets.charts import trees
from hpwidgets.methods.grammars.builtin import MODELS
from hpwidgets.methods.grammars.compare import AS_GOOD, Comparison, LikelihoodRatioTest
from hpwidgets.methods.grammars.fit import Cell, GrammarFit, Intervals
from hpwidgets.methods.grammars.forest import Forest
from hpwidgets.methods.grammars.model import Decoding
from hpwidgets.methods.grammars.planning import Plan, tree_sizes
from hpwidgets.methods.grammars.projection import project
from hpwidgets.study.blocks import Block, Code
from hpwidgets.study.sheets import Line, Number, Sheet

STRINGS_WARNING = (
    "This file has one symbol for each person: who recruited whom, and the attribute chosen. It "
    "has no identifiers, but someone who knows a recruiter may still recognise their recruits, so "
    "share it as carefully as the survey itself."
)


def verdict(comparison: Comparison) -> str:
    best, *others = comparison.fits
    words = f"{best.name} fits best: {best.model.family.description.lower()}."
    if rivals := [fit.name for fit in others if fit.aic - best.aic <= AS_GOOD]:
        return (
            f"{words} {' and '.join(rivals)} {'does' if len(rivals) == 1 else 'do'} about as well."
        )
    return f"{words} The next, {others[0].name}, is {others[0].aic - best.aic:.1f} behind by AIC."


def strings_file(forest: Forest, source: str) -> str:
    """`parse_forest` reads it back."""
    header = (source, STRINGS_WARNING, forest.key, f"Coupon limit: {forest.coupons}.")
    return "".join(f"# {' '.join(line.split())}\n" for line in header) + f"{forest}\n"


def starter_grammar(coupons: int) -> str:
    """The binomial model, written out for a user to edit."""
    rules = (
        "G -> ."
        + f" ({' G' * k} )" * bool(k)
        + f" : {comb(coupons, k)} * c^{k} * (1 - c)^{coupons - k}"
        for k in range(coupons + 1)
    )
    return "\n".join(["S -> ( G ) : 1", *rules, "G -> : : 1"])


def forest_blocks(source: Forest | Decoding, tree: int | None) -> list[Block]:
    forest = source if isinstance(source, Forest) else source.forest
    size = len(forest) if tree is None else forest.tree_sizes[tree - 1]
    cut = f" Only the first {trees.MOST_PEOPLE:,} people are drawn." * int(size > trees.MOST_PEOPLE)
    strings = forest.strings if tree is None else forest.strings[tree - 1 : tree]
    lines = (string if len(string) < 3000 else f"{string[:3000]}…" for string in strings[:30])
    return [
        trees.forest_figure(source, tree),
        "Pale marks had no chance to recruit. Point at a mark to read it; hold Shift and scroll to "
        f"zoom, drag to move, double-click to reset.{cut} In the strings: {forest.key}",
        Code("\n".join([*lines, "…" * (len(strings) > 30)])),
    ]


def _fixed(value: float, decimals: int) -> Number:
    text = "–" if isnan(value) else f"{value:z,.{decimals}f}".replace("inf", "∞")
    return Number(Number.of(value).value, text)


def model_blocks(comparison: Comparison, tests: Sequence[LikelihoodRatioTest]) -> list[Block]:
    models: list[Line] = []
    for fit in comparison.fits:
        reconstructed = fit.name in MODELS and MODELS[fit.name].reconstructed
        numbers = (fit.log_likelihood, fit.aic, fit.aic - comparison.best.aic)
        starts = f"{fit.starts_at_best} of {len(fit.heights)}" if len(fit.heights) > 1 else "exact"
        description = fit.model.family.description + " *" * reconstructed
        models.append(
            [fit.name, description, Number.whole(fit.df), *(_fixed(n, 2) for n in numbers), starts]
        )
    rows: list[Line] = [
        [
            test.question,
            f"{test.alternative} against {test.null}",
            _fixed(test.statistic, 2),
            Number.whole(test.df),
            Number.p_value(test.nominal_p),
            Number.p_value(test.p),
            f"bootstrap of {len(test.simulated)}"
            if test.simulated
            else "needs the bootstrap"
            if test.doubt
            else "chi-square",
        ]
        for test in tests
    ]
    header = (
        "Model",
        "What it says",
        "Parameters",
        "Log-likelihood",
        "AIC",
        "Above the best",
        "Starts that agree",
    )
    return [
        Sheet("Models", header, models),
        "Lower AIC is better: within 2 of the best is well supported, and over 10 behind is not. "
        "* Reconstructed from the prose of Poon and others (2009).",
        Sheet("Tests", ("Question", "Models", "G", "df", "Nominal P", "P", "P from"), rows),
        "The nominal P is the chi-square one, which is unreliable for hidden states and for nearly "
        "empty cells. There, run the bootstrap.",
    ]


def _estimates(cells: Sequence[Cell]) -> Sheet:
    rows: list[Line] = [
        [c.parameter, c.meaning, *(_fixed(value, 3) for value in (c.estimate, c.lower, c.upper))]
        for c in cells
    ]
    return Sheet("Estimates", ("Parameter", "Meaning", "Estimate", "95% from", "95% to"), rows)


def estimate_blocks(fit: GrammarFit, intervals: Intervals | None) -> list[Block]:
    cautions = [caution for caution in fit.cautions if caution not in fit.forest.cautions]
    if intervals is None:
        return [*cautions, _estimates(fit.cells())]
    return [
        " ".join(["The intervals are profile-likelihood ones.", *cautions, *intervals.cautions]),
        _estimates(intervals.cells),
        charts.intervals(intervals),
    ]


def projection_blocks(fit: GrammarFit) -> list[Block]:
    result = project(fit)
    blocks: list[Block] = [" ".join([repr(result), *result.cautions])]
    if len(result.groups) > 1:
        blocks += [
            charts.composition(result),
            "This is who gets recruited, not a population prevalence.",
        ]
    rows: list[Line] = [
        [str(wave), Number.of(people), *(Number.of(share, percent=True) for share in shares)]
        for wave, (people, shares) in enumerate(zip(result.people, result.composition, strict=True))
    ]
    sizes = tree_sizes(fit, max(20, min(int(fit.forest.tree_sizes.max()), 1000)))
    return [
        *blocks,
        charts.recruit_counts(fit),
        charts.tree_sizes(sizes),
        repr(sizes),
        Sheet(
            "Waves", ("Wave", "People for each seed", *(f"Share {g}" for g in result.groups)), rows
        ),
    ]


def plan_blocks(plan: Plan) -> list[Block]:
    return [" ".join(plan.cautions), charts.chance_by_seeds(plan), charts.chance_by_waves(plan)]


def plan_sheets(plan: Plan) -> list[Sheet]:
    def sheet(title: str, pairs: Sequence[tuple[int, float]]) -> Sheet:
        rows: list[Line] = [
            [Number.whole(n), Number.of(chance, percent=True)] for n, chance in pairs
        ]
        return Sheet(title, (title, f"Chance of reaching {plan.target:,}"), rows)

    said = Sheet("Plan", ("In words",), [[line] for line in (*plan.statements, *plan.cautions)])
    return [
        said,
        sheet("Seeds", plan.by_seeds),
        sheet("Waves needed", list(enumerate(plan.by_wave))),
    ]
