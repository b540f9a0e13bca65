"""Queries, rows and the catalog as the page gets them in JSON."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import polars as pl

from warre.catalog.model import TableName
from warre.catalog.names import split_database
from warre.core.errors import WarreError
from warre.core.types.data_types import is_numeric
from warre.display.cells import cell_texts
from warre.result import Result
from warre.server.live_rows import LiveRows
from warre.server.query import Query
from warre.session import Session
from warre.state.function_names import signatures
from warre.state.schedule_views import schedule_rows

Document = dict[str, Any]

_ROWS_SHOWN = 10_000
_CHARACTERS_LISTED = 300


def catalog(session: Session) -> Document:
    """Attached catalogs are only named, so that one whose server is down holds nothing up."""
    found = session.catalog.definitions_in(None).databases()
    return {
        "current": session.catalog.database,
        "databases": [{"name": each.name, "tables": _tables(session, each.name)} for each in found],
        "attached": session.catalog.attached.names(),
    }


def attached(session: Session, name: str) -> Document:
    """The databases of an attached catalog, or the tables of one of those."""
    try:
        if split_database(name)[0]:
            return {"tables": _tables(session, name)}
        return {
            "databases": [each.name for each in session.catalog.definitions_in(name).databases()]
        }
    except WarreError as error:
        return {"problem": error.message}


def _tables(session: Session, database: str) -> list[Document]:
    temporary_last = sorted(session.catalog.tables(database), key=lambda table: table.temporary)
    nouns = {t.name.table: "temporary" if t.temporary else t.noun for t in temporary_last}
    return [{"database": database, "name": n, "noun": nouns[n]} for n in sorted(nouns)]


def columns(session: Session, name: TableName) -> Document:
    """A table's columns, or none if it cannot be read, or was dropped after the page listed it."""
    table = None
    with suppress(WarreError):
        table = session.catalog.definitions(name.database).table(name)
    if table is None:
        return {"columns": []}
    return {
        "columns": [
            {
                "name": column.name,
                "type": str(column.type),
                "comment": column.comment,
                "is_partition": column in table.partition_columns,
            }
            for column in session.catalog.for_listing(table).all_columns
        ]
    }


def names(session: Session) -> Document:
    """For completion: the functions, and each column name of the current database once."""
    database, tables = session.catalog.database, []
    with suppress(WarreError):  # its catalog may have been detached
        tables = session.catalog.definitions_at_hand(split_database(database)[0]).tables(database)
    notes = {c.name: f"{c.type} of {t.name.table}" for t in reversed(tables) for c in t.all_columns}
    return {"functions": list(signatures(session.user_code)), "columns": sorted(notes.items())}


def schedules(session: Session) -> Document:
    rows = schedule_rows(session.catalog.metastore.schedules, session.engine.user)
    return {"schedules": [row._asdict() for row in rows]}


def summary(query: Query) -> Document:
    """`is_active` is read first, so that when it is false, the fields read after it are final."""
    return {
        "is_active": not query.has_ended,
        "id": query.id,
        "state": query.state,
        "text": query.text.strip()[:_CHARACTERS_LISTED],
        "client": query.client,
        "submitted": query.submitted,
        "seconds": (query.ended or time.time()) - query.submitted,
        "row_count": query.row_count if query.fields else None,
        "rows_affected": query.rows_affected,
    }


def details(query: Query) -> Document:
    return {
        **summary(query),
        "text": query.text.strip(),
        "is_text_whole": query.is_text_whole,
        "has_rows": _has_rows(query),
        "error": _error(query.error) if query.error else None,
        "script": _script(query) if query.error else None,
        "live": _live(query.live) if query.live else None,
        "can_list_rejects": query.faults is not None,
        "log": query.log.copy(),
        "rejects": [asdict(reject) for reject in query.rejects],
        "stages": [asdict(stage) for stage in query.progress()],
    }


def first_rows(query: Query) -> Document:
    """A query's first rows, for the console.

    Each cell is its text or null, since JavaScript would round a long number.
    """
    frame = query.page(0, _ROWS_SHOWN)
    return _rows(frame, query.result(), frame.height == query.row_count)


def live_rows(live: LiveRows) -> Document:
    latest = live.latest
    return _rows(latest.rows, latest.form, live.is_stream or latest.rows.height == latest.total)


def _rows(frame: pl.DataFrame, result: Result, is_whole: bool) -> Document:
    return {
        "columns": [
            {"name": field.name, "type": str(field.type), "is_numeric": is_numeric(field.type)}
            for field in result.fields
        ],
        "rows": cell_texts(frame, result).rows(),
        "is_whole": is_whole,
    }


def _live(live: LiveRows) -> Document:
    latest = live.latest
    return {
        "edition": latest.number,
        "is_stream": live.is_stream,
        "total": latest.total,
        "kept": latest.rows.height,
    }


def _has_rows(query: Query) -> bool:
    return bool(query.fields) and query.is_readable and query.is_open and not query.is_closed


def _script(query: Query) -> Document | None:
    if (words := query.script.summary()) is None:
        return None
    steps = [step._asdict() for step in query.script.steps]
    return {"summary": words, "total": query.script.total, "steps": steps}


def _error(error: WarreError) -> Document:
    at = error.position
    position = at and {"line": at.line, "column": at.column, "excerpt": at.excerpt()}
    return {"kind": error.kind, "message": error.message, "position": position}
