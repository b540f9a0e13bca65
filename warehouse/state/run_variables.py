"""The variables that a run of a scheduled query has, which stay unexpanded in its definition."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from warre.sql.parser.lexemes import BLANK

if TYPE_CHECKING:
    from warre.core.timetables import Timetable

_NAMES = ("scheduled_time", "scheduled_date", "previous_scheduled_time", "previous_scheduled_date")
_REFERENCE = re.compile(rf"\$\{{(?:hivevar:)?({'|'.join(_NAMES)})\}}")
_DEFINITION = re.compile(
    rf"{BLANK.pattern}(?:create(?:\s++or\s++replace)?|alter)\s++scheduled\b", re.I | re.S
)


def uses_run_variables(text: str) -> bool:
    return _REFERENCE.search(text) is not None


def is_left_for_a_run(reference: re.Match[str]) -> bool:
    """Whether this `${name}` is a run's variable, in the definition of a scheduled query."""
    return bool(_REFERENCE.fullmatch(reference[0]) and _DEFINITION.match(reference.string))


def with_run_variables(text: str, timetable: Timetable, moment: int) -> str:
    """The statement as it is run for that moment."""
    if not uses_run_variables(text):
        return text
    clock, previous = timetable.clock(moment), timetable.clock(timetable.before(moment))
    values = dict(zip(_NAMES, (clock, clock.date(), previous, previous.date()), strict=True))
    return _REFERENCE.sub(lambda reference: str(values[reference[1]]), text)
