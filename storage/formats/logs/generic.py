"""Any text whose records have a time at or near their start: its times, levels and messages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.errors import SemanticError
from warre.storage.formats.cells.lenient_values import DATE_ORDER
from warre.storage.formats.logs import spellings
from warre.storage.formats.logs.layout import (
    ANYTHING,
    Field,
    Layout,
    group,
    message_field,
    starts_with,
)
from warre.storage.formats.logs.levels import CAPITAL_LEVEL, LEVEL
from warre.storage.formats.logs.spellings import Year, parse_spelled, spelled_field, time_pattern
from warre.storage.formats.logs.times import by_runs
from warre.storage.formats.schema.zones import Zones

GENERIC = "generic"

_MOST_WORDS = 8
_WEEKDAYS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun"
_STORED = re.compile(
    rf"{GENERIC} time=([\w|]+) prefix=([0-9]) level=(none|some|first|after_([0-9]))"
)
_WORD = r"(?:[^ \t|,;\[\n]*\[[^\]\n]*\][ \t|,;:]*|<[^ >\n]*>|[^ :\n]+::|[^ \t|,;\n]+[ \t|,;]+)"
_OPENING = r'(?:(?:ts?|time|date|timestamp)=)?[\[(<"]?'
_AFTER_TIME = r'\b[\])>"]?[ \t|,;:]*(?:-+[ \t]+)?\n?'
_BEFORE_LEVEL = r'(?:(?:level|lvl|severity)=)?[\[(<"*]? *'
_LEVEL_MARK = r'(?: *[\])>"*]:?|:| *\|)'
_AFTER_LEVEL = r"[ \t]*(?:[-|:,;]+[ \t]+|[|,;])?"
_SURELY_LEVELS = rf"\A(?:{CAPITAL_LEVEL}|(?i:info|information|debug|notice|warn|trace))\z"
_UNMISTAKABLE = {*spellings.UNAMBIGUOUS, "name_day"} - {spellings.EPOCH}
_SENTENCE = r"\A *(?:(?:[A-Za-z]+ ){2,}[a-z]+|(?:[A-Za-z]+ ){3,}[A-Za-z]+)\z"
_OTHER_TIMES = ("iso", "year_first", "day_name_year", "name_day_year", "ctime")
# The usual forms of those. With all their forms, a pattern would be too large for the kernels.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_YEAR, _DAY, _CLOCK = "20[0-9]{2}", "[0-3]?[0-9]", "[012]?[0-9]:[0-5][0-9]:[0-5][0-9]"
_OTHER_START = (
    f"(?:{_YEAR}[-/.][01]?[0-9][-/.]{_DAY}|{_DAY}[-/ ]{_MONTH}[-/ ]{_YEAR}"
    f"|{_MONTH} +{_DAY},? {_YEAR})[ T:]{_CLOCK}"
    f"|{_MONTH} +{_DAY} {_CLOCK}(?:\\.[0-9]+)?(?: [A-Z]{{3,4}})? {_YEAR}"
)
_YEARLESS_START = f"|(?:{_MONTH} +{_DAY}|{_DAY} {_MONTH}) {_CLOCK}"
_TIMES = ("ts", "time_text")
_ORDERS = {"mdy": "month_first", "dmy": "day_first", "ymd": "short_year_first"}


@dataclass(frozen=True)
class Shape:
    """Where the time and level are in the lines of a log with no known format.

    At most `prefix` words precede the time, and `context` words lie between it and the level.
    `level` is `none`, `some` if only a few records have one, `first` if it precedes the time, or
    `after` if it follows.
    """

    spellings: tuple[str, ...]
    prefix: int = 0
    level: str = "none"
    context: int = 0

    def __str__(self) -> str:
        level = f"after_{self.context}" if self.level == "after" else self.level
        return f"{GENERIC} time={'|'.join(self.spellings)} prefix={self.prefix} level={level}"

    @classmethod
    def of(cls, format: str) -> Shape:
        found = _STORED.fullmatch(format)
        if not (found and set(found[1].split("|")) <= spellings.SPELLINGS.keys()):
            raise SemanticError(f"there is no log format {format!r}; leave it out of CREATE TABLE")
        level = found[3].partition("_")[0]
        return cls(tuple(found[1].split("|")), int(found[2]), level, int(found[4] or 0))


def generic_layout(shape: Shape, year: Year) -> Layout:
    time = _OPENING + group("time", time_pattern(shape.spellings)) + _AFTER_TIME
    start, message = _words("prefix", shape.prefix) + time, group("message", ANYTHING)
    heads = {
        "none": [],
        # Without brackets, a colon or capitals, a word such as "error" only begins a sentence.
        "some": [start + _level(LEVEL, is_marked=True), start + _level(CAPITAL_LEVEL)],
        "first": [_level(LEVEL) + _words("prefix", max(shape.prefix - 1, 0)) + time],
        "after": [start + _words("context", shape.context) + _level(LEVEL)],
    }[shape.level]
    fields = [spelled_field("time", shape.spellings, year)]
    if heads:
        fields.append(Field("level", "level"))
    fields.append(message_field("message"))
    if shape.prefix > (shape.level == "first"):
        fields.append(Field("prefix", "prefix", read=_trimmed))
    if shape.context:
        fields.append(Field("context", "context", read=_trimmed))
    record_start = "|".join([*heads, start]) if shape.level == "first" else start
    return Layout(
        tuple(head + message for head in (*heads, start)),
        tuple(fields),
        record_start,
        record_start,
        needs_year=any(name in spellings.YEARLESS for name in shape.spellings),
    )


def with_other_lines(layout: Layout) -> Layout:
    """Add a fallback: a record with the layout's time, but not its other fields, is all message."""
    groups = {field.name: field.group for field in layout.fields}
    if not (layout.record_start and "message" in groups and layout.fields[0].name in _TIMES):
        return layout
    return replace(layout, patterns=(*layout.patterns, layout.record_start + _rest(groups)))


def with_other_times(layout: Layout, year: Year) -> Layout:
    """Extend a layout so that a time in any known format starts a record.

    Programs with different time formats may write to one log.
    """
    groups = {field.name: field.group for field in layout.fields}
    ts, *others = layout.fields
    if not (layout.record_start and "message" in groups and (read_own := ts.read_time)):
        return layout
    names = [*_OTHER_TIMES, *["name_day", "day_name"] * layout.needs_year]

    def read_other(text: pl.Expr, zones: Zones) -> pl.Expr:
        return parse_spelled(text, zones, names, year)

    ts = replace(ts, read_time=lambda text, zones: by_runs(text, zones, read_own, read_other))
    other = r"\[?" + group(ts.group, time_pattern(names)) + _rest(groups)
    start = _OTHER_START + _YEARLESS_START * layout.needs_year
    return replace(
        layout,
        patterns=(*layout.patterns, other),
        fields=(ts, *others),
        record_start=rf"{layout.record_start}|\[?(?:(?:{_WEEKDAYS}),? )?(?:{start})",
    )


def _rest(groups: Mapping[str, str]) -> str:
    """The pattern for the message after a time, whose first words may give the level."""
    level = group(groups.get("level", "level"), CAPITAL_LEVEL)
    leveled = rf"(?:{_WORD}{{0,2}}?{_OPENING}{level}\b)?"
    return _AFTER_TIME + group(groups["message"], leveled + ANYTHING)


def find_shape(lines: pl.Series, properties: Mapping[str, str]) -> Shape | None:
    """The shape with the shortest prefix that most records have, or None if they have no time."""
    unindented = lines.filter(~lines.str.contains(r"\A[ \t]"))
    dated = [name for name in spellings.SPELLINGS if name not in spellings.UNDATED]
    dated.remove("iso_zoned")
    for names in (dated, [spellings.CLOCK_ALONE]):
        shapes = list(_timed_shapes(lines, names, len(unindented)))
        if shapes:
            most = max(count for _, count in shapes)
            shape = next(shape for shape, count in shapes if count >= 0.7 * most)
            return _with_level(_with_date_order(shape, lines, properties), lines)
    return None


def _timed_shapes(
    lines: pl.Series, names: Sequence[str], unindented: int
) -> Iterator[tuple[Shape, int]]:
    """Candidate line shapes, best first, each with how many records it matches."""
    if leading := _leading_spellings(lines, names):
        is_start = starts_with(lines, _OPENING + rf"(?:{time_pattern(leading)})\b")
        # Stack traces may outnumber the records, but a single match may be a coincidence.
        if is_start[0] or is_start.sum() >= max(len(lines) // 50, 2):
            yield Shape(leading), int(is_start.sum())
            if 2 * is_start.sum() >= unindented:
                return
    present = [n for n in names if lines.str.contains(time_pattern([n])).any()]
    for name in present:
        time = rf"{_OPENING}(?:{time_pattern([name])})\b"
        is_start = starts_with(lines, _words("prefix", _MOST_WORDS) + time)
        count = int(is_start.sum())
        share = 0.95 if name == spellings.EPOCH else 0.1 if is_start[0] and count > 1 else 0.5
        if count and count >= share * unindented:
            prefix = _fewest_words(lines, "", time, count)
            if name != spellings.EPOCH or count > 2:
                yield Shape((name,), prefix), count


def _leading_spellings(lines: pl.Series, names: Sequence[str]) -> tuple[str, ...]:
    """The time spellings that lines start with, by most lines matched and then by most text."""
    lengths = lines.to_frame().select(
        pl.first()
        .str.extract(rf"\A{_OPENING}({time_pattern([name])})\b")
        .str.len_bytes()
        .alias(name)
        for name in names
    )
    found: list[str] = []
    while max(totals := [(own.count(), own.sum()) for own in lengths])[0]:
        name = names[totals.index(max(totals))]
        if not found or name in _UNMISTAKABLE:
            found.append(name)
        lengths = lengths.filter(pl.col(name).is_null())
    return tuple(found)


def _with_date_order(shape: Shape, lines: pl.Series, properties: Mapping[str, str]) -> Shape:
    """A date such as 01/02/2025 stays text, unless the lines or the user settle its order."""
    first, *others = shape.spellings
    if first not in spellings.NUMERIC:
        return shape
    unsettled = replace(shape, spellings=(spellings.UNSETTLED, *others))
    texts = generic_layout(unsettled, Year()).match(lines, ["time"])["time"].drop_nulls()
    readings = texts.to_frame().select(
        parse_spelled(pl.first(), Zones(), [name], Year()).alias(name) for name in spellings.NUMERIC
    )
    fitting = [own for own in readings if own.count() == max(readings.count().row(0))]
    if stated := _ORDERS.get(properties.get(DATE_ORDER, "").lower()):
        fitting = [readings[stated]]
    elif texts.str.contains(r"(?i)[ap]m\b").any():
        fitting = [own for own in fitting if own.name != "short_year_first"]
    # With the wrong order, consecutive days are a month or a year apart.
    days = [own.drop_nulls().dt.epoch("d").to_list() or [0] for own in fitting]
    spans = [max(own) - min(own) for own in days]
    fitting = [own for own, span in zip(fitting, spans, strict=True) if span < min(spans) + 25]
    if all(own.equals(fitting[0]) for own in fitting):
        return replace(shape, spellings=(fitting[0].name, *others))
    return unsettled


def _with_level(shape: Shape, lines: pl.Series) -> Shape:
    start = generic_layout(shape, Year()).signature
    records = lines.filter(starts_with(lines, start))

    def levels(shape: Shape) -> pl.Series:
        return generic_layout(shape, Year()).match(records, ["level"])["level"].drop_nulls()

    def are_usual(found: pl.Series) -> bool:
        return len(found) >= 0.6 * len(records) and found.str.contains(_SURELY_LEVELS).any()

    if shape.prefix and 2 * len(levels(first := replace(shape, level="first"))) > len(records):
        return first
    if are_usual(found := levels(replace(shape, level="after", context=_MOST_WORDS))):
        context = _fewest_words(records, start, _level(LEVEL), len(found))
        after = replace(shape, level="after", context=context)
        if not _is_in_sentences(generic_layout(after, Year()).match(records, ["context", "level"])):
            return after
    return some if len(levels(some := replace(shape, level="some"))) else shape


def _is_in_sentences(found: pl.DataFrame) -> bool:
    """Whether plain words lead up to the levels, as in `ada got info about bob`."""
    text = found.select(pl.col("context") + pl.col("level")).to_series()
    return 2 * text.str.contains(_SENTENCE).sum() > len(found)


def _fewest_words(lines: pl.Series, before: str, after: str, count: int) -> int:
    """How many words must be allowed between two patterns, to match nearly `count` lines."""
    for words in range(_MOST_WORDS):
        if starts_with(lines, before + _words("between", words) + after).sum() >= 0.99 * count:
            return words
    return _MOST_WORDS


def _words(name: str, most: int) -> str:
    return group(name, f" *{_WORD}{{0,{most}}}?") if most else ""


def _level(words: str, *, is_marked: bool = False) -> str:
    end = _LEVEL_MARK if is_marked else rf"(?:{_LEVEL_MARK}|[ \t,;\n]|\z)"
    return _BEFORE_LEVEL + group("level", words) + end + _AFTER_LEVEL


def _trimmed(words: pl.Expr) -> pl.Expr:
    return words.str.strip_chars(" \t|,;:-").replace("", None)
