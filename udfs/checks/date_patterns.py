"""Finds date patterns that Java accepts, but that are mistyped or meant for another language."""

from __future__ import annotations

import re

from warre.core.java.date_patterns import DateField, pattern_parts

_QUOTED = re.compile(r"'[^']*'")
_STRFTIME_FIELD = re.compile(r"%-?([A-Za-z])(?!\1)")
_FROM_STRFTIME = {
    "Y": "yyyy",
    "y": "yy",
    "m": "MM",
    "b": "MMM",
    "B": "MMMM",
    "d": "dd",
    "e": "d",
    "j": "DDD",
    "H": "HH",
    "I": "hh",
    "M": "mm",
    "i": "mm",
    "S": "ss",
    "f": "SSS",
    "p": "a",
    "z": "Z",
    "a": "EEE",
    "A": "EEEE",
    "Z": "z",
    "F": "yyyy-MM-dd",
    "T": "HH:mm:ss",
}
_EXAMPLE = "yyyy-MM-dd HH:mm:ss"
_HOURS = frozenset("HkKh")
_DATE = frozenset("yYdD")
_NO_FIELD = DateField("", 0)


def date_pattern(pattern: str) -> str | None:
    unquoted = _QUOTED.sub("", pattern)
    if _STRFTIME_FIELD.search(unquoted):
        return f"date patterns are Java's, with no %; write {_as_java(pattern)!r}"
    if re.search("HH(?:12|24)|MI|MON", unquoted, re.IGNORECASE):
        return f"date patterns are Java's, such as {_EXAMPLE!r}, with MMM for a month's name"
    fields = _fields(pattern)
    if not fields:
        return f"it has no field of a date; an example is {_EXAMPLE!r}"
    letters = {field.letter for field in fields}
    padded = [_NO_FIELD, *fields, _NO_FIELD]
    mistakes = (
        _field_mistake(field, before.letter, after.letter, letters)
        for before, field, after in zip(padded, fields, padded[2:], strict=False)
    )
    return "; ".join(dict.fromkeys(filter(None, mistakes))) or None


def printed_date_pattern(pattern: str) -> str | None:
    if fault := date_pattern(pattern):
        return fault
    fields = _fields(pattern)
    if any(field.letter == "S" and field.width > 3 for field in fields):
        return "S counts milliseconds, so write SSS; CAST to STRING prints microseconds"
    letters = {field.letter for field in fields}
    if letters >= {"y", "w"} and letters.isdisjoint("YMLdD"):
        return "the last days of December may be in week 1 of the next year, so write YYYY with w"
    return None


def _fields(pattern: str) -> list[DateField]:
    return [part for part in pattern_parts(pattern) if isinstance(part, DateField)]


def _as_java(pattern: str) -> str:
    """The Java form of a strftime pattern, or an example pattern if a field has no equivalent."""
    pieces = re.findall(r"%-?(.)|([A-Za-z]+)|(.)", pattern)
    if any(field and field not in _FROM_STRFTIME for field, _, _ in pieces):
        return _EXAMPLE
    return "".join(_FROM_STRFTIME.get(field) or mark or f"'{word}'" for field, word, mark in pieces)


def _field_mistake(field: DateField, before: str, after: str, letters: set[str]) -> str | None:
    """What is probably wrong with a field, or None.

    `before` and `after` are its neighbours' letters, and `letters` are all those in the pattern.
    """
    is_in_clock = before in _HOURS or after == "s"
    is_in_date = after in _DATE or (before in _DATE and "M" not in letters)
    match field.letter:
        case "Y" if "w" not in letters:
            return "Y is the year of the week, which is wrong around New Year, so write yyyy"
        case "u" if field.width > 1:
            return "u is the number of the weekday, so write yyyy for the year"
        case "D" if "d" not in letters and ("M" in letters or field.width == 2):
            return "D is the day of the year, so write dd for the day of the month"
        case "d" if field.width > 2:
            return "d is the day of the month, so write dd, or EEE for the weekday's name"
        case "m" if is_in_date and not is_in_clock:
            return "m is the minute, so write MM for the month"
        case "M" if field.width <= 2 and is_in_clock and after not in _DATE:
            return "M is the month, so write mm for the minute"
        case "h" | "K" if "a" not in letters:
            return f"{field.letter} counts only 12 hours, so write HH, or add a for AM and PM"
        case "s" if before == "s":
            return "s is the second, so write SSS for its fraction"
        case "S" if before == "m":
            return "S is the millisecond, so write ss for the second"
    return None
