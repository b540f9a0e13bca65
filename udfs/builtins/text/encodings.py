"""Character sets, Base64, digests and AES."""

from __future__ import annotations

import base64
import codecs
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import map_distinct, over_batches, over_values
from warre.core.types.data_types import BIGINT, BINARY, STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_integer, one_of
from warre.udfs.kernels.digests import hex_digest
from warre.udfs.kernels.lists import in_batches
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import BYTES, STRICT_TEXT, TEXT, WHOLE, Parameter, cast_to, parameters

_ONLY_BYTES = cast_to(BINARY, "binary", lambda given: given is BINARY)
_DIGESTED = Parameter("string", lambda given: BYTES.choose(given) or TEXT.choose(given))
_URL_SAFE = str.maketrans("-_", "+/")
_AES_KEY_BYTES = (16, 24, 32)
_AES_BLOCK_SIZE = 16
_PADDINGS = {size: bytes([size]) * size for size in range(1, _AES_BLOCK_SIZE + 1)}  # PKCS #7
_SHA2_BITS = (0, 224, 256, 384, 512)


@scalar("base64", "base64(binary)", Example("base64(encode('bee', 'UTF-8'))", "YmVl"))
def to_base64(call: Invocation) -> Scalar:
    """The bytes as Base64 text, on one line."""
    return Scalar(parameters(call, BYTES), STRING, lambda v: v.bin.encode("base64"), plain=True)


@scalar("unbase64", "unbase64(string)", Example("decode(unbase64('YmVl'), 'UTF-8')", "bee"))
def from_base64(call: Invocation) -> Scalar:
    """The bytes that Base64 text stands for. Characters outside its alphabets are skipped."""

    def lower(text: pl.Expr) -> pl.Expr:
        tidy = text.str.decode("base64", strict=False)
        untidy = pl.when(tidy.is_null()).then(text)
        return pl.coalesce(tidy, over_values(_lenient_base64, [untidy], pl.Binary()))

    return Scalar(parameters(call, TEXT), BINARY, lower)


def _lenient_base64(text: str) -> bytes:
    symbols = re.sub("[^A-Za-z0-9+/]", "", text.partition("=")[0].translate(_URL_SAFE))
    return base64.b64decode(symbols[: len(symbols) - (len(symbols) % 4 == 1)] + "==")


@scalar("encode", "encode(string, charset)", Example("hex(encode('é', 'ISO-8859-1'))", "E9"))
def encode(call: Invocation) -> Scalar:
    """The string's bytes in a character set. A character that the set lacks is an error."""

    def lower(text: pl.Expr, charset: str) -> pl.Expr:
        codec = _codec(charset)
        if codec == "utf-8":
            return text.cast(pl.Binary)
        return over_values(partial(_encoded, codec), [text], pl.Binary())

    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    return specialized(call, types, BINARY, lower, on=[1], may_fail=True)


@scalar("decode", "decode(binary, charset)", Example("decode(unhex('E9'), 'ISO-8859-1')", "é"))
def decode(call: Invocation) -> Scalar:
    """The text that bytes spell in a character set. Bytes that spell none are an error."""

    def lower(data: pl.Expr, charset: str) -> pl.Expr:
        return over_batches(partial(_decoded_column, _codec(charset)), [data], pl.String())

    types = parameters(call, _ONLY_BYTES, STRICT_TEXT)
    return specialized(call, types, STRING, lower, on=[1], may_fail=True)


def _codec(charset: str) -> str:
    try:
        "a".encode(charset)  # which also refuses the codecs that are not for text
    except (LookupError, ValueError):
        raise SemanticError(f"unknown character set {charset!r}; an example is 'UTF-8'") from None
    return codecs.lookup(charset).name


def _encoded(codec: str, text: str) -> bytes:
    """Java's UTF-16 is big-endian, after a byte order mark."""
    if codec == "utf-16":
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be") if text else b""
    try:
        return text.encode(codec)
    except UnicodeEncodeError as error:
        raise DataError(f"encode cannot write {text[error.start]!r} in {codec}") from None


def _decoded_column(codec: str, values: pl.Series) -> pl.Series:
    if codec == "utf-8":
        with suppress(pl.exceptions.ComputeError):  # Python then names the bytes at fault
            return values.cast(pl.String)
    return map_distinct(partial(_decoded, codec), [values], pl.String())


def _decoded(codec: str, data: bytes) -> str:
    if codec == "utf-16" and not data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        codec = "utf-16-be"
    try:
        return data.decode(codec)
    except UnicodeDecodeError as error:
        found = data[error.start : error.end].hex().upper()
        raise DataError(f"decode met the bytes {found}, which are not {codec}") from None


@scalar("md5", "md5(string | binary)", Example("md5('ABC')", "902fbdd2b1df0c4f70b4a5d23525e932"))
def md5(call: Invocation) -> Scalar:
    """The MD5 digest, in hexadecimal."""
    return Scalar(parameters(call, _DIGESTED), STRING, partial(hex_digest, "md5"))


@scalar("sha1 sha", "sha1(string | binary)", Example("substr(sha1('ABC'), 1, 8)", "3c01bdbb"))
def sha1(call: Invocation) -> Scalar:
    """The SHA-1 digest, in hexadecimal."""
    return Scalar(parameters(call, _DIGESTED), STRING, partial(hex_digest, "sha1"))


@scalar(
    "sha2", "sha2(string | binary, bits)", Example("substr(sha2('ABC', 256), 1, 8)", "b5d4045c")
)
@checks_integer(1, one_of(_SHA2_BITS, "the sizes in bits"))
def sha2(call: Invocation) -> Scalar:
    """The SHA-2 digest of 224, 256 (also 0), 384 or 512 bits, in hexadecimal."""

    def lower(data: pl.Expr, bits: int) -> pl.Expr:
        is_known = bits in _SHA2_BITS or bits == 1  # Hive takes 1 for SHA-1
        return hex_digest(f"sha{bits or 256}", data) if is_known else pl.lit(None, pl.String)

    return specialized(call, parameters(call, BYTES, WHOLE), STRING, lower, on=[1])


@scalar("crc32", "crc32(string | binary)", Example("crc32('ABC')", "2743272264"))
def crc32(call: Invocation) -> Scalar:
    """The CRC-32 checksum."""

    def lower(value: pl.Expr) -> pl.Expr:
        return over_values(zlib.crc32, [value.cast(pl.Binary)], pl.Int64())

    return Scalar(parameters(call, _DIGESTED), BIGINT, lower)


@scalar(
    "aes_encrypt",
    "aes_encrypt(string | binary, key)",
    Example("base64(aes_encrypt('ABC', '1234567890123456'))", "y6Ss+zCYObpCbgfWfyNWTw=="),
)
def aes_encrypt(call: Invocation) -> Scalar:
    """The value under AES in ECB mode, with a key of 16, 24 or 32 bytes.

    Equal blocks of input give equal blocks of output, so this hides less than other modes do.
    """
    types = parameters(call, BYTES, BYTES)
    _check_key(call)
    return in_batches(types, BINARY, partial(_aes, _encrypted))


@scalar(
    "aes_decrypt",
    "aes_decrypt(binary, key)",
    Example("string(aes_decrypt(unbase64('y6Ss+zCYObpCbgfWfyNWTw=='), '1234567890123456'))", "ABC"),
)
def aes_decrypt(call: Invocation) -> Scalar:
    """What `aes_encrypt` was given."""
    types = parameters(call, _ONLY_BYTES, BYTES)
    _check_key(call)
    return in_batches(types, BINARY, partial(_aes, _decrypted), may_fail=True)


def _check_key(call: Invocation) -> None:
    """Unlike a declared check, it keeps the value out of the message."""
    constant = call.arguments[1].constant
    key = constant(BINARY) if constant and call.dialect.checks_constants else None
    if key is not None and len(key) not in _AES_KEY_BYTES:
        raise SemanticError(f"{call.name} needs a key of 16, 24 or 32 bytes, not {len(key)}")


def _aes(convert: Callable[[Any, bytes], bytes], values: pl.Series, keys: pl.Series) -> pl.Series:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    @lru_cache  # in ECB mode a context keeps nothing from one block to the next
    def context(key: bytes) -> Any:
        cipher = Cipher(algorithms.AES(key), modes.ECB())
        return cipher.encryptor() if convert is _encrypted else cipher.decryptor()

    def converted(data: bytes, key: bytes) -> bytes | None:
        return convert(context(key), data) if len(key) in _AES_KEY_BYTES else None

    return map_distinct(converted, [values, keys], pl.Binary())


def _encrypted(context: Any, data: bytes) -> bytes:
    return bytes(context.update(data + _PADDINGS[_AES_BLOCK_SIZE - len(data) % _AES_BLOCK_SIZE]))


def _decrypted(context: Any, data: bytes) -> bytes:
    if not data:
        return b""
    padded: bytes = b"\0" if len(data) % _AES_BLOCK_SIZE else context.update(data)
    padding = _PADDINGS.get(padded[-1])
    if not (padding and padded.endswith(padding)):
        raise DataError("aes_decrypt was given a value that this key did not encrypt")
    return padded.removesuffix(padding)
