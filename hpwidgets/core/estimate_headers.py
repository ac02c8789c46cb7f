"""What a header of a table of estimates means, in English, French, Spanish or Portuguese."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hpwidgets.core.numbers import readings
from hpwidgets.core.table import plain_words

EXPECTED = (
    'Name the columns "method", "estimate", "lower" and "upper"; "score" and "reason" are optional.'
)

# The first pattern found in a header gives its role, so "lower estimate" is a lower limit and
# "reason for the score" a reason.
_ROLES = {
    "rationale": r"reasons?|rationale|justification|justificacion|justificativa|raisons?|razon"
    r"|razao|motivo|motif",
    "shared_survey": r"shared (survey|source)",
    "prior_median": r"prior( s)? median",
    "half": r"^half used$",
    "lower": r"lower|lowerbound|lowerlimit|lowerci|low|lo|lwr|lcl|lci|lb|ll|li|ci l|inf"
    r"|inferieure?|inferior|basse|2 5|^from$",
    "upper": r"upper|upperbound|upperlimit|upperci|high|hi|upr|ucl|uci|ub|ul|ls|ci u|sup"
    r"|superieure?|superior|haute|97 5|^to$",
    "least": r"min|minimum|minimo",
    "most": r"max|maximum|maximo",
    "se": r"se|stderr|(standard|std) (error|err)|erreur (type|standard)|error estandar|erro padrao",
    "level": r"(confidence|ci) level|level of confidence|niveau de confiance|nivel de confian[zc]a",
    "interval": r"(confidence |credible |conf )?(interval|int)|intervalle( de confiance)?"
    r"|intervalo( de confian[zc]a)?|ci|ic|cri|ui",
    "range": r"range|bounds|limits",
    "confidence": r"confidence|conf|scores?|quality|rating|trust|confiance|qualite|confianza"
    r"|calidad|puntuacion|puntaje|calificacion|confianca|pontuacao|qualidade",
    "year": r"year|annee|ano",
    "method": r"methods?|methodes?|metodos?|methodology",
    "estimate": r"estimates?|estimated|estimations?|estimee?|estimacion|estimado|estimativa|est"
    r"|pointestimate|^point$",
    "figure": r"size|taille|tamano|tamanho|pse|prevalence|prevalencia|incidence|incidencia"
    r"|proportion|rate|value|valeur|valor|median|mean",
    "site": r"sites?|set|area|city|town|district|region|province|county|country|location|locality"
    r"|place|municipality|state|zone|lieu|ville|pays|localite|commune|departement|sitio|ciudad"
    r"|lugar|pais|cidade|provincia|distrito|municipio|departamento|population|populacao"
    r"|poblacion|kps?|group|groupe|grupo",
    "label": r"name|nom|nombre|nome|label",
    "study": r"study|etude|estudio|estudo|source|fuente|fonte",
    "comment": r"comments?|notes?|notas?|commentaires?|comentarios?|remarks?",
}
_PATTERNS = {role: re.compile(rf"\b(?:{words})\b") for role, words in _ROLES.items()}
# Words that qualify a header and leave its meaning alone.
_NEUTRAL = re.compile(
    r"\b(?:\d+|of|the|for|and|with|in|de|du|la|da|do|des|et|n|pct|percent|bound|limit|borne|limite"
    rf"|point|design|key|target|survey|study|name|code|{_ROLES['site']}|{_ROLES['estimate']}"
    rf"|{_ROLES['figure']}|{_ROLES['interval']})\b"
)
# Words that make a column about something other than the quantity, whatever else it says.
_OTHER = re.compile(
    r"\b(?:date|source|type|sample|echantillon|muestra|amostra|survey size|age|log|relative|z)\b"
)
_NUMERIC = ("lower", "upper", "least", "most", "se", "interval", "range", "confidence")
QUANTITIES = ("estimate", "figure")
NAMES = ("method", "label", "study")


@dataclass(frozen=True)
class Meaning:
    """It is `plain` if the header says nothing else. "Size (95% CI)" is `also_quantity`."""

    role: str | None = None
    plain: bool = False
    also_quantity: bool = False


def meaning(header: str) -> Meaning:
    words = plain_words(header)
    # In "Score (0 = low, 100 = high)" the brackets only explain.
    outside = plain_words(re.sub(r"[(\[].*", "", header[:200]))
    if _role(outside, _PATTERNS) in ("confidence", "rationale"):
        words = outside
    other = _OTHER.search(words)
    roles = [role for role in _ROLES if not (other and role in (*_NUMERIC, *QUANTITIES))]
    role = _role(words, roles)
    if role is None or (role == "site" and other):
        return Meaning()
    plain = not _NEUTRAL.sub("", _PATTERNS[role].sub("", words)).strip()
    return Meaning(role, plain, role in ("interval", "range") and bool(_role(words, QUANTITIES)))


def _role(words: str, among: Iterable[str]) -> str | None:
    return next((role for role in among if _PATTERNS[role].search(words)), None)


def estimates_header_score(cells: Sequence[str]) -> int:
    """How many kinds of column the row names; 0 if it cannot head a table of estimates."""
    meanings = [meaning(cell) for cell in cells]
    if any(readings(cell) and not m.role for cell, m in zip(cells, meanings, strict=True)):
        return 0
    roles = {m.role for m in meanings} - {None}
    beside = {*_NUMERIC, *NAMES} - {"confidence"}
    quantity = roles & set(QUANTITIES) or any(m.also_quantity for m in meanings)
    return len(roles) if roles >= {"lower", "upper"} or (quantity and roles & beside) else 0


def says_percent(header: str) -> bool:
    """A percent sign that is not part of a level such as 95% or 2.5%."""
    units = re.sub(r"(?<!\d)\d\d?(?:[.,]5)? ?%", "", header)
    words = re.search(r"%|p[eo]u?r ?cent(?!ile)|\bpct\b", units.replace("_", " "), re.IGNORECASE)
    return bool(words)


def other_level(header: str, *, is_limit: bool) -> str | None:
    """The level that a header states, if it is not that of a 95% interval."""
    text = re.sub(r"(?<!\d)(?:0?[.,])?0?(?:2[.,_]?5|97[.,_]?5|95)(?!\d)", "", header.lower())
    number = r"(?<![\d-])(?:5|10|25|[5-9]\d)(?![\d-])"
    found = re.search(rf"{number}|\w*quartile|iqr" if is_limit else rf"{number} ?%", text)
    return found[0] if found else None
