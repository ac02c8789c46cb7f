"""`plot`: the chart that goes with a result."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

import altair as alt

from hpwidgets.charts.figure import Chart, Figure
from hpwidgets.core.errors import InputError, listed, quoted
from hpwidgets.core.estimate import Estimate

# By the result's type: each kind of chart, the default first. They are named and not imported,
# so that one method's chart does not load every other method.
_CHARTS: Mapping[str, Mapping[str, str]] = {
    "Consensus": {"forest": "triangulation.forest", "density": "triangulation.densities"},
    "Scenarios": {"forest": "triangulation.scenarios"},
    "ScoreCurves": {"curves": "triangulation.score_curves"},
    "Distribution": {"density": "triangulation.prior_density"},
    "Totals": {"forest": "multiplicity.totals"},
    "MultiplicityRegression": {"line": "multiplicity.line", "residuals": "multiplicity.residuals"},
    "RdsEstimates": {"forest": "rds.estimates"},
    "Diagnostics": {
        kind: f"rds.{kind}"
        for kind in ("convergence", "bottleneck", "waves", "seeds", "dates", "degrees")
    },
    "SsPse": {
        "density": "rds.prior_and_posterior",
        "sensitivity": "rds.sensitivity",
        "order": "rds.order",
    },
    "Captures": {"overlaps": "capture.overlaps", "pairs": "capture.pairs"},
    "Ranking": {"models": "capture.ranking"},
    "ModelAverage": {"density": "capture.posterior", "graphs": "capture.graphs"},
    "LatentClass": {"density": "capture.posterior", "trace": "capture.trace"},
    "Power": {"errors": "capture.power"},
    "BackEstimates": {"groups": "scaleup.back_estimates"},
    "MappingSize": {"steps": "mapping.steps"},
    "National": {"density": "sizes.national"},
    "Estimate": {"forest": "sizes.forest"},
    "Forest": {"trees": "trees.forest_figure"},
    "Decoding": {"trees": "trees.forest_figure"},
    "GrammarFit": {"recruits": "grammars.recruit_counts"},
    "Intervals": {"forest": "grammars.intervals"},
    "Comparison": {"aic": "grammars.aic"},
    "Projection": {"composition": "grammars.composition"},
    "TreeSizes": {"sizes": "grammars.tree_sizes"},
    "Plan": {"seeds": "grammars.chance_by_seeds", "waves": "grammars.chance_by_waves"},
}
_COMPARABLE = ("TreeSizes", "Plan", "Estimate")


def plot(result: object, kind: str | None = None, *, tree: int | None = None) -> Chart:
    """An Altair chart of a result, or of a list of estimates, plans or tree sizes.

    `kind` chooses among a result's charts, such as "forest" or "density" for a consensus; a wrong
    one is answered with the list. `tree` picks one tree of a forest, counting from 1, and draws it
    below its string.

    Altair's default renderer loads its scripts from the internet, so it is replaced by the
    "svg" one, which works offline. A renderer that you enabled yourself is left alone.
    """
    results: Sequence[Any] = result if isinstance(result, list | tuple) and result else [result]
    name, names = type(results[0]).__name__, {type(r).__name__ for r in results}
    alone = len(results) == 1
    if all(isinstance(r, Estimate) and r.estimate > 0 for r in results) and not (
        alone and name in _CHARTS
    ):
        name, names = "Estimate", {"Estimate"}
    if name not in _CHARTS or not (alone or names <= {name} & {*_COMPARABLE}):
        raise InputError(
            f"A {type(result).__name__} has no chart. Plot a result, such as that of triangulate, "
            "prior.distribution() or encode."
        )
    kinds = _CHARTS[name]
    if kind is not None and kind not in kinds:
        raise InputError(f"There is no chart {quoted(kind)} of a {name}. Use {listed(kinds)}.")
    module, function = kinds[kind or next(iter(kinds))].split(".")
    if tree is not None and module != "trees":
        raise InputError("Only a forest, or its decoding, has trees to choose from.")
    draw: Callable[..., Figure] = getattr(import_module(f"hpwidgets.charts.{module}"), function)
    if alt.renderers.active == "default":
        alt.renderers.enable("svg")
    return (draw(*results) if tree is None else draw(*results, tree)).chart()
