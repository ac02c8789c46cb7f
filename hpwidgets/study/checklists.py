"""What to ask of each method before scoring it."""

import re

from hpwidgets.core.table import plain_words

_AREA = "It is of the same population, area and period."
_SURVEY = "The survey's chains were long, and reached all parts of the population."
# By the words that name a method, or its function. The first that fits is taken.
_CHECKLISTS = {
    "generalised|scale ?up|nsum": (
        "The known groups were estimated well.",
        "It allows for members who are not known as such.",
        "The household sample was a random one.",
    ),
    "ss ?pse|successive": (
        _SURVEY,
        "The data add much to its prior.",
        "Network sizes were asked with care.",
    ),
    "capture|lists|log ?linear|model average|chosen model|latent|crc": (
        "There were three lists or more, from unrelated teams.",
        "People were matched reliably.",
        "Those who keep out of sight could be on a list.",
    ),
    "mapping|enumeration|hot ?spots?|census": (
        "Counts were made, and not only guessed by informants.",
        "It allows for people who use several places.",
        "It allows for people who use none.",
    ),
    "multiplicity|horvitz|regression total|ratio total": (
        "The units were sampled at random from a complete frame.",
        "Nearly everyone is tied to a unit.",
        "People could say how many units know them.",
    ),
    "object|token|key ?ring": (
        "The objects went to different, eligible people.",
        "Those who gave them out did not choose the seeds.",
        _SURVEY,
    ),
    "event|party": (
        "Those at the event were counted, and were eligible.",
        "People could not mistake it for another event.",
        _SURVEY,
    ),
    "service|clinic|multiplier": (
        "The count is of people, not visits, and all were eligible.",
        "The question named the same service and period.",
        _SURVEY,
    ),
}
_GENERAL = ("Its methods were reported in full.", "Its interval reflects how it was sampled.")


def checklist(name: str, function: str = "") -> tuple[str, ...]:
    """From the function that made the estimate, if it is not a multiplier; else from its name."""
    for words in (plain_words(function) * (function != "multiplier"), plain_words(name), function):
        for pattern, questions in _CHECKLISTS.items():
            if re.search(rf"\b({pattern})\b", words):
                return (_AREA, *questions)
    return (_AREA, *_GENERAL)
