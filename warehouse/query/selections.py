"""Runs a SELECT, whose rows are computed as they are read."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace

import polars as pl

from warre.core.settings import OPTIMIZER, REWRITES_VALUES, TIME_ZONE, Settings
from warre.core.types.data_types import Field, holds_instants
from warre.query.engine import Engine
from warre.query.plan_cache import PreparedSelection
from warre.query.planning import job_for
from warre.result import Result
from warre.sql.analyzer.analyze import Selection
from warre.sql.optimizer.pipeline import Preparation
from warre.sql.plan.constant_columns import with_narrow_constants


def result_of(selection: Selection, engine: Engine) -> Result:
    return run_selection(prepare_selection(selection, engine), engine)


def prepare_selection(selection: Selection, engine: Engine) -> PreparedSelection:
    if engine.settings[REWRITES_VALUES]:
        selection = replace(selection, plan=with_narrow_constants(selection.plan))
    preparation = Preparation(selection.plan, optimize=engine.settings[OPTIMIZER])
    return PreparedSelection(selection.fields, preparation)


def run_selection(selection: PreparedSelection, engine: Engine) -> Result:
    fields = selection.fields
    zone = zone_of(fields, engine.settings)
    return Result(
        fields, _rows(selection.preparation, engine), zone, dialect=engine.settings.dialect
    )


def zone_of(fields: Sequence[Field], settings: Settings) -> str:
    return settings[TIME_ZONE] if any(holds_instants(field.type) for field in fields) else "UTC"


def _rows(plan: Preparation, engine: Engine) -> Generator[pl.DataFrame]:
    with job_for(plan, engine) as (job, prepared):
        yield from job.run(prepared)
