"""The dialects of SQL. Each is one value, with a flag for each point on which dialects differ.

Code tests a flag and never the dialect's name, so a new dialect is only a new value.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Dialect:
    name: str

    reads_times_whole: bool = True
    """Text is parsed as a time in full, offset included, or else is NULL. Hive ignores the rest."""

    times_are_instants: bool = True
    """The current time and epoch counts are instants. An instant prints with no zone name."""

    checks_stores: bool = True
    """INSERT, UPDATE and MERGE fail on a value that its column would wrap or lose."""

    casts_follow_overflow: bool = True
    """`warre.overflow` governs numeric casts as well as arithmetic."""

    standard_quotes: bool = True
    """`''` in a string is a quote, and `"c"` is an error, not a string, where c is a column."""

    keeps_regex_backslashes: bool = True
    r"""A literal that is used as a regex keeps the backslash of an unknown escape such as `\d`."""

    requires_variables: bool = True
    """A `${name}` that has no value is an error."""

    checks_aliases: bool = True
    """A word of other engines' syntax, such as ASOF, is an alias only after AS."""

    checks_constants: bool = True
    """A constant argument that could only give NULL or nonsense is an error."""

    rejects_likely_mistakes: bool = True
    """SQL that is valid but nearly always a mistake, such as `1 < x < 3`, is an error."""

    standard_results: bool = True
    """Functions, casts and clauses give the standard's answer where Hive's is a quirk."""

    trino_grammar: bool = False
    """Queries are parsed as Trino's. DDL is Hive's in every dialect."""

    strict_types: bool = False
    """Casts, comparisons and implicit conversions follow Trino's rules."""

    unnamed_column: str = "_c"
    """What comes before its position in the name of a selected expression that has no alias."""

    overlay: str | None = None
    """The package of `udfs.builtins` that has the dialect's functions, if they are not Hive's."""

    implied_settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The defaults that the dialect gives to other settings."""


WARRE = Dialect("warre")

_HIVE_DEFAULTS = {"hive.groupby.position.alias": "false"}

HIVE = Dialect(
    "hive",
    reads_times_whole=False,
    times_are_instants=False,
    checks_stores=False,
    standard_quotes=False,
    keeps_regex_backslashes=False,
    requires_variables=False,
    checks_aliases=False,
    checks_constants=False,
    rejects_likely_mistakes=False,
    standard_results=False,
    implied_settings={"warre.overflow": "hive", **_HIVE_DEFAULTS},
)

FORMAT_1 = replace(
    HIVE, name="format-1", casts_follow_overflow=False, implied_settings=_HIVE_DEFAULTS
)
"""What the SQL stored in a warehouse of format 1 means. Only `IN DIALECT` can choose it."""

TRINO = Dialect(
    "trino",
    requires_variables=False,
    checks_aliases=False,
    checks_constants=False,
    rejects_likely_mistakes=False,
    trino_grammar=True,
    strict_types=True,
    unnamed_column="_col",
    overlay="trino",
    implied_settings={"hive.cbo.enable": "false", "warre.recursion.limit": "10"},
)

SESSION_DIALECTS = {dialect.name: dialect for dialect in (WARRE, HIVE, TRINO)} | {"athena": TRINO}
STORED_DIALECTS = SESSION_DIALECTS | {FORMAT_1.name: FORMAT_1}
