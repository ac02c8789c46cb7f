"""`check`: marks the exercises of every lesson."""

from hpwidgets.core.errors import listed, quoted
from hpwidgets.lessons import grammars, multiplicity, rds, sizes, triangulation
from hpwidgets.lessons.exercise import Feedback

EXERCISES = (
    multiplicity.EXERCISES
    | grammars.EXERCISES
    | rds.EXERCISES
    | sizes.EXERCISES
    | triangulation.EXERCISES
)


def check(exercise: str, answer: object) -> Feedback:
    """Says "not tried yet", "right", or gives a hint. It never raises, so Run All always works."""
    if str(exercise) not in EXERCISES:
        return Feedback(False, f"There is no exercise {quoted(exercise)}. Try {listed(EXERCISES)}.")
    return EXERCISES[exercise].mark(answer)
