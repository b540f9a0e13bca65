"""Joining, cutting, padding and changing text."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from operator import add

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_batches, over_values
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    INT,
    STRING,
    ArrayType,
    CharType,
    DataType,
    VarcharType,
    is_text,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import at_least, checks_integer, checks_text, not_empty
from warre.udfs.kernels.lists import joined_lists
from warre.udfs.kernels.specializing import costly, costly_in_polars, in_python, specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import (
    ARRAY,
    REAL,
    STRICT_TEXT,
    TEXT,
    WHOLE,
    Parameter,
    cast_to,
    parameters,
    unified,
)

_LONGEST = 100_000_000
_EMPTY = pl.lit("")
_TEXTS = ArrayType(STRING)
_ROWS_WORTH_ARROW = 4096
_COUNT = at_least(0, "a count is 0 or more")
_PAD = not_empty("the padding needs a character, such as ' '")
_TEXT_OR_BYTES = Parameter("string", lambda given: given if given is BINARY else TEXT.choose(given))


@scalar("concat", "concat(value, ...)", Example("concat('hive', '-', 3)", "hive-3"))
def concat(call: Invocation) -> Scalar:
    """The values joined as text, or NULL if any is NULL. Binary values join as binary.

    Arrays join as one array.
    """
    if any(isinstance(given, ArrayType) for given in call.types):
        met = unified(call, parameters(call, ARRAY, rest=ARRAY))
        return Scalar((met,) * len(call.types), met, joined_lists)
    parameters(call, TEXT, rest=TEXT)
    if set(call.types) == {BINARY}:
        return Scalar(call.types, BINARY, lambda *parts: reduce(add, parts), plain=True)
    # Polars spells a boolean in lower case, as Hive does here and its CAST does not.
    types = tuple(BOOLEAN if given is BOOLEAN else STRING for given in call.types)
    return Scalar(types, _joined_type(call.types), pl.concat_str, plain=True)


def _joined_type(types: tuple[DataType, ...]) -> DataType:
    bounded = [given for given in types if isinstance(given, CharType | VarcharType)]
    if len(bounded) < len(types):
        return STRING
    total = sum(given.length for given in bounded)
    with suppress(SemanticError):  # too long for the type
        all_char = all(isinstance(given, CharType) for given in bounded)
        return CharType(total) if all_char else VarcharType(total)
    return STRING


@scalar(
    "concat_ws",
    "concat_ws(separator, string | array<string>, ...)",
    Example("concat_ws('.', 'www', NULL, array('apache', 'org'))", "www.apache.org"),
)
def concat_ws(call: Invocation) -> Scalar:
    """The strings and the arrays' items, with a separator between. NULL arguments are skipped."""

    def choose(given: DataType) -> DataType | None:
        if isinstance(given, ArrayType):
            return _TEXTS if STRICT_TEXT.choose(given.element) else None
        return STRICT_TEXT.choose(given)

    part = Parameter("string or array<string>", choose)
    types = parameters(call, STRICT_TEXT, part, rest=part)

    def items(value: pl.Expr, separator: pl.Expr) -> pl.Expr:
        return value.list.eval(pl.element().fill_null("null")).list.join(separator)

    def lower(separator: str, *values: pl.Expr) -> pl.Expr:
        texts = [
            value if data_type is STRING else items(value, pl.lit(separator))
            for value, data_type in zip(values, types[1:], strict=True)
        ]
        return pl.concat_str(texts, separator=separator, ignore_nulls=True)

    return specialized(call, types, STRING, lower, on=[0])


@scalar(
    "substr substring", "substr(string, start[, length])", Example("substr('Facebook', 5, 1)", "b")
)
@checks_integer(2, at_least(0, "it takes a length, not an end; count one from length(string)"))
def substr(call: Invocation) -> Scalar:
    """Part of a string or binary value. `start` counts from 1, or from the end if negative."""
    types = parameters(call, _TEXT_OR_BYTES, WHOLE, optional=[WHOLE])
    is_binary = types[0] is BINARY
    match [argument.constant and argument.constant(INT) for argument in call.arguments[1:]]:
        case [int(first)] if first >= 0 and not is_binary:
            return _substr_from(types, first, None)
        case [int(first), int(count)] if first >= 0 and not is_binary:
            return _substr_from(types, first, max(count, 0))

    def lower(value: pl.Expr, start: pl.Expr, length: pl.Expr | None = None) -> pl.Expr:
        size = (value.bin.size() if is_binary else value.str.len_chars()).cast(pl.Int64)
        offset = pl.when(start < 0).then(size + start).otherwise((start - 1).clip(0))
        offset = pl.when(offset < 0).then(size).otherwise(offset)
        count = size if length is None else length.clip(0)
        part = (value.bin if is_binary else value.str).slice(offset, count)
        return pl.when(start.is_not_null() & count.is_not_null()).then(part)

    return Scalar(types, types[0], lower)


def _substr_from(types: tuple[DataType, ...], start: int, length: int | None) -> Scalar:
    return Scalar(
        types, STRING, lambda text, *_: text.str.slice(max(start - 1, 0), length), plain=True
    )


@scalar(
    "substring_index",
    "substring_index(string, delimiter, count)",
    Example("substring_index('www.apache.org', '.', 2)", "www.apache"),
)
@checks_text(1, not_empty("the delimiter needs a character"))
@checks_integer(2, lambda count: None if count else "delimiters count from 1, or back from -1")
@costly
def substring_index(call: Invocation) -> Scalar:
    """What comes before the `count`th delimiter, or after it from the end if negative.

    From the end, Hive leaves in all of the delimiter but its first character; Warre does not.
    """

    def lower(text: pl.Expr, delimiter: str, count: int) -> pl.Expr:
        if not delimiter or count == 0:
            return text.str.head(0)
        pieces = text.str.split(delimiter).list
        return (pieces.head(count) if count > 0 else pieces.tail(-count)).list.join(delimiter)

    types = parameters(call, STRICT_TEXT, STRICT_TEXT, WHOLE)
    return specialized(call, types, STRING, lower, on=[1, 2])


@scalar("length char_length character_length", "length(string)", Example("length('Warré')", "5"))
def length(call: Invocation) -> Scalar:
    """The number of characters in a string, or of bytes in a binary value."""
    types = parameters(call, _TEXT_OR_BYTES)
    if types[0] is BINARY and call.name == "length":
        return octet_length(call)
    return Scalar((STRING,), INT, lambda text: text.str.len_chars().cast(pl.Int32), plain=True)


@scalar("octet_length", "octet_length(string)", Example("octet_length('Warré')", "6"))
def octet_length(call: Invocation) -> Scalar:
    """The number of bytes in a binary value, or in a string as UTF-8."""
    types = parameters(call, _TEXT_OR_BYTES)
    return Scalar(
        types, INT, lambda value: value.cast(pl.Binary).bin.size().cast(pl.Int32), plain=True
    )


def _changed(call: Invocation, change: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    return Scalar(parameters(call, TEXT), STRING, change, plain=True)


def _recased(call: Invocation, change: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    types = parameters(call, TEXT)
    return Scalar(types, call.types[0] if is_text(call.types[0]) else STRING, change, plain=True)


@scalar("lower lcase", "lower(string)", Example("lower('HiveQL')", "hiveql"))
def lower_case(call: Invocation) -> Scalar:
    """The string in lower case."""
    return _recased(call, lambda text: text.str.to_lowercase())


@scalar("upper ucase", "upper(string)", Example("upper('HiveQL')", "HIVEQL"))
def upper_case(call: Invocation) -> Scalar:
    """The string in upper case."""
    return _recased(call, lambda text: text.str.to_uppercase())


@scalar("initcap", "initcap(string)", Example("initcap('tHe soap-bOX')", "The Soap-box"))
@costly
def initcap(call: Invocation) -> Scalar:
    """Each word with a capital first and the rest in lower case. White space parts words."""
    word = pl.element().str
    capitalized = word.head(1).str.to_uppercase() + word.slice(1).str.to_lowercase()
    return _changed(
        call, lambda text: text.str.extract_all(r"\s+|\S+").list.eval(capitalized).list.join("")
    )


@scalar("reverse", "reverse(string | array)", Example("reverse('hive')", "evih"))
@costly
def reverse(call: Invocation) -> Scalar:
    """The characters or items in reverse order."""
    if len(call.types) == 1 and isinstance(call.types[0], ArrayType):
        return Scalar(call.types, call.types[0], lambda items: items.list.reverse(), plain=True)
    return _changed(call, lambda text: over_batches(_reversed, [text], pl.String()))


def _reversed(texts: pl.Series) -> pl.Series:
    if len(texts) < _ROWS_WORTH_ARROW:
        return texts.str.split("").list.reverse().list.join("")
    import pyarrow.compute as pc

    return pl.Series(pc.utf8_reverse(texts.to_arrow(compat_level=pl.CompatLevel.oldest())))


@scalar("lpad", "lpad(string, length[, pad])", Example("lpad('7', 3, '0')", "007"))
@checks_integer(1, _COUNT)
@checks_text(2, _PAD)
def lpad(call: Invocation) -> Scalar:
    """The string cut to `length`, or filled to it on the left, by default with spaces."""
    return _padded(call, lambda text, filling: filling + text)


@scalar("rpad", "rpad(string, length[, pad])", Example("rpad('hi', 5, '!?')", "hi!?!"))
@checks_integer(1, _COUNT)
@checks_text(2, _PAD)
def rpad(call: Invocation) -> Scalar:
    """The string cut to `length`, or filled to it on the right, by default with spaces."""
    return _padded(call, lambda text, filling: text + filling)


def _padded(call: Invocation, join: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Scalar:
    def lower(text: pl.Expr, length: int, pad: str = " ") -> pl.Expr:
        if not pad or length < 0:
            return pl.lit(None, pl.String)
        missing = (length - text.str.len_chars().cast(pl.Int64)).clip(0)
        filling = pl.lit(_repeated(call.name, pad, length // len(pad) + 1)).str.head(missing)
        return join(text.str.head(length), filling)

    return specialized(
        call, parameters(call, TEXT, WHOLE, optional=[TEXT]), STRING, lower, on=[1, 2]
    )


@scalar("repeat", "repeat(string, times)", Example("repeat('ab', 3)", "ababab"))
@checks_integer(1, _COUNT)
def repeat(call: Invocation) -> Scalar:
    """The string so many times over, up to 100 million characters."""
    types = parameters(call, TEXT, WHOLE)
    return in_python(types, STRING, partial(_repeated, call.name), may_fail=True)


@scalar("space", "space(count)", Example("concat('a', space(2), 'b')", "a  b"))
@checks_integer(0, _COUNT)
def space(call: Invocation) -> Scalar:
    """A string of so many spaces, up to 100 million."""
    types = parameters(call, WHOLE)
    return in_python(types, STRING, partial(_repeated, call.name, " "), may_fail=True)


def _repeated(function: str, text: str, times: int) -> str:
    if len(text) * times > _LONGEST:
        raise DataError(f"{function} would make a string of more than {_LONGEST:,} characters")
    return text * times


@scalar("replace", "replace(string, old[, new])", Example("replace('a.b.c', '.', '::')", "a::b::c"))
def replace(call: Invocation) -> Scalar:
    """The string with every occurrence of `old` replaced, or else removed."""
    types = parameters(call, TEXT, TEXT, optional=[TEXT])
    if not all(argument.constant for argument in call.arguments[1:]):
        return in_python(types, STRING, lambda text, old, new="": text.replace(old, new))

    def lower(text: pl.Expr, old: str, new: str = "") -> pl.Expr:
        return text.str.replace_all(old, new, literal=True)

    return specialized(call, types, STRING, lower, on=[1, 2])


@scalar(
    "translate", "translate(string, from, to)", Example("translate('abcd', 'abc', '12')", "12d")
)
@costly_in_polars
def translate(call: Invocation) -> Scalar:
    """Each character of `from` replaced by the one at its place in `to`, or else removed."""

    def lower(text: pl.Expr, old: str, new: str) -> pl.Expr:
        changes = {old[at]: new[at : at + 1] for at in reversed(range(len(old)))}
        return text.str.replace_many(changes) if changes else text

    types = parameters(call, STRICT_TEXT, STRICT_TEXT, STRICT_TEXT)
    return specialized(call, types, STRING, lower, on=[1, 2])


@scalar("ascii", "ascii(string)", Example("ascii('A')", "65"))
def ascii_code(call: Invocation) -> Scalar:
    """The Unicode number of the string's first character, or 0 if it is empty."""

    def code_point(text: pl.Expr) -> pl.Expr:
        return over_values(ord, [(text + "\0").str.head(1)], pl.Int32())

    def first_byte(text: pl.Expr) -> pl.Expr:
        first = (text + "\0").cast(pl.Binary).bin.get(0)
        return first.cast(pl.Int8, wrap_numerical=True).cast(pl.Int32)

    lower = code_point if call.dialect.standard_results else first_byte
    return Scalar(parameters(call, TEXT), INT, lower, plain=True)


@scalar("chr char", "chr(number)", Example("chr(65)", "A"))
def character(call: Invocation) -> Scalar:
    """The character with that Unicode number, NULL if there is none, or '' if it is negative."""

    def modulo_256(code: pl.Expr) -> pl.Expr:
        characters = pl.Series([chr(each) for each in range(256)])
        found = (code % 256).replace_strict(pl.Series(range(256)), characters, default=None)
        return pl.when(code < 0).then(_EMPTY).otherwise(found)

    number = cast_to(BIGINT, "number", lambda given: REAL.choose(given) is not None)
    if call.dialect.standard_results:
        return in_python(parameters(call, number), STRING, _character)
    return Scalar(parameters(call, number), STRING, modulo_256)


def _character(code: int) -> str | None:
    if code < 0:
        return ""
    is_surrogate = 0xD800 <= code <= 0xDFFF
    return None if is_surrogate or code > sys.maxunicode else chr(code)
