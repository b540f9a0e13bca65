"""The kernels' work on a column of text or bytes that a query already holds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa

from warre.core.frames.text_bytes import end_to_end
from warre.core.scanning.kernels import codes
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import series_of
from warre.core.scanning.value_rules import iso_format_of, time_rules

_MOST_ROUNDS = 80
_FIRST_WORDS = (0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0)


@dataclass(frozen=True)
class _Digest:
    algorithm: int
    size: int  # in words of 32 bits
    initial: list[int]
    constants: list[int]


def hex_digests(name: str, values: pl.Series) -> pl.Series | None:
    """By an algorithm of hashlib's, or None if no kernel has it."""
    digest = _digests().get(name)
    if digest is None:
        return None
    count, width = len(values), digest.size * codes.WORD_SIZE
    state, words = np.zeros((2, _MOST_ROUNDS * codes.LANE_COUNT), np.uint32)
    digits = np.empty(count * width, np.uint8)
    run_kernel(
        "digests",
        *(*end_to_end(values), digest.algorithm),
        *(np.array(digest.initial, np.uint32), np.array(digest.constants, np.uint32)),
        *(state, words, digest.size, digits),
    )
    validity = np.packbits(values.is_not_null().to_numpy(), bitorder="little")
    offsets = (np.arange(count + 1, dtype=np.int64) * width).view(np.uint8)
    return series_of(pa.large_string(), count, validity, offsets, digits)


def iso_times(texts: pl.Series) -> pl.Series | None:
    """Instants if the texts have offsets, or else clocks. None unless all are plainly written."""
    example = str(texts.first(ignore_nulls=True)).encode()
    rules = time_rules(iso_format_of(example), False, "..")
    data, offsets = end_to_end(texts)
    if rules is None or len(data) > np.iinfo(np.int32).max:
        return None
    edges = offsets.astype(np.int32)
    starts = np.where(texts.is_null().to_numpy(), np.int32(codes.ABSENT), edges[:-1])
    return rules.read(data, starts, edges[1:], absent=[""])


@cache
def _digests() -> dict[str, _Digest]:
    """The constants are as RFC 1321 and FIPS 180-4 derive them."""
    primes = [n for n in range(2, 312) if all(n % factor for factor in range(2, n))]
    sines = [int(abs(math.sin(n)) * 2**32) for n in range(1, 65)]
    roots = [math.isqrt(n << 60) for n in (2, 3, 5, 10) for _ in range(20)]
    cube_roots = [int(prime ** (1 / 3) % 1 * 2**32) for prime in primes]
    prime_roots = [divmod(math.isqrt(prime << 128) % 2**64, 2**32) for prime in primes[:16]]
    return {
        "md5": _Digest(codes.MD5, 4, [*_FIRST_WORDS[:4]], sines),
        "sha1": _Digest(codes.SHA1, 5, [*_FIRST_WORDS], roots),
        "sha224": _Digest(codes.SHA2, 7, [low for _, low in prime_roots[8:]], cube_roots),
        "sha256": _Digest(codes.SHA2, 8, [high for high, _ in prime_roots[:8]], cube_roots),
    }
