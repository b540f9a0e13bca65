"""Patterns for the parts of SQL in which `;`, `?` and keywords have no meaning.

Whatever scans SQL that may not parse builds on these, so that all agree on where a string ends.
Compile them with DOTALL.
"""

import re

_RAW = "|".join(rf"(?<!\w)[rR](?:{q}[^{q}]*+{q}?)++" for q in "'\"")
_STRING = "|".join(rf"(?:{q}(?:[^{q}\\]++|\\.?)*+{q}?)++" for q in "'\"")

QUOTED = rf"{_RAW}|{_STRING}|`[^`]*+`?"
"""A string or a quoted name. One that is never closed runs to the end of the text."""

STANDARD_QUOTED = "|".join(rf"(?:{q}[^{q}]*+{q}?)++" for q in "'\"`")
"""The same in Trino's queries, where a backslash escapes nothing."""

CODE = r"(?<![\w$])\$\$.*?(?:\$\$|\Z)"
"""A function's code, between $$ and $$."""

COMMENT = r"--[^\n]*+|/\*.*?(?:\*/|\Z)"

BLANK = re.compile(r"(?:\s++|--[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
"""White space and closed comments."""
