"""Abbreviations of time zones, such as PostgreSQL writes after the time in its log."""

from __future__ import annotations

from datetime import timedelta

import polars as pl

from warre.core.values.time_zones import HOURS_AHEAD, java_zone, to_utc, zone_in_text

ABBREVIATION = "|".join(HOURS_AHEAD)


def abbreviated_instant(clock: pl.Expr, name: pl.Expr, log_zone: str) -> pl.Expr:
    """The instant of a local time with a zone's abbreviation.

    The log's own zone is tried first. Otherwise an ambiguous abbreviation, such as CST, gives NULL.
    """
    readings: list[pl.Expr] = []
    if isinstance(zone := java_zone(log_zone), str):
        for utc in (to_utc(clock, zone, "earliest"), to_utc(clock, zone, "latest")):
            own_name = utc.dt.convert_time_zone(zone).dt.strftime("%Z")
            readings.append(pl.when(own_name == name).then(utc))
    offsets = {n: ahead for n in HOURS_AHEAD if isinstance(ahead := zone_in_text(n), timedelta)}
    readings.append(clock - name.replace_strict(offsets, default=None, return_dtype=pl.Duration()))
    return pl.coalesce(readings).dt.replace_time_zone("UTC")
