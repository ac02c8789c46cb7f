"""The loops over a `Circuit`, compiled. A chain of recruits is too deep for arrays to help."""

import numpy as np

from hpwidgets.core.arrays import Bools, Floats, Ints
from hpwidgets.core.compiled import compiled

Wiring = tuple[Ints, Ints, Ints, Floats]
"""Where each node's terms start, where each term's factors start, the factors, the constants."""


@compiled
def upward(wiring: Wiring, value: Floats, share: Floats, best_only: bool) -> float:
    """From the leaves' logs in `value`, every node's log; and each term's `share` of its node."""
    first_term, first_factor, factors, constants = wiring
    leaves = len(value) - len(first_term) + 1
    for node in range(len(first_term) - 1):
        start, end = first_term[node], first_term[node + 1]
        top, best = -np.inf, start
        for term in range(start, end):
            total = constants[term]
            for position in range(first_factor[term], first_factor[term + 1]):
                total += value[factors[position]]
            share[term] = total
            if total > top + 1e-12:  # Ties go to the first term.
                top, best = total, term
        mass = 1.0
        for term in range(start, end):
            if term == best:
                share[term] = 1.0 if top > -np.inf else 0.0
            elif best_only or top == -np.inf:
                share[term] = 0.0
            else:
                share[term] = np.exp(share[term] - top)
                mass += share[term]
        if mass > 1.0:
            top += np.log(mass)
            for term in range(start, end):
                share[term] /= mass
        value[leaves + node] = top
    return float(value[-1])


@compiled
def downward(wiring: Wiring, share: Floats, uses: Floats) -> None:
    """How often each node and leaf is expected to be used, given the data."""
    first_term, first_factor, factors, _ = wiring
    leaves = len(uses) - len(first_term) + 1
    for node in range(len(uses)):
        uses[node] = 0.0
    uses[-1] = 1.0
    for node in range(len(first_term) - 2, -1, -1):
        for term in range(first_term[node], first_term[node + 1]):
            flow = uses[leaves + node] * share[term]
            for position in range(first_factor[term], first_factor[term + 1]):
                uses[factors[position]] += flow


@compiled
def rescale(mass: Floats, x: Floats, block: Ints, free: Bools, room: Floats) -> Floats:
    """`x` with each block's free cells sharing its room in proportion to `mass`, if it has any."""
    totals, scaled = np.zeros(len(room)), x.copy()
    for cell in range(len(x)):
        if free[cell]:
            totals[block[cell]] += mass[cell]
    for cell in range(len(x)):
        if free[cell] and totals[block[cell]] > 0:
            scaled[cell] = room[block[cell]] * mass[cell] / totals[block[cell]]
    return scaled


@compiled
def _em_step(
    wiring: Wiring, x: Floats, rules: tuple[Ints, Bools, Floats], work: tuple[Floats, Floats]
) -> tuple[float, Floats]:
    value, share = work
    for cell in range(len(x)):
        value[cell] = np.log(x[cell])
    log_likelihood = upward(wiring, value, share, False)
    downward(wiring, share, value)
    return log_likelihood, rescale(value, x, rules[0], rules[1], rules[2])


@compiled
def em(
    wiring: Wiring, x: Floats, rules: tuple[Ints, Bools, Floats], tolerance: float, cycles: int
) -> tuple[float, Floats]:
    """EM, sped up by squared extrapolation (Varadhan and Roland's SQUAREM).

    It extrapolates the square roots, so that no probability turns negative, and keeps a jump
    only if the likelihood has not fallen.
    """
    work = (np.empty(len(x) + len(wiring[0]) - 1), np.empty(len(wiring[3])))
    first, bend = np.empty(len(x)), np.empty(len(x))
    previous, longest = -np.inf, 1.0
    for cycle in range(cycles):
        current, once = _em_step(wiring, x, rules, work)
        if not current > previous + tolerance or cycle == cycles - 1:
            return current, x
        previous = current
        middle, twice = _em_step(wiring, once, rules, work)
        first_size = bend_size = 1e-300
        for cell in range(len(x)):
            first[cell] = np.sqrt(once[cell]) - np.sqrt(x[cell])
            bend[cell] = np.sqrt(twice[cell]) - np.sqrt(once[cell]) - first[cell]
            first_size += first[cell] ** 2
            bend_size += bend[cell] ** 2
        length = max(1.0, min(longest, np.sqrt(first_size / bend_size)))
        for cell in range(len(x)):
            bend[cell] = (np.sqrt(x[cell]) + 2 * length * first[cell] + length**2 * bend[cell]) ** 2
        jump = rescale(bend, x, rules[0], rules[1], rules[2])
        reached, x = _em_step(wiring, jump, rules, work)
        if not reached >= middle:
            x, longest = twice, max(1.0, length / 4)
        elif length == longest:
            longest *= 3
    return previous, x
