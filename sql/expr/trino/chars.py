"""Text that meets a CHAR becomes one, and so is padded, if its greatest length is known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from warre.core.types.data_types import MAX_CHAR_LENGTH, CharType, DataType, VarcharType, is_text
from warre.sql.expr.nodes import Expr, Literal


def common_char(values: Sequence[Expr]) -> CharType | None:
    """The type of a value that is one of these texts, if that is a CHAR."""
    lengths = _lengths(values)
    return _char(max(lengths)) if lengths else None


def joined_char(values: Sequence[Expr]) -> CharType | None:
    """The type of these texts joined, if that is a CHAR."""
    lengths = _lengths(values)
    return _char(sum(lengths)) if lengths else None


def types_beside_chars(values: Iterable[Expr]) -> list[DataType]:
    """The types of the values of one column, such as the branches of a UNION give."""
    char = common_char(values := list(values))
    return [char if char and is_text(value.type) else value.type for value in values]


def _lengths(values: Sequence[Expr]) -> list[int]:
    """The greatest length of each text. There are none unless one of them is a CHAR."""
    if not any(isinstance(value.type, CharType) for value in values):
        return []
    return [_length(value) for value in values if is_text(value.type)]


def _length(text: Expr) -> int:
    if isinstance(text.type, CharType | VarcharType):
        return text.type.length
    return len(text.value or "") if isinstance(text, Literal) else MAX_CHAR_LENGTH + 1


def _char(length: int) -> CharType | None:
    return CharType(length) if length <= MAX_CHAR_LENGTH else None
