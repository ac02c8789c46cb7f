"""Which of a survey's variables can be estimated, and their answers, for a menu."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hpwidgets.core.errors import InputError
from hpwidgets.core.table import matching
from hpwidgets.core.unknown import means_unknown
from hpwidgets.methods.rds.multiplier import yes_levels
from hpwidgets.methods.rds.sample import MAX_LEVELS, Level, sample_of
from hpwidgets.methods.rds.survey import Survey

Answers = dict[str, tuple[str, Level | None]]
"""A variable and one of its levels, or None for its mean, by how they read."""


@dataclass(frozen=True)
class Variables:
    """`levels` are those of the variables that hold categories."""

    names: tuple[str, ...] = ()
    levels: Mapping[str, tuple[Level, ...]] = field(default_factory=dict)

    @property
    def answers(self) -> Answers:
        return {
            f"{name} = {level}": (name, level)
            for name, levels in self.levels.items()
            for level in levels
        }

    @property
    def yes_answers(self) -> dict[str, tuple[str, tuple[Level, ...]]]:
        """Where it is not plain which answers are yes: each one, and of counts all but 0."""
        found = {}
        for name, levels in self.levels.items():
            known = tuple(level for level in levels if len(levels) < 3 or not means_unknown(level))
            choices: list[tuple[Level, ...]] = [(level,) for level in known]
            choices += [known[1:]] * (known[:1] == (0,) and len(known) > 2)
            for chosen in [tuple(yes)] if (yes := yes_levels(levels)) else choices:
                found[f"{name} = {' or '.join(map(str, chosen))}"] = (name, chosen)
        return found

    @property
    def followable(self) -> Answers:
        answers = {
            text: (name, level)
            for text, (name, level) in self.answers.items()
            if len(levels := self.levels[name]) > 1 and level in (yes_levels(levels) or levels)
        }
        return answers | {
            f"mean {name}": (name, None) for name in self.names if name not in self.levels
        }


def variables_of(survey: Survey) -> Variables:
    """A column whose values single people out, as names do, is never offered."""
    sample, names, levels = sample_of(survey), [], {}
    taken = {name for role in ("degree", "date", "coupons_given") for name in survey.columns[role]}
    for name in dict.fromkeys(survey.variables):
        if name in taken or matching([name], [r".*\b(date|dt|timestamp)\b.*"]):
            continue
        try:
            outcome = sample.outcome(name)
        except InputError as error:
            # Amounts with a few words among them: choosing the variable will name the rows.
            names += [name] * bool(error.problems[0].place)
            continue
        if outcome.is_mean:
            names.append(name)
        elif len(outcome.levels) <= 2 or survey.groups_people(name, MAX_LEVELS):
            names.append(name)
            levels[name] = outcome.levels
    names.sort(key=lambda name: len(levels.get(name, ())) < 2)
    return Variables(tuple(names), levels)
