"""The consensus model's frequentist relatives: fixed, random and quality effects."""

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.scales import Z_95
from hpwidgets.methods.triangulation.consensus import Consensus, checked_consensus
from hpwidgets.methods.triangulation.what_if import Scenario, Scenarios


def meta_analyses(consensus: Consensus) -> Scenarios:
    """Fixed effect, DerSimonian-Laird random effects and quality effects, on the same scale.

    All three take the intervals as reported, the estimates as independent, and no prior. Only
    the quality-effects model (Doi and others 2015) uses the scores, as its quality ranks.
    """
    from statsmodels.stats.meta_analysis import combine_effects

    model = checked_consensus(consensus).model
    y, variances = model.y[model.used], model.sigma[model.used] ** 2
    with np.errstate(all="ignore"):
        # statsmodels leaves the moment estimate negative when the estimates agree closely.
        tau2 = max(0.0, combine_effects(y, variances, method_re="dl").tau2) if len(y) > 1 else 0.0

    def pooled(label: str, weights: Floats, between: float) -> Scenario:
        shares = weights / weights.sum()
        mean, reach = shares @ y, Z_95 * np.sqrt(shares**2 @ (variances + between))
        return Scenario(label, *model.scale.inverse(mean + np.array([0, -reach, reach])).tolist())

    rows = (
        pooled("Fixed effect", 1 / variances, 0),
        pooled("Random effects", 1 / (variances + tau2), tau2),
        pooled("Quality effects", _quality_weights(1 / variances, model.trust[model.used]), tau2),
    )
    return Scenarios(rows, consensus)


def _quality_weights(precisions: Floats, scores: Floats) -> Floats:
    """Each study gives up the weight that its rank does not earn; the pool is shared by rank."""
    ranks = scores / scores.max()
    pool = precisions @ (1 - ranks)
    return np.asarray(ranks * precisions + pool * ranks / ranks.sum())
