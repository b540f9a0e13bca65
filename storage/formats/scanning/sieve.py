"""Finds, in any amount of text, the few records from which its columns can be inferred."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from warre.core.scanning.kernels import codes, grammars

if TYPE_CHECKING:
    from warre.core.scanning.blocks import Longs

_KEPT_WHOLE = 1 << 20  # so that small files need no kernel
_SLOTS = 1 << 21


class Sieve:
    """Past the first megabyte, keeps only the records with a new key or a new form of value."""

    def __init__(self) -> None:
        self._passed = 0

    def json_lines(self, blocks: Iterable[bytes]) -> str:
        return self._sifted(blocks, grammars.JSON)

    def logfmt(self, blocks: Iterable[bytes]) -> str:
        return self._sifted(blocks, grammars.LOGFMT)

    def separated(
        self, blocks: Iterable[bytes], names: Iterable[str], separator: str, quote: str | None
    ) -> str:
        """Sample CSV whose columns have these `names`. Each block must hold whole records."""
        marks = (mark.encode()[0] if mark else -1 for mark in (separator, quote))
        return self._sifted(blocks, grammars.SEPARATED, hash(tuple(names)), *marks)

    def _sifted(
        self,
        blocks: Iterable[bytes],
        grammar: int,
        source: int = 0,
        separator: int = -1,
        quote: int = -1,
    ) -> str:
        kept = []
        for block in blocks:
            self._passed += len(block)
            is_whole = self._passed <= _KEPT_WHOLE
            kept.append(block if is_whole else self._new(block, grammar, source, separator, quote))
        return b"".join(kept).decode(errors="replace")

    def _new(self, block: bytes, *syntax: int) -> bytes:
        import numpy as np

        from warre.core.scanning.machine_code import run_kernel

        data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
        kept, owners = np.empty_like(data), np.empty(codes.MOST_DEPTH, np.int64)
        return kept[: run_kernel("sieve", data, kept, self._seen, owners, *syntax)].tobytes()

    @cached_property
    def _seen(self) -> Longs:
        import numpy as np

        seen = np.zeros(2 * _SLOTS + 1, np.int64)
        seen[-1] = _SLOTS // 2
        return seen
