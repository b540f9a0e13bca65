"""SUMMARIZE: a row of figures for each column of a query, all from one pass over its rows."""

from __future__ import annotations

from decimal import Decimal

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import BIGINT, STRING, DataType, DecimalType, Field
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.query.selections import result_of
from warre.result import Result
from warre.sql.analyzer.analyze import Selection, analyze
from warre.sql.parser.syntax import parse_query
from warre.sql.statements.base import Summarize

_FIELDS = (
    *(Field(name, STRING) for name in ("column_name", "column_type", "min", "max")),
    Field("approx_unique", BIGINT),
    *(Field(name, data_types.DOUBLE) for name in ("avg", "std", "q25", "q50", "q75")),
    Field("count", BIGINT),
    Field("null_percentage", DecimalType(5, 2)),
)
_OF_PRIMITIVES = {
    "min": "CAST(min({}) AS VARCHAR)",
    "max": "CAST(max({}) AS VARCHAR)",
    "approx_unique": "approx_count_distinct({})",
}
_OF_NUMBERS = {
    "avg": "avg(CAST({} AS DOUBLE))",
    "std": "stddev_samp(CAST({} AS DOUBLE))",
    "quartiles": "approx_percentile(CAST({} AS DOUBLE), ARRAY[0.25, 0.5, 0.75])",
}


@handler
def summarize(statement: Summarize, engine: Engine) -> Result:
    query, environment = statement.query, environment_of(engine)
    source = analyze(query, environment)
    if not isinstance(source, Selection):
        raise SemanticError("SUMMARIZE takes a query, not a statement that writes")
    names = [f"c{place}" for place in range(len(source.fields))]
    wanted = {
        (name, figure): text.format(name)
        for name, field in zip(names, source.fields, strict=True)
        for figure, text in _figures_for(field.type).items()
    }
    if query.dialect.overlay:
        wanted = {key: text.replace("count_distinct", "distinct") for key, text in wanted.items()}
    inner = query.text[query.position(query.tree).offset :]
    text = f"SELECT count(*), {', '.join(wanted.values())} FROM ({inner}\n) t ({', '.join(names)})"
    figures = analyze(parse_query(text, dialect=query.dialect), environment)
    assert isinstance(figures, Selection)
    count, *values = pl.concat(result_of(figures, engine).frames()).row(0)
    found = dict(zip(wanted, values, strict=True))

    def row(name: str, field: Field) -> list[object]:
        plain = (found.get((name, key)) for key in (*_OF_PRIMITIVES, "avg", "std"))
        quartiles = found.get((name, "quartiles")) or [None] * 3
        nulls = round(Decimal(100 * (count - found[name, "given"])) / count, 2) if count else None
        return [field.name, str(field.type), *plain, *quartiles, count, nulls]

    schema = {field.name: data_types.polars_type(field.type) for field in _FIELDS}
    rows = list(map(row, names, source.fields))
    return Result(_FIELDS, [pl.DataFrame(rows, schema=schema, orient="row")])


def _figures_for(data_type: DataType) -> dict[str, str]:
    figures = {"given": "count({})"}
    if not data_types.is_complex(data_type) and data_type not in (
        data_types.BINARY,
        data_types.VOID,
    ):
        figures |= _OF_PRIMITIVES
    return figures | _OF_NUMBERS if data_types.is_numeric(data_type) else figures
