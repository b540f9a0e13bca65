"""Tells the author of a query that fails, but is valid Trino, how to run it as it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from warre.core.dialects import HIVE, TRINO, WARRE, Dialect
from warre.core.errors import ParseError, SemanticError, UnknownTable, Unsupported, WarreError
from warre.core.settings import DIALECT
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.sql.analyzer.analyze import analyze
from warre.sql.analyzer.environment import no_files
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.statements.base import Explain, Query


@contextmanager
def suggesting_trino(text: str, engine: Engine) -> Iterator[None]:
    """What Hive's dialect takes too is a likely mistake, and its error has a better remedy."""
    try:
        yield
    except (ParseError, SemanticError, Unsupported) as error:
        may_help = engine.settings.dialect == WARRE and not isinstance(error, UnknownTable)
        if may_help and _is_valid(text, TRINO, engine) and not _is_valid(text, HIVE, engine):
            error.message += f"; this is valid in Athena's dialect: SET {DIALECT.key}=trino"
        raise


def _is_valid(text: str, dialect: Dialect, engine: Engine) -> bool:
    """Whether the statement has a query that can be analyzed. Nothing is read or run."""
    # A query that works need not load these.
    from warre.sql.statements.nodes import CreateTable
    from warre.sql.statements.views import CreateView

    try:
        statement = parse_statement(text, dialect=dialect)
        match statement.statement if isinstance(statement, Explain) else statement:
            case Query(syntax) | CreateView(query=syntax) | CreateTable(query=syntax) if syntax:
                analyze(syntax, replace(environment_of(engine), find_files=no_files))
                return True
    except WarreError:
        pass
    return False
