"""Names, text and types written so that the parser reads them back as they were."""

from __future__ import annotations

import re

from warre.core.types.data_types import ArrayType, DataType, MapType, StructType
from warre.sql.parser.lexemes import COMMENT, QUOTED

_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_NEEDS_ESCAPE = re.compile(r"[\\'\x00-\x1f\x7f-\x9f]|\$(?=\{)")  # `${` would start a variable
_STRING_OR_SKIPPED = re.compile(rf"{COMMENT}|\busing\s*+(?:{QUOTED})|{QUOTED}", re.I | re.S)


def quoted_name(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def quoted_text(text: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0]) or f"\\u{ord(m[0]):04X}", text)
    return f"'{escaped}'"


def without_variables(sql: str) -> str:
    """The same SQL, with `${` escaped inside strings so that it is not read as a variable.

    The command after USING is left alone, since escapes are not decoded there.
    """
    return _STRING_OR_SKIPPED.sub(
        lambda found: found[0].replace("${", "$\\u007B") if found[0][0] in "'\"" else found[0], sql
    )


def type_text(data_type: DataType) -> str:
    match data_type:
        case ArrayType(element):
            return f"array<{type_text(element)}>"
        case MapType(key, value):
            return f"map<{type_text(key)},{type_text(value)}>"
        case StructType(fields):
            members = (f"{_field_name(field.name)}:{type_text(field.type)}" for field in fields)
            return f"struct<{','.join(members)}>"
    return str(data_type)


def _field_name(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else quoted_name(name)
