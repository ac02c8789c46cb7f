"""The exercises of the lessons on capture-recapture, scale-up, mapping and the practice city."""

import hpwidgets as hp
from hpwidgets.lessons import town
from hpwidgets.lessons.exercise import Exercise


def _under(model: str) -> float:
    return hp.loglinear(town.lists(), model).estimate


EXERCISES = {
    "two nights": Exercise(
        lambda: 300 * 240 / 40,
        "Multiply the two lists' sizes, and divide by the number on both.",
        {
            "The second list includes the 40, so it has 240.": lambda: 300 * 200 / 40,
            "That is how many were seen. Some were on neither list.": lambda: 500,
        },
        tolerance=0.03,
    ),
    "all pairs": Exercise(
        lambda: _under("[12,13,14,23,24,34]"),
        'Write every pair of the four lists in the model: "[12,13,...]".',
        {"That is independence. Name the six pairs.": lambda: _under("Mt")},
        tolerance=0.002,
    ),
    "register twice": Exercise(
        lambda: 800 / 0.3,
        "Divide the number of different women by the share who used the clinic.",
        {"That counts entries, and not women.": lambda: 1200 / 0.3},
    ),
    "score for a bias": Exercise(
        lambda: 100 * 0.06 / 0.3,
        "A score of c multiplies the standard error by 100 / c.",
        {"That is the factor. The score is 100 over it.": lambda: 5},
    ),
    "one village": Exercise(
        lambda: 30 / 500 * 10_000,
        "The hidden group is to the known ones as its reports are to theirs.",
        {"The total cancels out. Scale by the known groups' size.": lambda: 30 / 500 * 100_000},
    ),
    "half hidden": Exercise(
        lambda: 600 / (0.5 * 0.8),
        "Divide the basic estimate by the visibility and by the popularity ratio.",
        {
            "Members who are hidden make the basic estimate too low. Divide.": lambda: 600 * 0.4,
            "Allow for their smaller networks too.": lambda: 600 / 0.5,
        },
    ),
    "two bars": Exercise(
        lambda: 1000 * (0.6 + 0.4 / 2),
        "Each person met at a hot spot counts as 1 over the number that she uses.",
        {
            "That suits a survey of the population, but they were met at hot spots.": lambda: (
                1000 / 1.4
            )
        },
    ),
    "never there": Exercise(
        lambda: 800 / 0.8,
        "The 800 are the 80% who do use hot spots. Divide.",
        {"Adding a fifth of 800 is too little: it is a fifth of the whole.": lambda: 800 * 1.2},
    ),
}
