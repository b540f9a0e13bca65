"""Bytes as text and as numbers."""

from __future__ import annotations

import base64
import math
import re
from collections.abc import Callable
from contextlib import suppress

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_values
from warre.core.types.data_types import (
    BIGINT,
    BINARY,
    DOUBLE,
    FLOAT,
    INT,
    STRING,
    DataType,
    is_numeric,
    polars_type,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.adapting import requiring
from warre.udfs.kernels.lists import in_batches
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import (
    BYTES,
    LONG,
    REAL,
    STRICT_TEXT,
    WHOLE,
    Parameter,
    cast_to,
    parameters,
)

_TEXT_OR_BYTES = Parameter("string", lambda t: t if t is BINARY else STRICT_TEXT.choose(t))
_REPLACEMENT = Parameter("character", lambda t: STRICT_TEXT.choose(t) or LONG.choose(t))
# A lead byte and as many of its continuation bytes as follow it, or one stray byte.
_MULTIBYTE = re.compile(
    rb"[\xc0-\xdf][\x80-\xbf]?|[\xe0-\xef][\x80-\xbf]{0,2}|[\xf0-\xf7][\x80-\xbf]{0,3}"
    rb"|[\xf8-\xfb][\x80-\xbf]{0,4}|[\xfc\xfd][\x80-\xbf]{0,5}|[\x80-\xff]"
)

share(__name__, to_base64="base64")


@scalar("to_utf8", "to_utf8(string)", Example("to_hex(to_utf8('é'))", "C3A9"))
def to_utf8(call: Invocation) -> Scalar:
    """The string's bytes in UTF-8."""
    return Scalar(parameters(call, STRICT_TEXT), BINARY, lambda v: v.cast(pl.Binary), plain=True)


@scalar("from_utf8", "from_utf8(binary[, replacement])", Example("from_utf8(X'61FF', '?')", "a?"))
def from_utf8(call: Invocation) -> Scalar:
    """The text that the bytes spell. Those that spell none become U+FFFD, or the replacement."""
    types = parameters(call, BYTES, optional=[_REPLACEMENT])
    if len(types) == 1:
        return in_batches(types, STRING, _all_decoded)
    bound = in_python(types, STRING, _decoded)
    return requiring(call, bound, "a replacement of one character or none")


def _all_decoded(data: pl.Series) -> pl.Series:
    try:
        return data.cast(pl.String)
    except pl.exceptions.ComputeError:
        return map_distinct(_decoded, [data], pl.String())


def _decoded(data: bytes, replacement: str | int = "\ufffd") -> str | None:
    try:
        filler = (chr(replacement) if isinstance(replacement, int) else replacement).encode()
    except (ValueError, OverflowError):
        return None
    if len(filler.decode()) > 1:
        return None
    with suppress(UnicodeDecodeError):
        return data.decode()
    return _MULTIBYTE.sub(
        lambda found: found[0].decode(errors="ignore").encode() or filler, data
    ).decode()


@scalar("to_hex", "to_hex(binary)", Example("to_hex(X'0aff')", "0AFF"))
def to_hex(call: Invocation) -> Scalar:
    """The bytes in hexadecimal."""
    types = parameters(call, BYTES)
    return Scalar(types, STRING, lambda v: v.bin.encode("hex").str.to_uppercase(), plain=True)


@scalar("from_hex", "from_hex(string)", Example("from_utf8(from_hex('4869'))", "Hi"))
def from_hex(call: Invocation) -> Scalar:
    """The bytes that hexadecimal text stands for."""
    return _decoding(
        call, "pairs of hexadecimal digits", lambda v: v.bin.decode("hex", strict=False)
    )


@scalar("from_base64", "from_base64(string)", Example("from_utf8(from_base64('YmVl'))", "bee"))
def from_base64(call: Invocation) -> Scalar:
    """The bytes that Base64 text stands for. Its padding may be left out."""
    return _from_base64(call, b"+/")


@scalar("to_base64url", "to_base64url(binary)", Example("to_base64url(X'fbff')", "-_8="))
def to_base64url(call: Invocation) -> Scalar:
    """The bytes as Base64 text with `-` and `_`, which are safe in a URL."""
    safe = {"+": "-", "/": "_"}
    types = parameters(call, BYTES)
    return Scalar(types, STRING, lambda v: v.bin.encode("base64").str.replace_many(safe))


@scalar(
    "from_base64url", "from_base64url(string)", Example("to_hex(from_base64url('-_8'))", "FBFF")
)
def from_base64url(call: Invocation) -> Scalar:
    """The opposite of `to_base64url`."""
    return _from_base64(call, b"-_")


def _from_base64(call: Invocation, last_symbols: bytes) -> Scalar:
    symbol = b"[A-Za-z0-9" + re.escape(last_symbols) + b"]"
    valid = re.compile(b"(?:%b{4})*(?:%b{2}(?:==)?|%b{3}=?)?" % (symbol, symbol, symbol))

    def decode(text: bytes) -> bytes | None:
        return base64.b64decode(text + b"==", last_symbols) if valid.fullmatch(text) else None

    def lower(text: pl.Expr) -> pl.Expr:
        if last_symbols != b"+/":
            return over_values(decode, [text], pl.Binary())
        tidy = text.bin.decode("base64", strict=False)
        untidy = pl.when(tidy.is_null()).then(text)
        return pl.coalesce(tidy, over_values(decode, [untidy], pl.Binary()))

    return _decoding(call, "Base64 text", lower)


@scalar("to_base32", "to_base32(binary)", Example("to_base32(X'6162')", "MFRA===="))
def to_base32(call: Invocation) -> Scalar:
    """The bytes as Base32 text."""
    return in_python(parameters(call, BYTES), STRING, lambda v: base64.b32encode(v).decode())


@scalar("from_base32", "from_base32(string)", Example("from_utf8(from_base32('MFRA'))", "ab"))
def from_base32(call: Invocation) -> Scalar:
    """The bytes that Base32 text stands for. Its padding may be left out."""

    def decode(text: bytes) -> bytes | None:
        symbols = text.rstrip(b"=")
        with suppress(ValueError):
            return base64.b32decode(symbols + b"=" * (-len(symbols) % 8))
        return None

    return _decoding(call, "Base32 text", lambda text: over_values(decode, [text], pl.Binary()))


def _decoding(call: Invocation, need: str, decode: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    types = parameters(call, _TEXT_OR_BYTES)
    return requiring(call, Scalar(types, BINARY, lambda v: decode(v.cast(pl.Binary))), need)


def _declare_pair(name: str, number: DataType, takes: Parameter, size: int, one: str) -> None:
    """Declare the functions between a number and its `size` bytes. `one` is the bytes of 1."""

    def to_bytes(call: Invocation) -> Scalar:
        return in_batches(parameters(call, takes), BINARY, _big_endian)

    def from_bytes(call: Invocation) -> Scalar:
        def lower(data: pl.Expr) -> pl.Expr:
            return data.bin.reinterpret(dtype=polars_type(number), endianness="big")

        return requiring(call, Scalar(parameters(call, BYTES), number, lower), f"{size} bytes")

    to_bytes.__doc__ = f"The number's {size} bytes, the most significant first."
    from_bytes.__doc__ = f"The opposite of `to_{name}`."
    scalar(f"to_{name}", f"to_{name}(number)", Example(f"to_hex(to_{name}(1))", one))(to_bytes)
    example = Example(f"from_{name}(X'{one}') = 1", "true")
    scalar(f"from_{name}", f"from_{name}(binary)", example)(from_bytes)


def _big_endian(numbers: pl.Series) -> pl.Series:
    import pyarrow as pa

    known = numbers.fill_nan(math.nan) if numbers.dtype.is_float() else numbers  # Java has one NaN
    words = known.fill_null(0).to_numpy()
    data = pa.py_buffer(words.astype(words.dtype.newbyteorder(">")).tobytes())
    packed = pl.Series(pa.Array.from_buffers(pa.binary(words.itemsize), len(words), [None, data]))
    return pl.select(pl.when(numbers.is_not_null()).then(packed)).to_series()


_declare_pair("big_endian_32", INT, WHOLE, 4, "00000001")
_declare_pair("big_endian_64", BIGINT, LONG, 8, "0000000000000001")
_declare_pair("ieee754_32", FLOAT, cast_to(FLOAT, "real", is_numeric), 4, "3F800000")
_declare_pair("ieee754_64", DOUBLE, REAL, 8, "3FF0000000000000")
