"""How the units were drawn, and the variance of any total that follows from that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpwidgets.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """By unit, its `stratum` and `weight`. By stratum, its name and frame size, if known."""

    stratum: Ints
    weight: Floats
    names: tuple[str, ...]
    frame_sizes: Floats | None
    with_replacement: bool = False

    def __len__(self) -> int:
        return len(self.stratum)

    @cached_property
    def sampled(self) -> Ints:
        return np.bincount(self.stratum, minlength=len(self.names))

    @property
    def df(self) -> int:
        return len(self) - len(self.names)

    @cached_property
    def unsampled_share(self) -> Floats:
        if self.frame_sizes is None or self.with_replacement:
            return np.ones(len(self.names))
        return 1 - self.sampled / self.frame_sizes

    @property
    def lonely_strata(self) -> list[str]:
        """Those with one unit out of several, which gives no variance."""
        lonely = (self.sampled == 1) & (self.unsampled_share > 0)
        return [self.names[stratum] for stratum in np.flatnonzero(lonely)]

    @property
    def equal_weights(self) -> bool:
        return bool(np.ptp(self.weight) <= 1e-9 * self.weight.max())

    def deviations(self, values: Floats) -> Floats:
        """Each unit's term, whose squares add up to the variance of the total of `values`."""
        expanded = self.weight * values
        means = np.bincount(self.stratum, expanded) / self.sampled
        return np.asarray((expanded - means[self.stratum]) * self._scale)

    @cached_property
    def _scale(self) -> Floats:
        squared = self.unsampled_share * self.sampled / np.maximum(self.sampled - 1, 1)
        return np.asarray(np.sqrt(squared)[self.stratum])

    def se(self, values: Floats) -> float:
        return np.nan if self.lonely_strata else float(np.linalg.norm(self.deviations(values)))

    def largest_unseen(self, values: Floats) -> float:
        """The most that one sampled unit stands for beyond itself."""
        beyond = self.weight * self.unsampled_share[self.stratum] * values
        return max(0.0, float(beyond.max()))
