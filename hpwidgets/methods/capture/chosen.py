"""The best log-linear model's estimate, with an interval that allows for its being chosen."""

from functools import partial

import numpy as np

from hpwidgets.core.arrays import Floats
from hpwidgets.core.recipes import recorded
from hpwidgets.core.replicates import DEFAULT_SEED, Progress, check_replicates, in_batches
from hpwidgets.methods.capture.captures import Captures, checked_captures
from hpwidgets.methods.capture.loglinear import criteria
from hpwidgets.methods.capture.search import model_search
from hpwidgets.methods.capture.size import CaptureSize, by_stratum

CONTENDERS = 20


@recorded
def chosen_model(
    captures: Captures,
    criterion: str = "bic",
    *,
    replicates: int = 1000,
    seed: int = DEFAULT_SEED,
    progress: Progress | None = None,
) -> CaptureSize:
    """The winner of `model_search`. Each resample chooses anew among the 20 leading models."""
    check_replicates(replicates, seed)
    return by_stratum(
        partial(_chosen, criterion, replicates, seed, progress), checked_captures(captures)
    )


def _chosen(
    criterion: str, replicates: int, seed: int, progress: Progress | None, captures: Captures
) -> CaptureSize:
    ranking, seen, count = model_search(captures, criterion), captures.seen, len(captures)
    models = ranking.models[: min(CONTENDERS, int(np.isfinite(ranking.behind).sum()))]
    size = float(ranking.figures["estimate"][0])

    def work(rng: np.random.Generator, batch: int) -> Floats:
        # How many are seen at all is a matter of chance too.
        counts = rng.multinomial(round(size), [*(seen / round(size)), 0], batch)[:, :-1].astype(
            float
        )
        fits = [model.fit(counts) for model in models]
        scores = [
            np.where(f.exists, criteria(counts + 1e-9, f.deviance, f.parameters)[criterion], np.inf)
            for f in fits
        ]
        unseen = np.choose(np.argmin(scores, 0), [fit.unseen for fit in fits])
        return np.asarray(counts.sum(1) + np.nan_to_num(unseen, nan=np.inf))

    found = in_batches(work, replicates, 50 * len(seen), seed, progress)
    lower, upper = np.quantile(found, [0.025, 0.975], method="inverted_cdf").tolist()
    result = CaptureSize(
        f"Log-linear, chosen by {criterion.upper()}",
        size,
        min(max(lower, count), size),
        max(upper, size),
        seen=count,
        draws=found,
        settled=not ranking.disagrees,
        cautions=(ranking.statement,),
    )
    return result if upper < np.inf else result.unreliable("Too many resamples have no estimate.")
