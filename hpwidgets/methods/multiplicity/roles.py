"""The columns that the tables of a network survey can have."""

from collections.abc import Sequence

from hpwidgets.core.sheet import Named, Role, Sheet, read_sheet
from hpwidgets.core.table import Source

_STRATUM = "(stratum|strata|strate|estrato)"
_CODE = r"( (id|code|number|no|name))?"
ROLES = {
    "unit": Role(
        "each unit's id",
        [
            rf"((selection|sampled|sampling) )?(unit|unite|unidad|unidade){_CODE}",
            rf"(clinic|facility|household|hh|venue|menage|hogar|clinique|clinica){_CODE}",
        ],
    ),
    "person": Role(
        "each person's id", [rf"(person|personne|persona|pessoa|patient|client){_CODE}"]
    ),
    "multiplicity": Role(
        "the multiplicity",
        ["multiplicity|multiplicite|multiplicidad|multiplicidade", "m( i)?"],
    ),
    "stratum": Role("the stratum", [rf"{_STRATUM}{_CODE}", rf"(\w+ )*{_STRATUM}( \w+)*"]),
    "weight": Role(
        "the sampling weight",
        [
            "((sampling|sample|design|survey|base|final|unit|p) ?)?(weights?|wt|wgt)|pw",
            r"(poids|peso|ponderation|ponderador)( de (sondage|muestreo)| amostral| muestral)?",
        ],
    ),
    "w": Role("each unit's sum of 1 / multiplicity", ["w( j)?"]),
    "size": Role(
        "the number of units in the frame",
        ["m( h)?|frame size|(number of )?units"],
        "M",
        whole=True,
    ),
    "list": Role("the list", ["list|liste|lista|frame"]),
}


def roles_of(names: Sequence[str]) -> dict[str, Role]:
    return {name: ROLES[name] for name in names}


def read_part(source: "Source | Sheet", title: str, roles: Sequence[str], named: Named) -> Sheet:
    """The table of links may be empty, since nobody may have been reported."""
    return read_sheet(source, title, roles_of(roles), named, may_be_empty=title == "links")
