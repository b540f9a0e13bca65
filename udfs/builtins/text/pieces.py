"""Testing for a piece of text, taking one out, and trimming."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import BOOLEAN, INT, STRING, is_complex
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested.collections import size
from warre.udfs.builtins.text.formatting import printf
from warre.udfs.builtins.text.searching import locate
from warre.udfs.builtins.text.strings import length, octet_length
from warre.udfs.checks.declaring import checks_integer
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, TEXT, parameters


def _test(call: Invocation, holds: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Scalar:
    return Scalar(parameters(call, TEXT, TEXT), BOOLEAN, holds, plain=True)


@scalar("contains", "contains(string, piece)", Example("contains('Warre', 'rr')", "true"))
def contains(call: Invocation) -> Scalar:
    """Whether the piece is in the string."""
    return _test(call, lambda text, piece: text.str.contains(piece, literal=True))


@scalar(
    "startswith starts_with",
    "startswith(string, piece)",
    Example("startswith('Warre', 'W')", "true"),
)
def startswith(call: Invocation) -> Scalar:
    """Whether the string starts with the piece."""
    return _test(call, lambda text, piece: text.str.starts_with(piece))


@scalar("endswith ends_with", "endswith(string, piece)", Example("endswith('Warre', 'W')", "false"))
def endswith(call: Invocation) -> Scalar:
    """Whether the string ends with the piece."""
    return _test(call, lambda text, piece: text.str.ends_with(piece))


@scalar(
    "position",
    "position(piece IN string), position(piece, string[, start])",
    Example("position('b' IN 'abc')", "2"),
)
def position(call: Invocation) -> Scalar:
    """Where the piece first occurs, as `locate` gives it."""
    return locate(call)


@scalar("left", "left(string, count)", Example("left('Warre', 3)", "War"))
def left(call: Invocation) -> Scalar:
    """The first so many characters."""
    return Scalar(parameters(call, TEXT, LONG), STRING, lambda text, n: text.str.head(n.clip(0)))


@scalar("right", "right(string, count)", Example("right('Warre', 3)", "rre"))
def right(call: Invocation) -> Scalar:
    """The last so many characters."""
    return Scalar(parameters(call, TEXT, LONG), STRING, lambda text, n: text.str.tail(n.clip(0)))


@scalar(
    "split_part", "split_part(string, delimiter, n)", Example("split_part('a.b.c', '.', -1)", "c")
)
@checks_integer(2, lambda n: None if n else "parts count from 1, or back from -1")
def split_part(call: Invocation) -> Scalar:
    """A piece between plain delimiters, counting from 1 or back from -1, or '' if there is none."""

    def lower(text: pl.Expr, delimiter: pl.Expr, n: pl.Expr) -> pl.Expr:
        piece = text.str.split(delimiter).list.get(n - (n > 0).cast(pl.Int64), null_on_oob=True)
        chosen = pl.when(delimiter != "").then(piece).when(n.abs() == 1).then(text)
        is_known = text.is_not_null() & delimiter.is_not_null() & (n != 0)
        return pl.when(is_known).then(chosen.fill_null(""))

    return Scalar(parameters(call, TEXT, TEXT, LONG), STRING, lower)


@scalar(
    "overlay",
    "overlay(string PLACING new FROM start [FOR length])",
    Example("overlay('bee hive' PLACING '_' FROM 4)", "bee_hive"),
)
def overlay(call: Invocation) -> Scalar:
    """The string with `new` in the place of so many characters, by default as many as it has."""

    def lower(text: pl.Expr, new: pl.Expr, start: pl.Expr, *count: pl.Expr) -> pl.Expr:
        removed = new.str.len_chars().cast(pl.Int64)
        if count:
            removed = pl.when(count[0] < 0).then(removed).otherwise(count[0])
        after = pl.when(removed.is_not_null()).then(text.str.slice((start - 1 + removed).clip(0)))
        return text.str.head((start - 1).clip(0)) + new + after

    return Scalar(parameters(call, TEXT, TEXT, LONG, optional=[LONG]), STRING, lower)


@scalar(
    "trim btrim",
    "trim(string[, characters]), trim([BOTH | LEADING | TRAILING] [characters] FROM string)",
    Example("trim('/a/b/', '/')", "a/b"),
)
def trim(call: Invocation) -> Scalar:
    """The string without these characters at either end: by default spaces, and no tabs."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars(unwanted))


@scalar("ltrim", "ltrim(string[, characters])", Example("ltrim('  bee')", "bee"))
def ltrim(call: Invocation) -> Scalar:
    """The string without these characters, by default spaces, at its start."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars_start(unwanted))


@scalar("rtrim", "rtrim(string[, characters])", Example("rtrim('bee  ')", "bee"))
def rtrim(call: Invocation) -> Scalar:
    """The string without these characters, by default spaces, at its end."""
    return _stripped(call, lambda text, unwanted: text.str.strip_chars_end(unwanted))


def _stripped(call: Invocation, strip: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Scalar:
    types = parameters(call, TEXT, optional=[TEXT])
    if len(types) == 1:
        return Scalar(types, STRING, lambda text: strip(text, pl.lit(" ")), plain=True)
    first, second = (argument.constant for argument in call.arguments)
    if first and not second:
        raise SemanticError(
            f"{call.name} takes the string first and then the characters to remove; "
            "swap them, or write trim(LEADING characters FROM string)"
        )
    return Scalar(
        types, STRING, lambda text, chars: pl.when(chars.is_not_null()).then(strip(text, chars))
    )


@scalar("len", "len(string)", Example("len('bee')", "3"))
def len_(call: Invocation) -> Scalar:
    """The number of characters, as `length` gives it, or of items in an array or a map."""
    return size(call) if any(map(is_complex, call.types)) else length(call)


@scalar("bit_length", "bit_length(string)", Example("bit_length('bee')", "24"))
def bit_length(call: Invocation) -> Scalar:
    """Eight times `octet_length`."""
    octets = octet_length(call)
    return Scalar(octets.parameters, INT, lambda value: octets.lower(value) * 8)


@scalar("format_string", "format_string(format, ...)", Example("format_string('%03d', 7)", "007"))
def format_string(call: Invocation) -> Scalar:
    """The values in a Java format, as `printf` gives them."""
    return printf(call)
