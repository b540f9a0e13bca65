"""The words and codes that logs use for a record's severity level."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

_WORDS = """trace debug info information informational notice note warn warning error fatal crit
    critical alert emerg emergency severe panic dpanic fine finer finest config verbose success
    failure trc vrb dbg inf wrn err ftl trac debu erro eror fata dbug debug1 debug2 debug3"""
_SEVERITIES = "emerg alert crit err warning notice info debug"
_PINO = "trace debug info warn error fatal"

CAPITAL_LEVEL = "|".join(sorted(_WORDS.upper().split(), key=len, reverse=True))
LEVEL = f"{CAPITAL_LEVEL}|{CAPITAL_LEVEL.lower()}|{CAPITAL_LEVEL.title()}"

# What programs write in place of the words.
CODES: Mapping[str, Mapping[str, str]] = {
    "syslog": {str(number): name for number, name in enumerate(_SEVERITIES.split())},
    "pino": {str(10 * place): name for place, name in enumerate(_PINO.split(), 1)},
    "redis": {".": "debug", "-": "verbose", "*": "notice", "#": "warning"},
    "dotnet": {"trce": "trace", "dbug": "debug", "fail": "error", "crit": "critical"},
    "initials": {
        **{name[0]: name for name in ("TRACE", "VERBOSE", "DEBUG", "INFO", "WARNING", "ERROR")},
        "F": "FATAL",
        "A": "ASSERT",
        **{f"D{depth}": "DEBUG" for depth in range(1, 6)},
    },
}

IN_MESSAGE = "in_message"

_KEYED = rf'(?:\A|[ {{,])"?(?:level|lvl|severity)(?:=|": ?)"?({LEVEL})\b'
_NUMBERED = r'\A\{"level":([1-6]0),'  # as pino starts a line
_AFTER_NUMBERS = (
    r"\A(?:[^ \t]*[0-9][^ \t]*[ \t]+(?:[-|] )?){0,3}"
    rf"(?:\[ *({LEVEL}) *\]|({CAPITAL_LEVEL})(?:[ :\t]|\z))"
)
# After a time, a few words such as a zone, a thread or a logger may come before the level.
_AFTER_TIME = (
    r"\A\[?[0-9][-0-9A-Za-z/.]*[ T][0-9]{2}:[0-9]{2}:[^ \t]*[ \t]+"
    r"(?:(?:[^ \t]*[^ \ta-z][^ \t]*|\[[^\]]*\]|[a-z]+ -)[ \t]+){0,4}?"
    rf"(?:\[ *({LEVEL}) *\]|({CAPITAL_LEVEL})(?:[ :\t]|\z)|({LEVEL})[:\t])"
)
_GLOG_INITIAL = r"\A([IWEF])[0-9]{4} [0-9]{2}:"


def are_levels(values: pl.Series) -> bool:
    """Whether nearly all of these are words for a level. Programs add a few of their own."""
    given = values.drop_nulls()
    known = given.str.contains(rf"\A(?i:{CAPITAL_LEVEL})[0-9]?\z").sum()
    return bool(len(given)) and known >= 0.8 * len(given)


def decoded(text: pl.Expr, codes: str) -> pl.Expr:
    return level_in(text) if codes == IN_MESSAGE else text.replace(CODES[codes])


def level_in(message: pl.Expr) -> pl.Expr:
    """The level of a program's own line, which a container's log holds as its message."""
    return pl.coalesce(
        decoded(message.str.extract(_GLOG_INITIAL), "initials"),
        _any_group(message, _AFTER_NUMBERS, 2),
        decoded(message.str.extract(_NUMBERED), "pino"),
        message.str.extract(_KEYED),
        _any_group(message, _AFTER_TIME, 3),
    )


def _any_group(text: pl.Expr, pattern: str, count: int) -> pl.Expr:
    found = pl.coalesce(pl.field(str(number + 1)) for number in range(count))
    return text.str.extract_groups(pattern).struct.with_fields(found=found).struct.field("found")
