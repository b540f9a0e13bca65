"""How a table's text files are laid out: their encoding, records, header and footer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from warre.core.errors import SemanticError
from warre.storage.formats.text.decoding import declared_encoding
from warre.storage.formats.text.record_delimiter import declared_delimiter


@dataclass(frozen=True)
class TextOptions:
    """A `record_delimiter` of None stands for the usual line endings."""

    record_delimiter: str | None
    header_lines: int
    footer_lines: int
    encoding: str

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> TextOptions:
        return cls(
            declared_delimiter(properties),
            _line_count(properties, "skip.header.line.count"),
            _line_count(properties, "skip.footer.line.count"),
            declared_encoding(properties.get("serialization.encoding", "utf-8")),
        )


def _line_count(properties: Mapping[str, str], key: str) -> int:
    text = properties.get(key, "0").strip()
    if not (text.isdecimal() and len(text) <= 6):
        raise SemanticError(f"{key} must be a whole number from 0 to 999999, not {text!r}")
    return int(text)
