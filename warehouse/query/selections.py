"""Runs a SELECT, whose rows are computed as they are read."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

import polars as pl

from warre.core.settings import REWRITES_VALUES, TIME_ZONE
from warre.core.types.data_types import holds_instants
from warre.query.engine import Engine
from warre.query.planning import job_for
from warre.result import Result
from warre.sql.analyzer.analyze import Selection
from warre.sql.plan.constant_columns import with_narrow_constants
from warre.sql.plan.nodes import Plan


def result_of(selection: Selection, engine: Engine) -> Result:
    if engine.settings[REWRITES_VALUES]:
        selection = replace(selection, plan=with_narrow_constants(selection.plan))
    fields = selection.fields
    zone = engine.settings[TIME_ZONE] if any(holds_instants(f.type) for f in fields) else "UTC"
    return Result(fields, _rows(selection.plan, engine), zone, dialect=engine.settings.dialect)


def _rows(plan: Plan, engine: Engine) -> Generator[pl.DataFrame]:
    with job_for(plan, engine) as (job, prepared):
        yield from job.run(prepared)
