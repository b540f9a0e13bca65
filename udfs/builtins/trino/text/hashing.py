"""Digests and hashes of bytes. All but `crc32` give bytes."""

from __future__ import annotations

import hmac
from functools import lru_cache, partial

from warre.core.types.data_types import BINARY
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.adapting import followed_by
from warre.udfs.kernels.digests import hex_digest
from warre.udfs.kernels.specializing import in_python
from warre.udfs.kernels.spooky_hash import spooky_hash
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import BYTES, parameters

share(__name__, "crc32")


def _declare(algorithm: str, title: str, size: int) -> None:
    def digest(call: Invocation) -> Scalar:
        types = parameters(call, BYTES)
        return Scalar(types, BINARY, lambda data: hex_digest(algorithm, data).str.decode("hex"))

    def keyed(call: Invocation) -> Scalar:
        started = lru_cache(partial(hmac.new, digestmod=algorithm))  # a start costs half the time

        def signature(data: bytes, key: bytes) -> bytes:
            signer = started(key).copy()
            signer.update(data)
            return signer.digest()

        return in_python(parameters(call, BYTES, BYTES), BINARY, signature)

    digest.__doc__ = f"The {title} digest."
    keyed.__doc__ = f"The HMAC with {title}."
    example = Example(f"length({algorithm}(to_utf8('bee')))", str(size))
    scalar(algorithm, f"{algorithm}(binary)", example)(digest)
    example = Example(f"length(hmac_{algorithm}(to_utf8('bee'), X'01'))", str(size))
    scalar(f"hmac_{algorithm}", f"hmac_{algorithm}(binary, key)", example)(keyed)


_declare("md5", "MD5", 16)
_declare("sha1", "SHA-1", 20)
_declare("sha256", "SHA-256", 32)
_declare("sha512", "SHA-512", 64)


@scalar("xxhash64", "xxhash64(binary)", Example("to_hex(xxhash64(X'61'))", "D24EC4F1A98C6E5B"))
def xxhash64(call: Invocation) -> Scalar:
    """The 64-bit xxHash."""
    from xxhash import xxh64_digest

    return in_python(parameters(call, BYTES), BINARY, xxh64_digest)


@scalar("murmur3", "murmur3(binary)", Example("to_hex(substr(murmur3(X'61'), 1, 4))", "897859F6"))
def murmur3(call: Invocation) -> Scalar:
    """The 128-bit MurmurHash3."""
    from mmh3 import mmh3_x64_128_digest

    return in_python(parameters(call, BYTES), BINARY, mmh3_x64_128_digest)


@scalar(
    "spooky_hash_v2_64",
    "spooky_hash_v2_64(binary)",
    Example("to_hex(spooky_hash_v2_64(X'61'))", "1A108191A0BBC9BD"),
)
def spooky_64(call: Invocation) -> Scalar:
    """The 64-bit SpookyHash V2."""
    return in_python(parameters(call, BYTES), BINARY, lambda data: spooky_hash(data).to_bytes(8))


@scalar(
    "spooky_hash_v2_32",
    "spooky_hash_v2_32(binary)",
    Example("to_hex(spooky_hash_v2_32(X'61'))", "A0BBC9BD"),
)
def spooky_32(call: Invocation) -> Scalar:
    """The 32-bit SpookyHash V2."""
    return followed_by(spooky_64(call), lambda hashes: hashes.bin.slice(4))
