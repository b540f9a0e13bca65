"""Java's names for time zones, and moving timestamps between a zone and UTC."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.values.datetimes import MICROS_PER_DAY

Zone = str | timedelta
"""An IANA name, or a fixed offset from UTC."""

_DAY = timedelta(days=1)
_OFFSET = re.compile(r"GMT([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?")
_OFFSET_START = re.compile(r"^(?:UTC?)?(?=[+-])")
_SHORT_IDS = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "EST": "GMT-5",
    "HST": "GMT-10",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "MST": "GMT-7",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}
HOURS_AHEAD = {
    "GMT": 0,
    "UTC": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "MET": 1,
    "MEST": 2,
    "EET": 2,
    "EEST": 3,
    "WAT": 1,
    "CAT": 2,
    "SAST": 2,
    "EAT": 3,
    "MSK": 3,
    "PKT": 5,
    "IST": 5.5,
    "ICT": 7,
    "WIB": 7,
    "HKT": 8,
    "SGT": 8,
    "PHT": 8,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "ACST": 9.5,
    "ACDT": 10.5,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "HST": -10,
    "AKST": -9,
    "AKDT": -8,
    "PST": -8,
    "PDT": -7,
    "MST": -7,
    "MDT": -6,
    "CST": -6,
    "CDT": -5,
    "EST": -5,
    "EDT": -4,
    "AST": -4,
    "ADT": -3,
    "NST": -3.5,
    "NDT": -2.5,
    "BRT": -3,
    "BRST": -2,
    "ART": -3,
}
_AMBIGUOUS = ("AST", "BST", "CST", "IST")  # CST is Chicago's, and also China's
_ROWS_PER_PROBE = 16


def java_zone(name: str) -> Zone:
    """Look up a zone as `TimeZone.getTimeZone` does: an unknown name means GMT."""
    return _known_zone(_SHORT_IDS.get(name, name)) or timedelta()


def strict_zone(name: str) -> Zone | None:
    """As `ZoneId.of`, which also takes `Z`, `+08:00` and `UTC+8`."""
    return _known_zone(offset_name(name))


def zone_in_text(name: str) -> Zone | None:
    """The zone that follows a time, which may also be an abbreviation such as `PDT`."""
    if name in HOURS_AHEAD and name not in _AMBIGUOUS:
        return timedelta(hours=HOURS_AHEAD[name])
    return strict_zone("Z" if name == "z" else name)


def zone_name(text: str) -> str | None:
    """The name that `java_zone` knows for a zone or an offset in any letter case, if it has one."""
    for name in (text, offset_name(text.upper())):
        if _known_zone(_SHORT_IDS.get(name, name)) is not None:
            return name
    return _names_by_capitals().get(text.upper())


@cache
def _names_by_capitals() -> dict[str, str]:
    return {name.upper(): name for name in available_timezones() if "/" in name}


def offset_name(name: str) -> str:
    """The name with an offset spelt as `java_zone` knows it."""
    return _OFFSET_START.sub("GMT", "UTC" if name == "Z" else name)


def python_zone(name: str) -> tzinfo:
    zone = java_zone(name)
    return timezone(zone) if isinstance(zone, timedelta) else ZoneInfo(zone)


@lru_cache(maxsize=1024)
def _known_zone(name: str) -> Zone | None:
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return -offset if found[1] == "-" else offset
    if name in ("UTC", "Etc/UTC"):
        return timedelta()
    if not name[:1].isalpha():
        return None
    try:
        pl.Series(dtype=pl.Datetime()).dt.replace_time_zone(name)
    except pl.exceptions.ComputeError:
        return None
    return name


def from_utc(moment: pl.Expr, zone: Zone) -> pl.Expr:
    if isinstance(zone, timedelta):
        return moment + zone if zone else moment
    return _shifted(moment, lambda utc: utc.dt.convert_time_zone(zone).dt.replace_time_zone(None))


def to_utc(moment: pl.Expr, zone: Zone, repeated: Literal["earliest", "latest"]) -> pl.Expr:
    """Convert local times to UTC.

    Around a change of offset, `repeated` chooses for a time that occurs twice, and a time that is
    skipped takes the old offset.
    """
    if isinstance(zone, timedelta):
        return moment - zone if zone else moment

    def shown_at(local: pl.Expr) -> pl.Expr:
        zoned = local.dt.replace_time_zone(zone, ambiguous=repeated, non_existent="null")
        return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)

    return _shifted(moment, lambda at: pl.coalesce(shown_at(at), shown_at(at - _DAY) + _DAY))


def _shifted(moment: pl.Expr, shift: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    """Apply `shift`, which is slow since it looks up each row's offset.

    Most batches have a single offset. If a probe of each day confirms that, it is simply added.
    """
    shifted = shift(pl.first())

    def kernel(moments: pl.Series) -> pl.Series:
        if (daily := _each_day_of(moments)) is not None:
            offsets = daily.to_frame().select(shifted - pl.first()).to_series()
            if offsets.n_unique() == 1:
                return moments + offsets.head(1)
        return moments.to_frame().select(shifted).to_series()

    return over_batches(kernel, [moment], pl.Datetime("us"))


def _each_day_of(moments: pl.Series) -> pl.Series | None:
    """Times a day apart that span the moments, or None unless they are far fewer than the rows."""
    first, last = moments.to_physical().min(), moments.to_physical().max()
    if not (isinstance(first, int) and isinstance(last, int)):
        return None
    days = range(first, last + MICROS_PER_DAY, MICROS_PER_DAY)
    return (
        pl.Series(days).cast(moments.dtype) if len(days) * _ROWS_PER_PROBE < len(moments) else None
    )
