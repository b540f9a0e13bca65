"""Finds now, while someone is there to see them, the mistakes that would fail every run."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Table
from warre.core.errors import SemanticError, StorageError
from warre.guards.statements import check_statement
from warre.query.engine import Engine
from warre.query.planning import analyze_query, query_environment
from warre.sql.analyzer.analyze import Insertion
from warre.sql.analyzer.writes.inserts import DirectoryTarget
from warre.sql.parser.syntax import Syntax
from warre.sql.statements import nodes as sql
from warre.sql.statements.base import Query, Statement
from warre.sql.statements.names import NamedFiles, QualifiedName
from warre.sql.statements.views import RebuildMaterializedView
from warre.storage.fs.urls import is_url


class _NeedsThisSession(SemanticError):
    """A mistake that no later time will mend."""

    @property
    def kind(self) -> str:
        return SemanticError.__name__


def check_scheduled(statement: Statement, names_its_time: bool, engine: Engine) -> None:
    """If the statement names its time, a table or file that it lacks may yet come."""
    if engine.guard:
        engine.catalog.check_rights(statement)
        check_statement(statement, engine.guard, engine.catalog.find_table)
    if isinstance(statement, sql.CopyTo | sql.LoadData | sql.ExportTable | sql.ImportTable):
        _require_absolute(statement.path)
    try:
        match statement:
            case Query(query) | sql.CopyTo(query):
                _check_query(query, engine)
            case RebuildMaterializedView():
                engine.catalog.find_view(statement.name, materialized=True)
    except (SemanticError, StorageError) as error:
        if isinstance(error, _NeedsThisSession) or not names_its_time:
            raise
        engine.activity.warn(f"the scheduled query would fail if it ran now: {error.message}")


def _check_query(query: Syntax, engine: Engine) -> None:
    usual = query_environment(engine)

    def find_table(name: QualifiedName) -> Table:
        if (table := usual.find_table(name)).temporary:
            raise _NeedsThisSession(f"{table.name} is temporary, so no scheduled run would find it")
        return table

    def find_files(files: NamedFiles, folder: str) -> Table:
        if not folder:
            _require_absolute(files.path)
        return usual.find_files(files, folder)

    environment = replace(usual, find_table=find_table, find_files=find_files, macros={})
    analyzed = analyze_query(query, engine, environment)
    for target in analyzed.targets if isinstance(analyzed, Insertion) else ():
        if isinstance(target, DirectoryTarget):
            _require_absolute(target.path)


def _require_absolute(path: str) -> None:
    if not (path.startswith(("/", "~", "file:/")) or is_url(path)):
        raise _NeedsThisSession(
            f"{path!r} is a relative path, and a scheduler has another working directory; "
            "give the whole path"
        )
