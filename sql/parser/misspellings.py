"""Finds the misspelt keyword behind a syntax error.

In `SELECT a FORM t`, `FORM` passes for an alias and the parser stops at `t`. A keyword is offered
only if the parser gets further with it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidfuzz.distance import OSA

from warre.core.errors import ParseError, WarreError

_WORDS = """
    FROM WHERE GROUP ORDER HAVING LIMIT SELECT JOIN LEFT RIGHT INNER OUTER CROSS UNION DISTINCT
    BETWEEN LIKE AND NOT NULL CASE WHEN THEN ELSE END OVER PARTITION LATERAL VIEW DESC ASC INSERT
    INTO OVERWRITE TABLE VALUES DISTRIBUTE CLUSTER SORT INTERSECT EXCEPT EXISTS BY
"""
_KEYWORDS = _WORDS.split()
_WORD = re.compile(r"\b[A-Za-z]{2,}\b")
_REACH = 60
_MOST_SUSPECTS = 3


def misspelt_keyword(error: ParseError, parse: Callable[[str], object]) -> ParseError | None:
    place = error.position
    if place is None or error.suggests_keyword:
        return None
    text, offset = place.text, place.offset
    near = _WORD.finditer(text, max(0, offset - _REACH), offset + _REACH)
    suspects = [word for word in near if word.start() <= offset][-_MOST_SUSPECTS:]
    for word in reversed(suspects):
        for keyword in one_edit_from(word[0].upper(), _KEYWORDS):
            mended = text[: word.start()] + keyword + text[word.end() :]
            if _gets_past(mended, max(offset, word.end()) + len(mended) - len(text), parse):
                message = f"unexpected {word[0]!r}; did you mean {keyword}?"
                return ParseError(
                    message, replace(place, offset=word.start()), suggests_keyword=True
                )
    return None


def one_edit_from(word: str, keywords: Sequence[str]) -> list[str]:
    return [] if word in keywords else [k for k in keywords if OSA.distance(word, k) == 1]


def _gets_past(text: str, offset: int, parse: Callable[[str], object]) -> bool:
    try:
        parse(text)
    except WarreError as error:
        return error.position is not None and error.position.offset > offset + len(" ")
    return True
