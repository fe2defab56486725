"""The ways in which people and programs write that a value is missing."""

from collections.abc import Iterable

#: In any column.
_MARKERS = (
    *("", "-", "--", "---", "\u2013", "\u2014", ".", "..", "?", "\\N"),
    *("n/a", "n.a.", "NA", "<NA>", "NaN", "NaT", "null", "(null)", "(blank)"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
#: Among numbers and dates only, since they can be the answer to a question.
_WORDS = ("none", "missing", "unknown", "na", "n.d.", "k.A.")


def missing_texts(own: Iterable[str], is_text: bool) -> set[str]:
    """``own`` are the user's, which count as they are written."""
    words = _MARKERS if is_text else _MARKERS + _WORDS
    spellings = {x for word in words for x in (word, word.lower(), word.upper(), word.title())}
    # Sodium, and a given name.
    return spellings - ({"Na", "Nan", "Nat"} if is_text else set()) | {x.strip() for x in own}
