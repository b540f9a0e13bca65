"""Refuses a file whose top shows that every line of it would be a reject."""

from __future__ import annotations

import re
from typing import BinaryIO, cast

from warre.storage.formats.base import LineSerDe, StrictSerDe
from warre.storage.formats.opening import wrong_format
from warre.storage.formats.text.decoding import contents, encoding_in_use, refuse_binary
from warre.storage.fs.files import DataFile

_LONGEST_PREAMBLE = 1 << 20
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_MOST_CONTROLS_IN_TEXT = 9


def refuse_other_format(
    stream: BinaryIO, file: DataFile, head: bytes, serde: LineSerDe | None, declared_encoding: str
) -> None:
    """Raise if a file is plainly not in the table's format.

    If its head looks wrong, more is read first, since a banner or damaged data may lead the file.
    """
    refuse_binary(file, head)
    encoding = encoding_in_use(head, declared_encoding)

    def verdict(data: bytes) -> str | None:
        if _is_noise(data, encoding):
            return "not text but binary data"
        top = data.decode(encoding, "replace").removeprefix("\ufeff")
        is_strict = issubclass(type(serde), StrictSerDe)  # which, unlike isinstance, is remembered
        return cast(StrictSerDe, serde).other_format(top) if is_strict else None

    if verdict(head) and (what := verdict(contents(stream, file)(_LONGEST_PREAMBLE))):
        raise wrong_format(file, what)


def _is_noise(data: bytes, encoding: str) -> bool:
    """Binary data has both many control characters and invalid bytes; text has one at most."""
    text, valid = data.decode(encoding, "replace"), data.decode(encoding, "ignore")
    if text == valid or len(set(_CONTROL.findall(text))) <= _MOST_CONTROLS_IN_TEXT:
        return False
    pairs = zip(text.split("\n"), valid.split("\n"), strict=False)
    are_damaged = [line != kept for line, kept in pairs if line]
    return 2 * sum(are_damaged) > len(are_damaged)
