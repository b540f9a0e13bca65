"""The `%` escapes of URLs. Polars does those of ASCII, and Python the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from urllib.parse import quote_plus, unquote_plus

import polars as pl

from warre.core.frames.batch_kernels import over_values
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.lists import in_batches
from warre.udfs.kernels.specializing import costly
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import TEXT, parameters

_ASCII = range(128)


@scalar("url_encode", "url_encode(string)", Example("url_encode('a b/é')", "a+b%2F%C3%A9"))
@costly
def url_encode(call: Invocation) -> Scalar:
    """The text as an HTML form sends it."""

    def encoded(text: str) -> str:
        return quote_plus(text, "*").replace("~", "%7E")

    return _recoded(call, encoded, map(chr, _ASCII), r"[^\x00-\x7f]")


@scalar(
    "url_decode try_url_decode",
    "url_decode(string)",
    Example("url_decode('a+b%2F%C3%A9')", "a b/é"),
)
@costly
def url_decode(call: Invocation) -> Scalar:
    """The text with its `%` escapes read and `+` as a space. A broken escape stays as it is."""
    escapes = (f"%{code:02{case}}" for code in _ASCII for case in "xX")
    return _recoded(call, unquote_plus, ["+", *escapes], "%[89a-fA-F]")


def _recoded(
    call: Invocation, recode: Callable[[str], str], pieces: Iterable[str], beyond_ascii: str
) -> Scalar:
    changes = {piece: recode(piece) for piece in pieces if recode(piece) != piece}

    def kernel(texts: pl.Series) -> pl.Series:
        return amended(
            texts.str.replace_many(changes),
            texts.str.contains(beyond_ascii).fill_null(False),
            texts,
            lambda text: over_values(recode, [text], pl.String()),
        )

    return in_batches(parameters(call, TEXT), STRING, kernel)
