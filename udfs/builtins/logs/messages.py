"""The kind of a log message: its text without what varies from line to line."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.lists import in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, parameters

# Every digit is 0 by the time that these run, in this order. A word boundary is ASCII's, for speed.
_EDGE = r"(?-u:\b)"
_HEX = "[0a-fA-F]"
_GROUPS = rf"{_HEX}{{1,4}}(?::{_HEX}{{1,4}})*"
_MASKS = (
    (r"[A-Za-z0._%+-]+@[A-Za-z0-]+(?:\.[A-Za-z0-]+)+", "<email>"),
    (rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}", "<id>"),
    (r"0000[-/]00[-/]00(?:[T ]00:00(?::00(?:[.,]0+)?)?(?:Z|[+-]00:?00)?)?", "<time>"),
    (rf"(?:::ffff:)?{_EDGE}0{{1,3}}(?:\.0{{1,3}}){{3}}(?::0+)?{_EDGE}", "<ip>"),
    (rf"{_EDGE}{_HEX}{{1,4}}(?::{_HEX}{{1,4}}){{7}}{_EDGE}", "<ip>"),
    (rf"(?:{_EDGE}{_GROUPS}|(?-u:\B))::{_GROUPS}{_EDGE}", "<ip>"),
    (rf"{_EDGE}{_HEX}{{2}}(?:[:-]{_HEX}{{2}}){{5}}{_EDGE}", "<id>"),
    (rf"{_EDGE}0?0:00:00(?:[.,]0+)?", "<time>"),
    # Hexadecimal, and words in which letters and digits take turns, are made by a machine.
    (rf"{_EDGE}0x{_HEX}+|[A-Za-z0]*(?:0[A-Za-z]+0+[A-Za-z]|[A-Za-z]0+[A-Za-z]+0)[A-Za-z0]*", "<n>"),
    (
        rf"(^|[^A-Za-z0]){_HEX}*(?:0{_HEX}{{5}}|{_HEX}{{3}}0{_HEX}{{2}}|{_HEX}{{5}}0|{_HEX}{{8}}){_HEX}*{_EDGE}",
        "${1}<n>",
    ),
    (r"0+(?:[.,]0+)*", "<n>"),
    (r"(^|[^A-Za-z>])-<n>", "${1}<n>"),
)


@scalar(
    "message_template",
    "message_template(text)",
    Example("message_template('job 17 lost 10.0.0.5 after 2.5s')", "job <n> lost <ip> after <n>s"),
)
def message_template(call: Invocation) -> Scalar:
    """The text with `<n>`, `<id>`, `<ip>`, `<email>` and `<time>` for what varies, to group by.

    `<n>` is a number or a run of hexadecimal or mixed digits, and `<id>` a UUID or a MAC address.
    """
    return in_batches(parameters(call, STRICT_TEXT), STRING, _templates)


def _templates(texts: pl.Series) -> pl.Series:
    """Mask the variable parts of log messages.

    All digits become 0 first, so the regexes run on far fewer distinct texts.
    """
    zeroed = texts.str.replace_many(list("123456789"), ["0"] * 9)
    shapes = templates = zeroed.unique()
    for pattern, mask in _MASKS:
        templates = templates.str.replace_all(pattern, mask)
    return zeroed.replace_strict(shapes, templates, return_dtype=pl.String)
