"""The bootstraps' inner loops: each draw depends on the one before."""

import numpy as np

from hpwidgets.core.arrays import Floats, Ints
from hpwidgets.core.compiled import compiled

Generator = np.random.Generator


@compiled
def chains(rng: Generator, count: int, members: Ints, first: Ints, cumulative: Floats) -> Ints:
    """Markov chains of people. Class c holds `members[first[c]:first[c + 1]]`."""
    size = len(members)
    people = np.empty((count, size), np.intp)
    for chain in range(count):
        kind = int(np.searchsorted(first, int(rng.random() * size), side="right")) - 1
        for place in range(size):
            start = first[kind]
            people[chain, place] = members[start + int(rng.random() * (first[kind + 1] - start))]
            draw, above, kind = rng.random(), kind, 0
            for other in range(len(first) - 2):
                kind += draw >= cumulative[above, other]
    return people


@compiled
def trees(rng: Generator, count: int, members: Ints, first: Ints) -> Floats:
    """How often each person appears. Brood 0 is the seeds, and brood p + 1 person p's recruits."""
    size = len(members)
    times = np.zeros((count, size))
    for resample in range(count):
        for brood in range(size + 1):
            start, width = first[brood], first[brood + 1] - first[brood]
            above = times[resample, brood - 1] if brood else 1.0
            if width == 1:
                times[resample, members[start]] = above
            else:
                for _ in range(int(above) * width):
                    times[resample, members[start + int(rng.random() * width)]] += 1
    return times


@compiled
def depletions(
    rng: Generator,
    count: int,
    cells: tuple[Ints, Ints, Ints, Floats, Floats],
    mixing: Floats,
    recruiter: Ints,
    broods: Ints,
) -> Ints:
    """Samples drawn without replacement, by degree, from a population of cells.

    `cells` are the respondents by cell, each cell's first, each class's first cell, and the cells'
    degrees and sizes. The last row of `mixing` is for seeds. With `broods`, each person recruits
    one of those numbers; without, the forest is that of `recruiter`.
    """
    members, first, first_cell, degree, sizes = cells
    size, classes = len(members), len(first_cell) - 1
    people, kinds = np.empty((count, size), np.intp), np.empty(size, np.intp)
    ties, left, whole = np.empty(len(sizes)), np.empty(classes), np.empty(classes)
    odds, seeds = np.empty(classes), (recruiter < 0).sum()
    for sample in range(count):
        for kind in range(classes):
            left[kind] = 0.0
            for cell in range(first_cell[kind], first_cell[kind + 1]):
                ties[cell] = degree[cell] * np.floor(sizes[cell] + rng.random())
                left[kind] += ties[cell]
            whole[kind] = 1 / left[kind]
        turn, owed = -1, 0
        for place in range(size):
            if len(broods) and place >= seeds:
                if not owed:
                    turn, owed = turn + 1, broods[int(rng.random() * len(broods))]
                owed -= 1
            above = turn if len(broods) else recruiter[place]
            row, total = kinds[above] if above >= 0 else classes, 0.0
            for kind in range(classes):
                total += mixing[row, kind] * left[kind] * whole[kind]
                odds[kind] = total
            draw, kind = rng.random() * total, 0
            for other in range(classes - 1):
                kind += draw >= odds[other]
            draw, cell = rng.random() * left[kind], first_cell[kind]
            while draw >= ties[cell] and cell < first_cell[kind + 1] - 1:
                draw -= ties[cell]
                cell += 1
            ties[cell] -= degree[cell]
            left[kind] -= degree[cell]
            kinds[place], start = kind, first[cell]
            people[sample, place] = members[start + int(rng.random() * (first[cell + 1] - start))]
    return people


@compiled
def totals(people: Ints, times: Floats, values: Floats) -> Floats:
    """By resample, the sum of each row of `values` over its people."""
    sums = np.empty((len(people), len(values)))
    for resample in range(len(people)):
        for row in range(len(values)):
            total = 0.0
            for place in range(people.shape[1]):
                total += times[resample, place] * values[row, people[resample, place]]
            sums[resample, row] = total
    return sums
