"""The `%` escapes of URLs."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import quote_plus, unquote_plus

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.lists import in_batches
from warre.udfs.kernels.specializing import costly
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, parameters

_BYTES_WORTH_NUMPY = 1 << 16
_UTF8_SEQUENCE = (
    (  # of two to four bytes, as RFC 3629 has them
        "(?i-u)%(?:c[2-9a-f]|dX|e0%[ab]X|e[1-9a-cef]T|ed%[89]X|f0%[9ab]XT|f[1-3]TT|f4%8XT)T"
    )
    .replace("T", "%[89ab]X")
    .replace("X", "[0-9a-f]")
)


@scalar("url_encode", "url_encode(string)", Example("url_encode('a b/é')", "a+b%2F%C3%A9"))
@costly
def url_encode(call: Invocation) -> Scalar:
    """The text as an HTML form sends it."""
    escapes = {f"{byte:02x}": _encoded(bytes([byte])) for byte in range(256)}
    changes = {char: _encoded(char) for char in map(chr, range(128)) if _encoded(char) != char}

    def beyond_ascii(text: pl.Expr) -> pl.Expr:
        return text.str.encode("hex").str.replace_many(escapes)

    def kernel(texts: pl.Series) -> pl.Series:
        is_beyond = texts.str.contains(r"[^\x00-\x7f]")
        return amended(texts.str.replace_many(changes), is_beyond, texts, beyond_ascii)

    return in_batches(parameters(call, TEXT), STRING, kernel)


def _encoded(text: str | bytes) -> str:
    return quote_plus(text, "*").replace("~", "%7E")


@scalar(
    "url_decode try_url_decode",
    "url_decode(string)",
    Example("url_decode('a+b%2F%C3%A9')", "a b/é"),
)
@costly
def url_decode(call: Invocation) -> Scalar:
    """The text with its `%` escapes read and `+` as a space. A broken escape stays as it is."""
    return in_batches(parameters(call, TEXT), STRING, _decoded)


def _decoded(texts: pl.Series) -> pl.Series:
    def in_python(text: pl.Expr) -> pl.Expr:
        return over_values(unquote_plus, [text], pl.String())

    if texts.estimated_size() < _BYTES_WORTH_NUMPY:
        return map_distinct(unquote_plus, [texts], pl.String())
    from warre.udfs.kernels.bytewise import percent_decoded

    with suppress(pl.exceptions.ComputeError):
        return percent_decoded(texts)
    is_broken = texts.str.replace_all(_UTF8_SEQUENCE, "x").str.contains("(?i)%[89a-f]")
    return amended(percent_decoded(texts.set(is_broken, None)), is_broken, texts, in_python)
