"""SHOW COUNTERS."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import BIGINT, STRING, Field
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import ShowCounters
from warre.state.activity import Activity


@handler
def show_counters(_: ShowCounters, activity: Activity) -> Result:
    # As in Java, a total wraps around at 64 bits.
    rows = [(name, (n + 2**63) % 2**64 - 2**63) for name, n in activity.counters.items()]
    frame = pl.DataFrame(rows, {"counter": pl.String, "total": pl.Int64}, orient="row")
    return Result([Field("counter", STRING), Field("total", BIGINT)], [frame])
