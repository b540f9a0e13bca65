"""JSON as Python values, with its numbers as they were written."""

from __future__ import annotations

import json
import re
from typing import Any

from warre.core.values.json_writer import json_name

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Number(str):
    """A number as it was written, so that a decimal loses no digit."""


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, strict=False
)


def json_document(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def json_text(value: Any) -> str | None:
    """A string's own text, and the JSON of anything else."""
    text = value if value is None or isinstance(value, str) else _written(value)
    return text and _HALF_A_PAIR.sub("\ufffd", str(text))


def _written(value: Any) -> str:
    match value:
        case Number():
            return value
        case list():
            return f"[{','.join(map(_written, value))}]"
        case dict():
            return f"{{{','.join(f'{json_name(k)}:{_written(v)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False)
