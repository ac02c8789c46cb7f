"""The codes and words that questionnaires use for an answer that is not known."""

import re

import numpy as np

from hpwidgets.core.arrays import Bools, Floats
from hpwidgets.core.table import plain_words

CODES = (-9999, -999, -99, -98, -88, -9, -8, 88, 98, 99, 888, 998, 999, 9998, 9999)
LOOKS_CODED = (
    'This looks like a code for "unknown". Enter the true value or, if this is it, the nearest '
    "that is no such code."
)
_WORDS = re.compile(
    r"\b(dk|nsp|ns|unknown|unsure|not sure|missing|no (answer|response)|refus\w*|declined?"
    r"|(don t|dont|do not|does not|doesn t|can t|cannot) (know|remember|recall)|ne sai[st] pas"
    r"|not known|inconnue?|desconocid[oa]|desconhecid[oa]"
    r"|no sabe|no se|nao sabe|nao sei|recusa\w*)\b"
)


def far_codes(numbers: Floats) -> Bools:
    """Where there is a code such as 99 or -9 that lies far from all the other numbers."""
    if len(numbers) and (numbers.min() in CODES or numbers.max() in CODES):
        coded = np.isin(numbers, CODES)
        if (rest := numbers[~coded]).size and rest.min() >= 0:
            return np.asarray(coded & ((numbers < 0) | (numbers > 10 * rest.max())))
    return np.zeros(len(numbers), dtype=bool)


def says_unknown(text: str) -> bool:
    """Of any answer: all of it is such words, and no code counts."""
    return _WORDS.fullmatch(plain_words(text)) is not None


def means_unknown(answer: object) -> bool:
    """Of one among the few answers to a question of yes or no."""
    return answer in (*CODES, -1, 7, 8, 9, 77, 97) or bool(_WORDS.search(plain_words(str(answer))))
