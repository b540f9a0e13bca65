"""Reads columns of text as a lenient java.text.SimpleDateFormat does.

Blanks may come before any field. Text that is exactly as the pattern would print it takes a fast
path.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import zip_longest

import polars as pl

from warre.core.errors import Unsupported
from warre.core.frames.batch_kernels import over_distinct
from warre.core.java.date_patterns import (
    FIRST_GREGORIAN_DAY,
    MONTHS,
    WEEKDAYS,
    DateField,
    days_since_sunday,
    pattern_parts,
)
from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.time_zones import HOURS_AHEAD, Zone, to_utc

Parts = Sequence[DateField | str]
Shift = Callable[[pl.Expr], pl.Expr]

_MOST_MILLISECONDS = 8 * 10**15  # about the 250,000 years that Polars' calendar spans
_RANGES = {
    "M": (1, 12),
    "d": (1, 31),
    "D": (1, 366),
    "H": (0, 24),
    "h": (0, 23),  # `hh` is often typed for `HH`
    "m": (0, 59),
    "s": (0, 60),
}
_HOUR, _MINUTE = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
# The fields of the fast path, each with its regex, its width and its strptime format.
_STRICT = {
    DateField("y", 4): ("(?:1[6-9]|[2-9][0-9])[0-9]{2}", 4, "%Y"),
    DateField("M", 2): ("[0-9]{2}", 2, "%m"),
    DateField("M", 3): (f"(?:{'|'.join(month[:3] for month in MONTHS)})", 3, "%b"),
    DateField("d", 2): ("[0-9]{2}", 2, "%d"),
    DateField("H", 2): (_HOUR, 2, "%H"),
    DateField("m", 2): (_MINUTE, 2, "%M"),
    DateField("s", 2): (_MINUTE, 2, "%S"),
}


def parse_seconds(
    text: pl.Expr, pattern: str, zone: Zone, today: date, *, whole: bool = False
) -> pl.Expr:
    """Parse text to seconds since 1970, or NULL.

    `zone` applies to text that names none, and `today` decides the century of 2-digit years. Java
    ignores text after the pattern and rolls a 13th month over. With `whole`, both are NULL.
    """
    micros = over_distinct(_reader(pattern, zone, today, whole), [text], pl.Int64())
    return micros // MICROS_PER_SECOND if whole else micros.truncdiv(MICROS_PER_SECOND)


def parse_micros(text: pl.Expr, pattern: str, zone: Zone, today: date) -> pl.Expr:
    """Microseconds since 1970, of text that fits whole. `S` is a fraction of the second."""
    return over_distinct(_reader(pattern, zone, today, True), [text], pl.Int64())


def _reader(pattern: str, zone: Zone, today: date, whole: bool) -> Callable[[pl.Series], pl.Series]:
    parts = pattern_parts(pattern)
    if any(isinstance(part, DateField) and part.letter in "WF" for part in parts):
        raise Unsupported("reading dates by their week of the month (the fields W and F)")
    in_utc = partial(to_utc, zone=zone, repeated="earliest" if whole else "latest")
    strict = _strict_reader(parts, in_utc)
    in_full = partial(_read_in_full, parts=parts, in_utc=in_utc, today=today, whole=whole)

    def kernel(texts: pl.Series) -> pl.Series:
        if strict is None:
            return in_full(texts)
        micros = strict(texts)
        if micros.null_count() == texts.null_count():
            return micros
        left = (micros.is_null() & texts.is_not_null()).arg_true()
        return micros.scatter(left, in_full(texts.gather(left)))

    return kernel


def _strict_reader(parts: Parts, in_utc: Shift) -> Callable[[pl.Series], pl.Series] | None:
    """Reads the texts whose fields are all in place and in range, and gives NULL for others."""
    has_offset = bool(parts) and parts[-1] == DateField("Z", 1)
    parts = parts[:-1] if has_offset else parts
    fields = [part for part in parts if isinstance(part, DateField)]
    if sorted(field.letter for field in fields) not in map(sorted, ("yMd", "yMdHm", "yMdHms")):
        return None
    if not all(field in _STRICT for field in fields):
        return None
    shapes, widths, forms = zip(
        *(
            _STRICT[part]
            if isinstance(part, DateField)
            else (pl.escape_regex(part), len(part), part.replace("%", "%%"))
            for part in parts
        ),
        strict=True,
    )
    shape = "".join(shapes) + (f"[+-]{_HOUR}{_MINUTE}" if has_offset else "")
    text, local, offset = pl.col("text"), pl.col("local"), pl.col("offset")
    shaped = pl.when(text.str.contains(rf"\A{shape}\z")).then(text)
    head = text.str.head(sum(widths)) if has_offset else text
    read = {
        "local": head.str.strptime(pl.Datetime("us"), "".join(forms), strict=False, cache=False)
    }
    if has_offset:
        read["offset"] = text.str.tail(5).cast(pl.Int32)
        micros = local.dt.epoch("us") - _in_micros(offset - offset.truncdiv(100) * 40)
    else:
        micros = in_utc(local).dt.epoch("us")
    return lambda texts: (
        texts.to_frame("text").select(text=shaped).select(**read).select(micros).to_series()
    )


def _in_micros(minutes: pl.Expr) -> pl.Expr:
    return minutes.cast(pl.Int64) * (60 * MICROS_PER_SECOND)


def _read_in_full(
    texts: pl.Series, parts: Parts, in_utc: Shift, today: date, whole: bool
) -> pl.Series:
    shape = r"\A(?P<matched>)"
    values: dict[str, pl.Expr] = {}
    digits = pl.lit("")
    for number, (part, following) in enumerate(zip_longest(parts, parts[1:])):
        if isinstance(part, str):
            shape += pl.escape_regex(part)
        else:
            shape += rf"[ \t]*(?P<field{number}>{_shape(part, following)})"
            letter = {"L": "M", "k": "H", "K": "h", "u": "E", "Z": "z", "X": "z"}
            name = letter.get(part.letter, part.letter)
            if whole and name == "S":  # a fraction, where Java would count 123456 milliseconds
                digits = pl.col(f"field{number}")
                continue
            values.pop(name, None)  # the order of the fields settles conflicts
            values[name] = _value(part, pl.col(f"field{number}"), today).cast(pl.Int64)
    if whole and parts[-1:] in ((DateField("s", 1),), (DateField("s", 2),)):
        shape, digits = rf"{shape}(?:[.,](?P<fraction>[0-9]+))?", pl.col("fraction")
    shape += r"\s*\z" if whole else ""
    fraction = digits.str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    given = {name: pl.col(name) for name in values}
    local = pl.col("local")
    in_range = pl.col("matched").is_not_null() & (local.abs() < _MOST_MILLISECONDS)
    is_read = in_range & _is_on_calendar(given) if whole else in_range
    moment = (pl.when(is_read).then(local) * 1000).cast(pl.Datetime("us"))
    utc = in_utc(moment) if "z" not in given else moment
    return (
        texts.str.extract_groups(shape)
        .struct.unnest()
        .with_columns(**values)
        .with_columns(local=_day_number(given) * 86_400_000 + _time_of_day(given))
        .select(utc.dt.epoch("us") - _in_micros(given.get("z", pl.lit(0))) + fraction.clip(0))
        .to_series()
    )


def _is_on_calendar(given: Mapping[str, pl.Expr]) -> pl.Expr:
    tests = [given[name].is_between(*ends) for name, ends in _RANGES.items() if name in given]
    if "d" in given and "M" in given:
        year = given.get("y", pl.lit(1970, pl.Int64))
        next_month = _hybrid_day_number(year, given["M"] + 1, pl.lit(1))
        tests.append(_hybrid_day_number(year, given["M"], given["d"]) < next_month)
    return pl.all_horizontal(pl.lit(True), *tests)


def _shape(field: DateField, following: DateField | str | None) -> str:
    if field.is_number:
        if not isinstance(following, DateField):
            return "-?[0-9]+"
        # Where fields abut, each takes only as many characters as it has letters.
        least = field.width if following.is_number else 1
        negative = f"|-[0-9]{{{max(least - 1, 1)},{field.width - 1}}}" if field.width > 1 else ""
        return f"[0-9]{{{least},{field.width}}}{negative}"
    if field.letter == "X":
        return f"Z|[+-]{_HOUR}{('', _MINUTE, ':' + _MINUTE)[field.width - 1]}"
    if field.letter in "zZ":
        offsets = f"[+-]{_HOUR}{_MINUTE}|(?i:GMT)[+-](?:{_HOUR}|[0-9]):{_MINUTE}"
        return f"{offsets}|(?i:{'|'.join(HOURS_AHEAD)})"
    names = _names(field)
    return f"(?i:{'|'.join([*names, *(name[:3] for name in names)])})"


def _names(field: DateField) -> Sequence[str]:
    return {"E": WEEKDAYS, "a": ("AM", "PM"), "G": ("BC", "AD")}.get(field.letter, MONTHS)


def _value(field: DateField, text: pl.Expr, today: date) -> pl.Expr:
    """A field as a number: months from 1, weekdays from Sunday as 0, zones as minutes from UTC."""
    if field.letter in "zZX":
        return _minutes_ahead(text)
    if not field.is_number:
        first = 1 if field.letter in "ML" else 0
        numbers = {name[:3].upper(): at for at, name in enumerate(_names(field), first)}
        return text.str.head(3).str.to_uppercase().replace_strict(numbers, default=None)
    number = text.cast(pl.Int32, strict=False)
    match field.letter:
        case "y" | "Y" if field.width <= 2:
            earliest = today.year - 80
            nearby = (number - earliest) % 100 + earliest
            return pl.when(text.str.contains(r"\A[0-9]{2}\z")).then(nearby).otherwise(number)
        case "k":
            return number.replace(24, 0)
        case "h":
            return number.replace(12, 0)
        case "u":
            return number % 7
    return number


def _minutes_ahead(text: pl.Expr) -> pl.Expr:
    minutes = {name: int(hours * 60) for name, hours in {**HOURS_AHEAD, "Z": 0}.items()}
    named = text.str.to_uppercase().replace_strict(minutes, default=None)
    digits = text.str.replace_all("[^0-9+-]", "").str.replace(r"\A[+-][0-9]{2}\z", "${0}00")
    offset = digits.cast(pl.Int64, strict=False)
    return pl.coalesce(named, offset - offset.truncdiv(100) * 40)


def _day_number(given: Mapping[str, pl.Expr]) -> pl.Expr:
    one = pl.lit(1, pl.Int64)
    order = "".join(given)
    year = given.get("Y", given.get("y", one * 1970))
    if "G" in given:
        year = pl.when(given["G"] == 0).then(1 - year).otherwise(year)
    new_year = _hybrid_day_number(year, one, one)
    if "Y" in given or re.search("w[^dD]*$", order):
        first_sunday = new_year - days_since_sunday(new_year)
        return first_sunday + (given.get("w", one) - 1) * 7 + given.get("E", 0)
    if re.search("D[^d]*$", order):
        return new_year + given["D"] - 1
    day = _hybrid_day_number(year, given.get("M", one), given.get("d", one))
    if "E" in given and "d" not in given:
        return day + (given["E"] - days_since_sunday(day)) % 7
    return day


def _hybrid_day_number(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Days since 1970 in Java's calendar, which is Julian before 1582.

    Years are counted from March, so that a leap day comes last. A field that is out of range
    carries into the next.
    """
    months = year * 12 + month - 3
    years = months // 12
    julian = years * 365 + years // 4 + (months % 12 * 153 + 2) // 5 + day - 719_471
    gregorian = julian + 2 - years // 100 + years // 400
    return pl.when(gregorian >= FIRST_GREGORIAN_DAY).then(gregorian).otherwise(julian)


def _time_of_day(given: Mapping[str, pl.Expr]) -> pl.Expr:
    hours, minutes, seconds, milliseconds, half, within_half = (
        given.get(letter, pl.lit(0, pl.Int64)) for letter in "HmsSah"
    )
    if "H" not in given:
        hours = half * 12 + within_half
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + milliseconds
