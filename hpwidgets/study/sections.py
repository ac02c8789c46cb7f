"""What is said and shown of a consensus, in the app, the report and the workbook."""

from collections.abc import Callable, Mapping
from html import escape

from hpwidgets.charts import triangulation as charts
from hpwidgets.core.intervals import treatment
from hpwidgets.core.rounding import as_given, digits_needed
from hpwidgets.methods.triangulation import what_if
from hpwidgets.methods.triangulation.consensus import Consensus
from hpwidgets.methods.triangulation.distribution import Distribution
from hpwidgets.methods.triangulation.frequentist import meta_analyses
from hpwidgets.study.blocks import Block, cautions_html
from hpwidgets.study.sheets import Line, Number, Sheet
from hpwidgets.study.triangulation import ESTIMATE_LABELS

DECILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
MOST_LEFT_OUT = 20
MOST_SCORE_CURVES = 9


def answer_html(consensus: Consensus) -> str:
    """The answer as a sentence for each interval, and then the cautions."""
    sentences = "".join(
        f'<p class="hp-statement hp-{name}">{escape(condition)}: '
        f"<strong>about {escape(figure)}.</strong></p>"
        for name, (condition, figure) in zip(
            ("published", "field"), consensus.statements, strict=False
        )
    )
    return sentences + cautions_html(consensus.cautions)


def _share(value: float | None) -> Number:
    return Number(value, "–" if value is None else f"{value:.0%}")


def _digits(consensus: Consensus) -> int:
    return 1 + digits_needed(consensus.estimate, consensus.lower, consensus.upper)


def estimates(consensus: Consensus) -> list[Block]:
    model = consensus.model

    def given(value: float | None) -> Number:
        return Number(Number.of(value).value, as_given(value, percent=consensus.scale == "logit"))

    columns: dict[str, list[str | Number]] = {label: [] for label in ESTIMATE_LABELS.values()}
    for e in consensus.estimates:
        score = Number(e.confidence, as_given(e.confidence))
        figures = (given(e.estimate), given(e.lower), given(e.upper), score)
        se, median = ("" if value is None else given(value) for value in (e.se, e.prior_median))
        cells = (e.name, *figures, e.rationale, se, e.half or "", e.shared_survey, median)
        for column, cell in zip(columns.values(), cells, strict=True):
            column.append(cell)
    columns["Weight"] = [_share(weight) for weight in consensus.weights]
    columns["Handling"] = [treatment(estimate, model.scale) for estimate in consensus.estimates]
    shown = {label: cells for label, cells in columns.items() if any(cells) or label == "Reason"}
    return [Sheet("Estimates", list(shown), list(zip(*shown.values(), strict=True)))]


def settings(consensus: Consensus) -> list[Block]:
    prior = consensus.prior
    rows = [
        ("Quantity", f"{consensus.model.scale.quantity} (scale: {consensus.scale})"),
        ("Prior", prior.describe(percent=consensus.scale == "logit").removeprefix("Prior: ")),
        ("Reason for the prior", prior.rationale or "None was given."),
        ("Tau multiplier", as_given(consensus.tau_multiplier)),
    ]
    return [Sheet("Prior and settings", ("Setting", "Choice"), rows)]


def forest(consensus: Consensus) -> list[Block]:
    blocks: list[Block] = [
        charts.forest(consensus),
        "Solid lines are 95% intervals. Dotted lines widen them by the score; an arrowhead marks "
        "one that runs off the chart.",
    ]
    if consensus.unaccounted_variation is not None:
        blocks.append(
            f"Unaccounted-for variation (R²): {consensus.unaccounted_variation:.0%} of the "
            "disagreement between the estimates is not explained by their intervals and scores "
            f"({consensus.unscaled.unaccounted_variation:.0%} with all scores at 100)."
        )
    return blocks


def _summaries(named: Mapping[str, Distribution], digits: int) -> list[Block]:
    summary: list[Line] = []
    quantiles: list[Line] = []
    for name, distribution in named.items():
        limits = distribution.quantile([0.5, 0.025, 0.975, 0.05, 0.95, *DECILES]).tolist()
        values = [limits[0], distribution.mean, distribution.sd, *limits[1:]]
        cells = [Number.of(v, digits, percent=distribution.scale.name == "logit") for v in values]
        summary.append((name, *cells[:7]))
        quantiles.append((name, *cells[7:]))
    limits_header = ("95% from", "95% to", "90% from", "90% to")
    blocks: list[Block] = [
        Sheet("Summary", ("Distribution", "Median", "Mean", "SD", *limits_header), summary),
        Sheet("Quantiles", ("Distribution", *(f"{p:.0%}" for p in DECILES)), quantiles),
    ]
    if any(distribution.sd is None for distribution in named.values()):
        blocks.append("A dash marks a mean or SD that is not finite under this prior.")
    return blocks


def prior(distribution: Distribution | None) -> list[Block]:
    if distribution is None:
        return ["The prior is flat: the estimates speak for themselves."]
    digits = 1 + digits_needed(*distribution.quantile([0.5, 0.025, 0.975]).tolist())
    return [charts.prior_density(distribution), *_summaries({charts.PRIOR: distribution}, digits)]


def distribution(consensus: Consensus) -> list[Block]:
    named = charts.distributions(consensus)
    return [charts.densities(consensus), *_summaries(named, _digits(consensus))]


def _scenarios(title: str, result: what_if.Scenarios) -> Sheet:
    weighted = any(row.weight is not None for row in result.rows)
    scored = isinstance(result, what_if.ScoreCurves)
    digits, percent = _digits(result.consensus), result.scale == "logit"
    rows: list[Line] = [
        [
            row.label,
            *[_share(row.weight)] * weighted,
            *[Number(row.score, as_given(row.score))] * scored,
            *(Number.of(v, digits, percent=percent) for v in (row.estimate, row.lower, row.upper)),
        ]
        for row in result.rows
    ]
    extra = ["Its weight"] * weighted + ["At a score of"] * scored
    return Sheet(title, ["Case", *extra, "Consensus", "95% from", "95% to"], rows)


def _omitted(result: what_if.Scenarios) -> str:
    return f" The {result.omitted:,} least influential are not shown." if result.omitted else ""


def influence(consensus: Consensus) -> list[Block]:
    result = what_if.influence(consensus, MOST_LEFT_OUT)
    if not result.rows:
        return ["There is one estimate and no prior, so the consensus rests on it alone."]
    return [
        charts.scenarios(result, "Influence"),
        f"The consensus with each source left out in turn.{_omitted(result)}",
        _scenarios("Influence", result),
    ]


def sensitivity(consensus: Consensus) -> list[Block]:
    curves = what_if.score_sensitivity(consensus, MOST_SCORE_CURVES)
    tau = what_if.tau_sensitivity(consensus)
    return [
        charts.score_curves(curves),
        "The consensus and its interval as one score runs from 0 to 100; the dot is the score "
        f"given. Use it to see which scores matter, not to choose them.{_omitted(curves)}",
        charts.scenarios(tau, "Tau multiplier"),
        "The tau multiplier says how much bias is expected beyond the scores. The paper uses 0.1 "
        "and its app 0.01.",
        _scenarios("Tau multiplier", tau),
    ]


def score_table(consensus: Consensus) -> list[Block]:
    """The figures behind the score curves, too many for a page."""
    return [_scenarios("Scores", what_if.score_sensitivity(consensus, MOST_SCORE_CURVES))]


def other_methods(consensus: Consensus) -> list[Block]:
    result = meta_analyses(consensus)
    return [
        charts.scenarios(result, "Other methods"),
        "These take no prior and treat the estimates as independent. Fixed effect assumes that no "
        "study is biased. Random effects (DerSimonian-Laird) allows for bias but ignores the "
        "scores. Quality effects weights by the scores.",
        _scenarios("Other methods", result),
    ]


RESULTS: dict[str, Callable[[Consensus], list[Block]]] = {
    "Forest plot": forest,
    "Distribution": distribution,
    "Influence": influence,
    "Sensitivity": sensitivity,
    "Other methods": other_methods,
}
