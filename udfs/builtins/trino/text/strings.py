"""Joining, cutting, padding and changing text. Most of these take bytes too."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    INT,
    STRING,
    VOID,
    ArrayType,
    CharType,
    DataType,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.text import strings as hive
from warre.udfs.kernels.adapting import as_bigint, requiring, with_types
from warre.udfs.kernels.lists import in_batches, joined_lists
from warre.udfs.kernels.specializing import in_python, specialized
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import ANY, BYTES, LONG, STRICT_TEXT, parameters, unified

# Those of Java's Character.isWhitespace, which leaves out the spaces that do not break.
_WHITE_SPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009"
    "\u200a\u2028\u2029\u205f\u3000"
)
_SURROGATES = range(0xD800, 0xE000)
_FAR = 2**31  # past either end of any value
_LONGEST_PADDED = 100_000_000

share(__name__, "replace translate starts_with")


@scalar("concat", "concat(value, ...), a || b", Example("ARRAY[1] || 2", "[1,2]"))
def concat(call: Invocation) -> Scalar:
    """Strings, bytes or arrays joined, or NULL if any is NULL. An array also joins with an item."""
    if any(isinstance(given, ArrayType) for given in call.types):
        return _joined_arrays(call)
    if BINARY in call.types:
        types = parameters(call, BYTES, rest=BYTES)
        return Scalar(types, BINARY, lambda *parts: reduce(add, parts), plain=True)
    types = parameters(call, STRICT_TEXT, rest=STRICT_TEXT)
    return _seeing_padding(call, Scalar(types, STRING, pl.concat_str, plain=True))


def _seeing_padding(call: Invocation, bound: Scalar) -> Scalar:
    """The function, with each CHAR argument filled to its length, as it is in Trino."""
    if not any(isinstance(given, CharType) for given in call.types):
        return bound

    def lower(*values: pl.Expr) -> pl.Expr:
        pairs = zip(values, call.types, strict=True)
        return bound.lower(
            *(
                v.str.pad_end(given.length) if isinstance(given, CharType) else v
                for v, given in pairs
            )
        )

    return replace(bound, lower=lower)


def _joined_arrays(call: Invocation) -> Scalar:
    deepest = max(map(_depth, call.types))
    are_items = [
        given is not VOID and _depth(given) < deepest and given != ArrayType(VOID)
        for given in call.types
    ]
    pairs = list(zip(call.types, are_items, strict=True))
    met = unified(call, [ArrayType(given) if is_item else given for given, is_item in pairs])
    assert isinstance(met, ArrayType)

    def lower(*parts: pl.Expr) -> pl.Expr:
        known = [part.is_not_null() for part in parts]
        lists = (pl.list(p) if is_item else p for p, is_item in zip(parts, are_items, strict=True))
        return pl.when(known).then(joined_lists(*lists))

    return Scalar(tuple(met.element if is_item else met for is_item in are_items), met, lower)


def _depth(data_type: DataType) -> int:
    return 1 + _depth(data_type.element) if isinstance(data_type, ArrayType) else 0


@scalar(
    "concat_ws",
    "concat_ws(separator, string, ...), concat_ws(separator, array)",
    Example("concat_ws('.', ARRAY['a', NULL, 'b'])", "a.b"),
)
def concat_ws(call: Invocation) -> Scalar:
    """The strings that are not NULL, with a separator between."""
    if len(call.types) == 2 and isinstance(call.types[1], ArrayType):
        types = hive.concat_ws(call).parameters
        return Scalar(types, STRING, lambda separator, texts: texts.list.join(separator))
    parameters(call, STRICT_TEXT, STRICT_TEXT, rest=STRICT_TEXT)
    return hive.concat_ws(call)


@scalar("length", "length(string | binary)", Example("length('Warré')", "5"))
def length(call: Invocation) -> Scalar:
    """The number of characters or bytes. A CHAR counts its padding."""
    return _seeing_padding(call, as_bigint(hive.length(call)))


@scalar(
    "substr substring", "substr(string, start[, length])", Example("substr('Warre', -3, 2)", "rr")
)
def substr(call: Invocation) -> Scalar:
    """Part of a string or of bytes. `start` counts from 1 or back from -1, and 0 gives nothing."""
    _, *numbers = parameters(call, ANY, LONG, optional=[LONG])
    if BIGINT not in call.types and (first := call.arguments[1].constant) and first(INT):
        return _seeing_padding(call, hive.substr(call))
    bound = _seeing_padding(call, hive.substr(with_types(call, *call.types)))

    def lower(value: pl.Expr, start: pl.Expr, *count: pl.Expr) -> pl.Expr:
        part = bound.lower(value, *(n.clip(-_FAR, _FAR) for n in (start, *count)))
        nothing = (part.bin if bound.result is BINARY else part.str).slice(0, 0)
        return pl.when(start == 0).then(nothing).otherwise(part)

    return Scalar((bound.parameters[0], *numbers), bound.result, lower)


@scalar("lower", "lower(string)", Example("lower('Warre')", "warre"))
def lower_case(call: Invocation) -> Scalar:
    """Each character in lower case."""
    return _recased(hive.lower_case(call), lambda character: character.lower()[0])


@scalar("upper", "upper(string)", Example("upper('Maß')", "MAß"))
def upper_case(call: Invocation) -> Scalar:
    """Each character in upper case, if that is one character too."""
    return _recased(
        hive.upper_case(call), lambda c: next(u for u in (c.upper(), c.title(), c) if len(u) == 1)
    )


def _recased(bound: Scalar, recase: Callable[[str], str]) -> Scalar:
    """Polars follows Unicode's full rules, which may add characters or look at their neighbours."""

    def one_by_one(text: pl.Expr) -> pl.Expr:
        return over_values(lambda value: "".join(map(recase, value)), [text], pl.String())

    def kernel(texts: pl.Series) -> pl.Series:
        quick = pl.select(bound.lower(pl.lit(texts))).to_series()
        lengths = texts.str.len_chars()
        if (lengths == texts.str.len_bytes()).all():
            return quick
        differs = (quick.str.len_chars() != lengths) | texts.str.contains("\u03a3", literal=True)
        return amended(quick, differs, texts, one_by_one)

    return in_batches(bound.parameters, bound.result, kernel)


@scalar("trim", "trim(string[, characters])", Example("trim('/a/b/', '/')", "a/b"))
def trim(call: Invocation) -> Scalar:
    """The string without these characters, by default white space, at either end."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars(unwanted))


@scalar("ltrim", "ltrim(string[, characters])", Example("ltrim('007', '0')", "7"))
def ltrim(call: Invocation) -> Scalar:
    """The string without these characters, by default white space, at its start."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars_start(unwanted))


@scalar("rtrim", "rtrim(string[, characters])", Example("rtrim('a//', '/')", "a"))
def rtrim(call: Invocation) -> Scalar:
    """The string without these characters, by default white space, at its end."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars_end(unwanted))


def _stripped(call: Invocation, strip: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Scalar:
    types = parameters(call, STRICT_TEXT, optional=[STRICT_TEXT])
    if len(types) == 1:
        return Scalar(types, STRING, lambda text: strip(text, pl.lit(_WHITE_SPACE)), plain=True)

    def lower(text: pl.Expr, characters: pl.Expr) -> pl.Expr:
        return pl.when(characters.is_not_null()).then(strip(text, characters))

    return Scalar(types, STRING, lower)


@scalar("lpad", "lpad(string, length, pad)", Example("lpad('7', 3, '0')", "007"))
def lpad(call: Invocation) -> Scalar:
    """The string or bytes cut to `length`, or filled to it on the left."""
    return _padded(call, hive.lpad, lambda data, filling: filling + data)


@scalar("rpad", "rpad(string, length, pad)", Example("rpad('hi', 5, '!?')", "hi!?!"))
def rpad(call: Invocation) -> Scalar:
    """The string or bytes cut to `length`, or filled to it on the right."""
    return _padded(call, hive.rpad, add)


def _padded(
    call: Invocation, of_text: Callable[[Invocation], Scalar], join: Callable[[bytes, bytes], bytes]
) -> Scalar:
    def of_bytes(data: bytes, size: int, pad: bytes) -> bytes | None:
        if not (pad and 0 <= size <= _LONGEST_PADDED):
            return None
        return join(data[:size], (pad * (size // len(pad) + 1))[: max(size - len(data), 0)])

    if BINARY in call.types:
        bound = in_python(parameters(call, BYTES, LONG, BYTES), BINARY, of_bytes)
    else:
        parameters(call, STRICT_TEXT, LONG, STRICT_TEXT)
        bound = of_text(call)
    return requiring(call, bound, "a length of 0 or more and padding that is not empty")


@scalar("reverse", "reverse(string | binary | array)", Example("reverse('hive')", "evih"))
def reverse(call: Invocation) -> Scalar:
    """The characters, bytes or items in reverse order."""
    if call.types == (BINARY,):
        return in_python(call.types, BINARY, lambda data: data[::-1])
    return hive.reverse(call)


@scalar("chr", "chr(number)", Example("chr(9731)", "☃"))
def character(call: Invocation) -> Scalar:
    """The character with that Unicode number."""

    def known(code: int) -> str | None:
        return chr(code) if 0 <= code <= sys.maxunicode and code not in _SURROGATES else None

    return requiring(call, in_python(parameters(call, LONG), STRING, known), "a Unicode number")


@scalar("codepoint", "codepoint(character)", Example("codepoint('A')", "65"))
def codepoint(call: Invocation) -> Scalar:
    """The Unicode number of a string's only character."""
    bound = in_python(parameters(call, STRICT_TEXT), INT, lambda c: ord(c) if len(c) == 1 else None)
    return requiring(call, bound, "one character")


@scalar("normalize", "normalize(string[, form])", Example("length(normalize('é', NFD))", "2"))
def normalize(call: Invocation) -> Scalar:
    """The string in one of Unicode's normal forms: NFC, the default, NFD, NFKC or NFKD."""

    def lower(text: pl.Expr, form: str = "NFC") -> pl.Expr:
        for known in ("NFC", "NFD", "NFKC", "NFKD"):
            if form.upper() == known:
                return text.str.normalize(known)
        raise SemanticError(f"the normal forms are NFC, NFD, NFKC and NFKD, not {form!r}")

    types = parameters(call, STRICT_TEXT, optional=[STRICT_TEXT])
    return specialized(call, types, STRING, lower, on=[1])
