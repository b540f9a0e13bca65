"""Values of a file that no column can hold as they are: unions, and strings that are not UTF-8."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any


def union_texts(values: Iterable[Any]) -> list[str | None]:
    """Each as its text or, if it has members, as JSON."""
    plain = map(_plain, values)
    return [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in plain
    ]


def _plain(value: Any) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case bytes():
            return value.decode(errors="replace")
        case dict():
            return {_plain(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
    return str(value)


def with_valid_text(array: Any) -> Any:
    """An Arrow array with U+FFFD for bytes that are not UTF-8. Polars trusts what it is given."""
    import pyarrow as pa

    if is_valid(array):
        return array
    kind = array.type
    if pa.types.is_dictionary(kind):
        return with_valid_text(array.dictionary_decode())
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return pa.array(map(_plain, array.cast(pa.large_binary()).to_pylist()), kind)
    if pa.types.is_struct(kind):
        members = [with_valid_text(array.field(place)) for place in range(kind.num_fields)]
        nulls = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=nulls)
    if not pa.types.is_nested(kind):
        return array
    buffers, items = array.buffers()[: kind.num_buffers], with_valid_text(array.values)
    return pa.Array.from_buffers(kind, len(array), buffers, offset=array.offset, children=[items])


def is_valid(array: Any) -> bool:
    import pyarrow as pa

    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
