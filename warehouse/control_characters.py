"""Spells out the characters in users' text that a terminal would obey."""

from __future__ import annotations

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))


ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


_ESCAPES_BUT_LAYOUT = {code: text for code, text in ESCAPES.items() if chr(code) not in "\t\n"}


def visible(text: str, keep_layout: bool = True) -> str:
    """Spell out the characters that a terminal would obey, such as `\\x1b`."""
    return text.translate(_ESCAPES_BUT_LAYOUT if keep_layout else ESCAPES)
