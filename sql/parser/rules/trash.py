"""SHOW TRASH, RESTORE TABLE and PURGE TRASH."""

from __future__ import annotations

from warre.sql.parser.clauses import parse_qualified_name
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements.trash import PurgeTrash, RestoreTable, ShowTrash


def _show(cursor: Cursor) -> ShowTrash:
    """[FROM table]"""
    return ShowTrash(parse_qualified_name(cursor) if cursor.take("FROM", "IN") else None)


def _restore(cursor: Cursor) -> RestoreTable:
    """table [FROM 'id'] [AS table]"""
    table = parse_qualified_name(cursor)
    entry_id = cursor.string_after("FROM", "an id from SHOW TRASH")
    return RestoreTable(
        table, entry_id, parse_qualified_name(cursor) if cursor.take("AS") else None
    )


def _purge(cursor: Cursor) -> PurgeTrash:
    """'id' | FROM table | ALL"""
    if cursor.take("ALL"):
        return PurgeTrash()
    if cursor.take("FROM"):
        return PurgeTrash(table=parse_qualified_name(cursor))
    return PurgeTrash(entry_id=cursor.string("an id from SHOW TRASH"))


RULES: dict[str, Rule] = {"SHOW TRASH": _show, "RESTORE TABLE": _restore, "PURGE TRASH": _purge}
