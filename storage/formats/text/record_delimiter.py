"""`textinputformat.record.delimiter`: each record becomes one line, with its line breaks masked."""

from __future__ import annotations

import re
from collections.abc import Mapping

import polars as pl

from warre.core.settings import RECORD_DELIMITER
from warre.storage.formats.text.compression import Read

_MASKS = {"\0": "\0z", "\n": "\0n", "\r": "\0r"}
_BYTE_MASKS = [(character.encode(), mask.encode()) for character, mask in _MASKS.items()]
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def declared_delimiter(properties: Mapping[str, str]) -> str | None:
    """The record delimiter, or None for ordinary line endings.

    A value from SET still has its quotes and escapes, which are removed here.
    """

    def character(found: re.Match[str]) -> str:
        control, octal = found.groups()
        return _CONTROLS[control] if control else chr(int(octal, 8))

    text = re.sub(r"\A(['\"])(.+)\1\Z", r"\2", properties.get(RECORD_DELIMITER.key, ""))
    text = re.sub(r"\\(?:([nrt])|([01][0-7]{2}))", character, text)
    return None if text in ("", "\n") else text


def records_as_lines(read: Read, delimiter: bytes) -> Read:
    """Unless the delimiter has a CR of its own, a CRLF counts as LF."""
    held = b""

    def read_lines(size: int) -> bytes:
        nonlocal held
        while data := read(size):
            data = held + data
            if b"\r" not in delimiter:
                data = data.replace(b"\r\n", b"\n")
            *records, rest = data.split(delimiter)
            # The end of the data may be the start of a delimiter or of a CRLF.
            rest, held = rest[: -len(delimiter)], rest[-len(delimiter) :]
            if lines := b"\n".join(map(masked, [*records, rest])):
                return lines
        last, held = held, b""
        return masked(last)

    return read_lines


def unmasked(lines: pl.Series) -> pl.Series:
    return lines.str.replace_many({mask: character for character, mask in _MASKS.items()})


def masked(record: bytes) -> bytes:
    for character, mask in _BYTE_MASKS:
        record = record.replace(character, mask)
    return record
