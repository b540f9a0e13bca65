"""Cuts a script into the parts that are quoted as in Hive and those that are as in Trino."""

from __future__ import annotations

import re
from collections.abc import Iterator

from warre.core.dialects import SESSION_DIALECTS, Dialect
from warre.core.settings import DIALECT
from warre.sql.parser.script import statement_spans
from warre.sql.parser.trino_parts import trino_part

_SET_DIALECT = re.compile(rf"set\s+{re.escape(DIALECT.key)}\s*=\s*(\w+)", re.IGNORECASE)


def script_parts(text: str, dialect: Dialect) -> Iterator[tuple[str, bool]]:
    """Each part, and whether it is Trino's. The script may set another dialect as it goes."""

    def current() -> Dialect:
        return dialect

    done = 0
    has_both = dialect.trino_grammar or "dialect" in text.lower()
    for start, end in statement_spans(text, current) if has_both else ():
        if chosen := _SET_DIALECT.match(text, start):
            dialect = SESSION_DIALECTS.get(chosen[1].lower(), dialect)
        elif (query := trino_part(text, start, dialect)) is not None:
            yield text[done:query], False
            yield text[query:end], True
            done = end
    yield text[done:], False
