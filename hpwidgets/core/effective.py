"""How much a sum of unequal terms is worth."""

from math import inf

from hpwidgets.core.arrays import Floats


def effective_count(terms: Floats) -> float:
    """How many equal terms would make a sum as steady as this one.

    Of weights it is Kish's sample size, and of squares Satterthwaite's degrees of freedom.
    """
    scaled = terms / (terms.max() or 1)
    return float(scaled.sum() ** 2 / (scaled @ scaled)) if scaled.any() else inf
