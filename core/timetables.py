"""When a scheduled query is due. A moment is a whole number of seconds since 1970."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from warre.core.errors import SemanticError
from warre.core.values.time_zones import python_zone

UNIT_SECONDS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86_400}

_HOUR = timedelta(hours=1)
_FIRST_CLOCK = datetime(1970, 1, 1)
_MOST_YEARS_APART = 30
_LONGEST_GAP = _MOST_YEARS_APART * 366 * UNIT_SECONDS["DAY"]
_QUARTZ_WEEKDAY = re.compile(r"(?<![/#\d])\d+")
_RANDOM_FIELD = re.compile(r"(?<![a-z])[hr](?![a-z])", re.IGNORECASE)


class Recurrence(ABC):
    """A pattern of clock times, in no particular zone."""

    @abstractmethod
    def next_clock(self, clock: datetime) -> datetime | None: ...

    @property
    @abstractmethod
    def is_hourly(self) -> bool:
        """Whether it leaves out no hour of a day."""


@dataclass(frozen=True)
class Every(Recurrence):
    """Equal steps, counted from `offset` seconds after the midnight that began 1970."""

    count: int
    unit: str
    offset: int = 0

    def __str__(self) -> str:
        at = f" AT '{_FIRST_CLOCK + timedelta(seconds=self.offset):%H:%M:%S}'" * bool(self.offset)
        return f"EVERY {self.count} {self.unit}{'S' * (self.count > 1)}{at}"

    @property
    def is_hourly(self) -> bool:
        return self._step <= _HOUR

    @property
    def _step(self) -> timedelta:
        return timedelta(seconds=self.count * UNIT_SECONDS[self.unit])

    def next_clock(self, clock: datetime) -> datetime:
        start = _FIRST_CLOCK + timedelta(seconds=self.offset)
        return clock + self._step - (clock - start) % self._step


@dataclass(frozen=True)
class Cron(Recurrence):
    """Quartz's six or seven fields, which Hive takes, or the five of a crontab."""

    expression: str

    def __str__(self) -> str:
        return f"CRON '{self.expression}'"

    @property
    def is_hourly(self) -> bool:
        return self._fields()[2] in ("*", "*/1", "0/1", "0-23")

    def next_clock(self, clock: datetime) -> datetime | None:
        from croniter import CroniterBadDateError, CroniterError, croniter

        try:
            clocks = croniter(
                " ".join(self._fields()),
                clock,
                second_at_beginning=True,
                max_years_between_matches=_MOST_YEARS_APART,
            )
            following: datetime = clocks.get_next(datetime)
        except CroniterBadDateError:
            return None
        except CroniterError:
            raise self._invalid() from None
        return following

    def _fields(self) -> list[str]:
        """As croniter reads them: seconds first, and Sunday as 0."""
        fields = self.expression.upper().split()
        if len(fields) not in (5, 6, 7) or _RANDOM_FIELD.search(self.expression):
            raise self._invalid()
        if len(fields) == 5:
            return ["0", *fields]
        weekdays = _QUARTZ_WEEKDAY.sub(self._unix_weekday, "7" if fields[5] == "L" else fields[5])
        fields[5] = re.sub(r"^(\d)L$", r"L\1", weekdays)
        return fields

    def _unix_weekday(self, number: re.Match[str]) -> str:
        if number[0] not in tuple("1234567"):
            raise self._invalid()
        return str(int(number[0]) - 1)

    def _invalid(self) -> SemanticError:
        return SemanticError(
            f"{self.expression!r} is not a cron expression that Warre reads; write 'second minute "
            "hour day month weekday [year]', with weekdays 1-7 or SUN-SAT, as in "
            "'0 30 2 ? * MON-FRI', or a crontab's five fields, as in '30 2 * * 1-5'"
        )


@dataclass(frozen=True)
class Timetable:
    """A recurrence on the clocks of a zone.

    When the clocks change, an hourly one keeps its pace. For any other, a time that is left out
    comes an hour later, and one that is repeated counts once.
    """

    recurrence: Recurrence
    zone: str

    def clock(self, moment: int) -> datetime:
        return datetime.fromtimestamp(moment, python_zone(self.zone)).replace(tzinfo=None, fold=0)

    def moment(self, time: datetime) -> int:
        return int(time.replace(tzinfo=time.tzinfo or python_zone(self.zone)).timestamp())

    def after(self, moment: int) -> int | None:
        """The first due moment after this one, if there is any."""
        now = self.clock(moment)
        clock = self.recurrence.next_clock(now)
        if clock and self.recurrence.is_hourly and clock - now <= _HOUR:
            return moment + (clock - now).seconds
        # A time that the clocks left out within the last hour is still to come.
        clock = self.recurrence.next_clock(min(now, self.clock(moment - 3600) + _HOUR))
        while clock and self.moment(clock) <= moment:
            clock = self.recurrence.next_clock(clock)
        return self.moment(clock) if clock else None

    def before(self, moment: int) -> int:
        """The last due moment before this one, or a moment long ago if there was none."""
        earlier = range(moment - _LONGEST_GAP, moment)
        return earlier.start + bisect_left(earlier, moment, key=lambda m: self.after(m) or moment)

    def between(self, first: int, last: int) -> Iterator[int]:
        """The due moments in this range, both ends included."""
        moment = self.after(first - 1)
        while moment is not None and moment <= last:
            yield moment
            moment = self.after(moment)
