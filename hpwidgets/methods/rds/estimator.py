"""One estimator applied to one outcome: its weights, its estimate and its replicates."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.errors import InputError, check_choice, listed, quoted
from hpwidgets.core.estimate import optional_number
from hpwidgets.core.replicates import Progress, in_batches
from hpwidgets.methods.rds import bootstraps, hcg, kernels
from hpwidgets.methods.rds.sample import Outcome, Sample
from hpwidgets.methods.rds.weights import Resamples, as_surveyed, cut_off, rds1_weights, ss_weights

METHODS = {
    "ss": "Gile's successive sampling",
    "rds2": "RDS-II",
    "rds1": "RDS-I",
    "hcg": "Homophily configuration graph",
    "mean": "Sample mean",
}
INTERVALS = {
    "gile": "Gile's bootstrap",
    "salganik": "Salganik's bootstrap",
    "hcg": "the configuration-graph bootstrap",
    "tree": "the tree bootstrap",
    "binomial": "the binomial formula, which ignores who recruited whom",
}
INTERVALS_OF = {
    "ss": ("gile", "salganik", "tree"),
    "rds2": ("salganik", "gile", "tree"),
    "rds1": ("salganik", "tree"),
    "hcg": ("hcg", "salganik"),
    "mean": ("salganik", "gile", "tree", "binomial"),
}
"""The default comes first."""
LARGEST_SIZE = 1e10


def checked_method(method: str | None, population: float | None) -> str:
    method = method or ("rds2" if population is None else "ss")
    check_choice(method, METHODS, "method")
    if method == "ss" and population is None:
        raise InputError(
            "Successive sampling needs the size of the population. Give a guess, or use RDS-II.",
            python_hint="In Python, give population_size=.",
        )
    return method


def checked_population(size: object, sampled: int, what: str = "population size") -> float | None:
    number = optional_number(size, what)
    if number is not None and not sampled <= number <= LARGEST_SIZE:
        raise InputError(
            f"The {what} is {number:,.10g}. It must be at least the {sampled:,} people who were "
            "surveyed, and at most ten billion."
        )
    return number


def degree_weights(degree: Floats, method: str, population: float | None) -> Floats:
    """For the methods whose weights do not depend on the outcome."""
    if method == "ss":
        return ss_weights(degree, population or np.inf)
    return 1 / degree if method == "rds2" else np.ones_like(degree)


@dataclass(frozen=True, eq=False)
class Estimator:
    sample: Sample
    outcome: Outcome
    method: str
    population: float | None

    def __post_init__(self) -> None:
        if self.method not in ("rds1", "hcg"):
            return
        outcome, name = self.outcome, METHODS[self.method]
        remedy = "Merge rare categories, or use successive sampling or RDS-II."
        if self.method == "hcg" and outcome.class_count > hcg.MAX_CLASSES:
            raise InputError(
                f"{quoted(outcome.name)} has {outcome.class_count} categories, and the limit of "
                f"this method is {hcg.MAX_CLASSES}. {remedy}"
            )
        if (apart := cut_off(self.transitions)) or not self.transitions.any():
            which = (
                "some classes"
                if outcome.is_mean or not apart
                else listed(outcome.levels[c] for c in apart)
            )
            raise InputError(
                f"{name} has no estimate for {quoted(outcome.name)}: recruitment did not run both "
                f"ways between {which} and the rest. {remedy}"
            )

    @cached_property
    def transitions(self) -> Floats:
        outcome = self.outcome
        return np.asarray(
            as_surveyed(self.sample.recruiter).transitions(outcome.classes, outcome.class_count)[0]
        )

    @cached_property
    def _known(self) -> Resamples:
        """The forest of those whose outcome is known."""
        people = np.flatnonzero(self.outcome.known)
        place = np.full(len(self.sample) + 1, -1)
        place[people] = np.arange(len(people))
        return Resamples(people[None], place[self.sample.recruiter[people]])

    def _fit_hcg(self, resamples: Resamples, periods: int) -> hcg.HcgFit:
        sample, known = self.sample, self.outcome.known
        answering = self.population and self.population * known.mean()
        is_seed = sample.recruiter[known] < 0
        return hcg.fit_hcg(
            resamples, self.outcome.classes, sample.degree, is_seed, answering, periods
        )

    @cached_property
    def _hcg(self) -> hcg.HcgFit:
        return self._fit_hcg(self._known, periods=1000)

    @cached_property
    def weights(self) -> Floats:
        """They add up to the population size, or without one to the sample size."""
        sample = self.sample
        if self.method == "rds1":
            weights = rds1_weights(
                as_surveyed(sample.recruiter), self.outcome.classes, sample.degree
            )[0]
        elif self.method == "hcg":
            weights = np.zeros(len(sample))
            weights[self.outcome.known] = self._hcg.weights[0]
        else:
            weights = degree_weights(sample.degree, self.method, self.population)
        return np.asarray(weights * (self.population or len(sample)) / weights.sum())

    def terms(self, group: Bools) -> Floats:
        """By person: the outcome's columns, and last whether they count at all."""
        return np.asarray(np.vstack([self.outcome.values.T, self.outcome.known]) * group)

    def estimate(self, group: Bools) -> Floats:
        sums = self.terms(group) @ self.weights
        return np.asarray(sums[:-1] / sums[-1])

    def _draw(self, interval: str, group: Bools) -> bootstraps.Draw:
        sample, classes = self.sample, self.outcome.classes
        if interval in ("tree", "broods"):
            return bootstraps.tree(sample) if interval == "tree" else bootstraps.broods(sample)
        if interval == "hcg":
            most = bootstraps.LARGEST_POPULATION * len(sample)
            sizes = self.weights / self.weights.sum() * min(self.population or most, most)
            sizes *= self.outcome.known.mean()
            return bootstraps.configuration_graph(
                sample, classes, self._known.recruiter, sizes, self._hcg.mixing[0]
            )
        # People recruit within a subgroup too, so the chain must know who is in it.
        crossed: Ints = classes.copy()
        known = self.outcome.known
        crossed[known] = np.unique((2 * classes + group)[known], return_inverse=True)[1]
        if interval == "salganik":
            return bootstraps.salganik(sample, crossed)
        return bootstraps.gile(sample, crossed, self.population)

    def _sums(
        self,
        draw: bootstraps.Draw,
        refit: bool,
        terms: Floats,
        rng: np.random.Generator,
        count: int,
    ) -> Floats:
        resamples = draw(rng, count)
        times = (
            np.broadcast_to(1.0, resamples.people.shape)
            if resamples.times is None
            else resamples.times
        )
        if not refit:
            return kernels.totals(resamples.people, times, terms * self.weights)
        if self.method == "hcg":
            weights = self._fit_hcg(resamples, periods=25).weights
        else:
            weights = times * rds1_weights(resamples, self.outcome.classes, self.sample.degree)
        return kernels.totals(resamples.people, weights, terms)

    def replicates(
        self, interval: str, group: Bools, count: int, seed: int, progress: Progress | None = None
    ) -> tuple[Floats, Floats]:
        """Each replicate's estimates, NaN if it holds nobody of the group; and its total weight."""
        # Only its own bootstrap keeps the forest and order that HCG is fitted to. Salganik's
        # takes RDS-I, which HCG becomes in a large population.
        own = self if self.method != "hcg" or interval == "hcg" else replace(self, method="rds1")
        refit = own.method in ("rds1", "hcg")
        work = partial(own._sums, self._draw(interval, group), refit, self.terms(group))
        cost = len(self.sample) + 25 * self.outcome.class_count**3 * (interval == "hcg")
        sums = in_batches(work, count, cost, seed, progress)
        with np.errstate(invalid="ignore"):
            return sums[:, :-1] / sums[:, -1:], sums[:, -1]
