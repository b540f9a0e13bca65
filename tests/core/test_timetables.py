from datetime import datetime

import pytest

from warre.core.errors import SemanticError
from warre.core.timetables import Cron, Every, Timetable


def times(recurrence, start, count):
    """The clocks of the next due moments in New York. Each must lead back to the one before."""
    timetable = Timetable(recurrence, "America/New_York")
    moments = [timetable.after(timetable.moment(datetime.fromisoformat(start)))]
    while len(moments) < count:
        moments.append(timetable.after(moments[-1]))
        assert timetable.before(moments[-1]) == moments[-2]
    return [f"{timetable.clock(moment):%a %d %H:%M}" for moment in moments]


@pytest.mark.parametrize(
    ("recurrence", "expected"),
    [
        (Cron("0 0 9 ? * 2 *"), ["Mon 03 09:00", "Mon 10 09:00"]),
        (Cron("0 0 9 ? * 1,7"), ["Sat 01 09:00", "Sun 02 09:00"]),
        (Cron("0 0 9 ? * 2/2"), ["Mon 03 09:00", "Wed 05 09:00"]),
        (Cron("0 0 9 ? * thu-FRI"), ["Thu 06 09:00", "Fri 07 09:00"]),
        (Cron("0 0 9 ? * 6#3"), ["Fri 21 09:00", "Fri 18 09:00"]),
        (Cron("0 0 9 ? * 6L"), ["Fri 28 09:00", "Fri 25 09:00"]),
        (Cron("0 0 9 L * ?"), ["Mon 31 09:00", "Wed 30 09:00"]),
        (Cron("0 */10 * * * ? *"), ["Sat 01 00:10", "Sat 01 00:20"]),
        (Cron("30 2 * * 2"), ["Tue 04 02:30", "Tue 11 02:30"]),
        (Every(6, "HOUR", 300), ["Sat 01 00:05", "Sat 01 06:05"]),
        (Every(90, "MINUTE"), ["Sat 01 01:30", "Sat 01 03:00"]),
    ],
    ids=str,
)
def test_due_times(recurrence, expected):
    assert times(recurrence, "2025-03-01", 2) == expected


@pytest.mark.parametrize("daily", [Every(1, "DAY", 9000), Cron("30 2 * * *")], ids=str)
def test_a_time_that_the_clocks_leave_out_comes_an_hour_later(daily):
    assert times(daily, "2025-03-08", 3) == ["Sat 08 02:30", "Sun 09 03:30", "Mon 10 02:30"]


@pytest.mark.parametrize("daily", [Every(1, "DAY", 5400), Cron("30 1 * * *")], ids=str)
def test_a_time_that_the_clocks_repeat_counts_once(daily):
    assert times(daily, "2025-11-02", 2) == ["Sun 02 01:30", "Mon 03 01:30"]


@pytest.mark.parametrize("hourly", [Every(1, "HOUR"), Cron("0 * * * *")], ids=str)
def test_an_hourly_timetable_keeps_its_pace(hourly):
    assert times(hourly, "2025-11-02", 3) == ["Sun 02 01:00", "Sun 02 01:00", "Sun 02 02:00"]
    assert times(hourly, "2025-03-09", 3) == ["Sun 09 01:00", "Sun 09 03:00", "Sun 09 04:00"]


@pytest.mark.parametrize("text", ["", "daily", "0 0 25 * * ?", "0 0 9 ? * 0", "R * * * *"])
def test_a_wrong_cron_expression_is_refused(text):
    with pytest.raises(SemanticError, match="not a cron expression"):
        times(Cron(text), "2025-03-01", 1)
