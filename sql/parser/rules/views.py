"""CREATE, ALTER, DROP and SHOW of views and materialized views."""

from __future__ import annotations

from functools import partial

from warre.core.dialects import Dialect
from warre.core.errors import SemanticError, Unsupported
from warre.sql.parser import clauses
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.row_formats import parse_file_format, parse_row_format
from warre.sql.parser.rules.show import parse_in_database, parse_pattern
from warre.sql.parser.rules.tables import CREATE_OPENINGS, parse_final_query
from warre.sql.parser.syntax import Syntax
from warre.sql.statements import views
from warre.sql.statements.base import Statement
from warre.sql.statements.grants import SetOwner
from warre.sql.statements.names import Name, PartitionSpec, QualifiedName
from warre.sql.statements.nodes import CreateTable
from warre.storage.table_formats import lake_kind


def _create_view(cursor: Cursor, or_replace: bool, temporary: bool) -> Statement:
    """[IF NOT EXISTS] name [(column [COMMENT 'text'], ...)] [option]... AS query"""
    position = cursor.position
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    if if_not_exists and or_replace:
        raise SemanticError("OR REPLACE and IF NOT EXISTS cannot be combined", position)
    name = _view_name(cursor)
    columns = cursor.parenthesized(_column) if cursor.next_is("(") else ()
    options = clauses.parse_options(cursor, _VIEW_OPTIONS)
    cursor.expect("AS")
    return views.CreateView(
        name,
        *_query_and_text(cursor, options.get("IN DIALECT")),
        if_not_exists=if_not_exists,
        or_replace=or_replace,
        temporary=temporary,
        columns=columns,
        partitioned_on=options.get("PARTITIONED ON", ()),
        comment=options.get("COMMENT"),
        properties=options.get("TBLPROPERTIES", {}),
    )


def _view_name(cursor: Cursor) -> QualifiedName:
    return clauses.parse_qualified_name(cursor, "a view name")


def _column(cursor: Cursor) -> views.ViewColumn:
    name = cursor.name("a column name")
    return views.ViewColumn(name, cursor.string_after("COMMENT", "a comment"))


def _column_names(cursor: Cursor) -> tuple[Name, ...]:
    return cursor.parenthesized(lambda inside: inside.name("a column name"))


def _query_and_text(cursor: Cursor, dialect: Dialect | None = None) -> tuple[Syntax, str]:
    start = cursor.position.offset
    query = parse_final_query(cursor, dialect or cursor.dialect)
    return query, cursor.text[start : cursor.tokens[-1].end + 1]


def _alter_view(cursor: Cursor) -> Statement:
    """name [AS] (action | query)"""
    name = _view_name(cursor)
    cursor.take("AS")
    if action := cursor.take(*_ACTIONS):
        return _ACTIONS[action](cursor, name)
    return views.CreateView(name, *_query_and_text(cursor), or_replace=True, must_exist=True)


def _rename(cursor: Cursor, name: QualifiedName) -> Statement:
    return views.RenameView(name, _view_name(cursor))


def _set_owner(cursor: Cursor, name: QualifiedName) -> Statement:
    return SetOwner(name, clauses.parse_principal(cursor))


def _set_properties(cursor: Cursor, name: QualifiedName) -> Statement:
    return views.ChangeViewProperties(name, given=clauses.parse_properties(cursor))


def _unset_properties(cursor: Cursor, name: QualifiedName) -> Statement:
    """[IF EXISTS] ('key', ...)"""
    if_exists = bool(cursor.take("IF EXISTS"))
    keys = cursor.parenthesized(lambda inside: inside.string("a key"))
    return views.ChangeViewProperties(name, removed=keys, if_exists=if_exists)


def _add_partitions(cursor: Cursor, name: QualifiedName) -> Statement:
    """[IF NOT EXISTS] PARTITION (...)..."""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    specs = [_partition(cursor)]
    while cursor.take(",") or cursor.next_is("PARTITION"):
        specs.append(_partition(cursor))
    if cursor.at("LOCATION"):
        raise SemanticError("a view's partition has no files, and so no LOCATION", cursor.position)
    return views.AddViewPartitions(name, tuple(specs), if_not_exists)


def _drop_partitions(cursor: Cursor, name: QualifiedName) -> Statement:
    """[IF EXISTS] PARTITION (column operator constant, ...), ..."""
    if_exists = bool(cursor.take("IF EXISTS"))
    specs = cursor.separated(partial(_partition, comparisons=True))
    return views.DropViewPartitions(name, specs, if_exists)


def _partition(cursor: Cursor, comparisons: bool = False) -> PartitionSpec:
    cursor.expect("PARTITION")
    return clauses.parse_partition_spec(cursor, comparisons)


def _drop_view(cursor: Cursor, materialized: bool) -> Statement:
    """[IF EXISTS] name"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return views.DropView(_view_name(cursor), if_exists, materialized)


def _show_views(cursor: Cursor, materialized: bool) -> Statement:
    """[IN database] [[LIKE] pattern]"""
    show = views.ShowMaterializedViews if materialized else views.ShowViews
    return show(parse_in_database(cursor), parse_pattern(cursor))


def _create_materialized_view(cursor: Cursor) -> Statement:
    """[IF NOT EXISTS] name [ENABLE REWRITE | DISABLE REWRITE] [option]... AS query"""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    name = _view_name(cursor)
    rewrite_enabled = cursor.take("ENABLE REWRITE", "DISABLE REWRITE") != "DISABLE REWRITE"
    options = clauses.parse_options(cursor, _MATERIALIZED_OPTIONS)
    cursor.refuse("STORED BY", within="a materialized view that is")
    if (format := options.get("STORED AS")) and (kind := lake_kind(format)):
        raise Unsupported(f"a materialized view cannot be stored in {kind.title}", name.position)
    cursor.expect("AS")
    table = CreateTable(
        name,
        if_not_exists=if_not_exists,
        comment=options.get("COMMENT"),
        row_format=options.get("ROW FORMAT"),
        file_format=options.get("STORED AS"),
        location=options.get("LOCATION"),
        properties=options.get("TBLPROPERTIES", {}),
        partition_names=options.get("PARTITIONED ON") or options.get("PARTITIONED BY", ()),
    )
    query, text = _query_and_text(cursor, options.get("IN DIALECT"))
    return views.CreateMaterializedView(table, query, text, rewrite_enabled)


def _alter_materialized_view(cursor: Cursor) -> Statement:
    """name (REBUILD [FULL] [CASCADE] | ENABLE REWRITE | DISABLE REWRITE | SET OWNER ...)"""
    name = _view_name(cursor)
    if cursor.take(*clauses.OWNER_PHRASES):
        return _set_owner(cursor, name)
    action = cursor.expect("REBUILD", "ENABLE REWRITE", "DISABLE REWRITE")
    if action == "REBUILD":
        return _rebuild(cursor, name)
    return views.SetRewrite(name, enabled=action == "ENABLE REWRITE")


def _rebuild(cursor: Cursor, name: QualifiedName) -> Statement:
    """[FULL] [CASCADE]"""
    is_full, cascades = bool(cursor.take("FULL")), bool(cursor.take("CASCADE"))
    return views.RebuildMaterializedView(name, is_full, cascades)


_COMMON_OPTIONS = {
    "COMMENT": clauses.parse_comment,
    "TBLPROPERTIES": clauses.parse_properties,
    "IN DIALECT": clauses.parse_dialect,
}
_VIEW_OPTIONS = {**_COMMON_OPTIONS, "PARTITIONED ON": _column_names}
_MATERIALIZED_OPTIONS = {
    **_VIEW_OPTIONS,
    "PARTITIONED BY": _column_names,
    "ROW FORMAT": parse_row_format,
    "STORED AS": parse_file_format,
    "LOCATION": clauses.parse_location,
}
_ACTIONS = {
    "RENAME TO": _rename,
    "SET TBLPROPERTIES": _set_properties,
    "UNSET TBLPROPERTIES": _unset_properties,
    "ADD": _add_partitions,
    "DROP": _drop_partitions,
    **dict.fromkeys(clauses.OWNER_PHRASES, _set_owner),
}

RULES: dict[str, Rule] = {
    **{
        f"{words} VIEW": partial(_create_view, or_replace=again, temporary=brief)
        for words, (again, brief) in CREATE_OPENINGS.items()
    },
    "ALTER VIEW": _alter_view,
    "DROP VIEW": partial(_drop_view, materialized=False),
    "SHOW VIEWS": partial(_show_views, materialized=False),
    "CREATE MATERIALIZED VIEW": _create_materialized_view,
    "ALTER MATERIALIZED VIEW": _alter_materialized_view,
    "REFRESH MATERIALIZED VIEW": lambda cursor: _rebuild(cursor, _view_name(cursor)),
    "DROP MATERIALIZED VIEW": partial(_drop_view, materialized=True),
    "SHOW MATERIALIZED VIEWS": partial(_show_views, materialized=True),
}
