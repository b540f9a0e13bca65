"""Kubernetes' container logs, in which the runtime cuts a long line into partial ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from warre.storage.formats.text.lines import MAX_LINE_SIZE, LineTooLong

CRI = "cri"

_LINE = re.compile(rb"([^ ]+ (stdout|stderr) )([PF])[^ ]* ?(.*?)\r?", re.DOTALL)


def with_parts_joined(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Join partial lines. Each part but the last leaves an empty line, to keep the line numbers."""
    unfinished: dict[bytes, bytearray] = {}

    def joined(line: bytes) -> bytes:
        if not (found := _LINE.fullmatch(line)):
            return line
        head, stream, tag, text = found.groups()
        whole = unfinished.setdefault(stream, bytearray(head + b"F "))
        whole += text
        if len(whole) > MAX_LINE_SIZE:
            raise LineTooLong
        return b"" if tag == b"P" else bytes(unfinished.pop(stream))

    for block in blocks:
        has_parts = unfinished or _has_parts(block)
        yield b"\n".join(map(joined, block.split(b"\n"))) if has_parts else block
    yield from (bytes(line) + b"\n" for line in unfinished.values())


def last_whole_end(data: bytes) -> int:
    """The offset after the last of these lines at which neither stream has a line unfinished."""
    if not _has_parts(data):
        return len(data)
    end = offset = 0
    is_unfinished: dict[bytes, bool] = {}
    for line in data.split(b"\n")[:-1]:
        offset += len(line) + 1
        if found := _LINE.fullmatch(line):
            is_unfinished[found[2]] = found[3] == b"P"
        end = end if any(is_unfinished.values()) else offset
    return end


def _has_parts(data: bytes) -> bool:
    return b"stdout P" in data or b"stderr P" in data
