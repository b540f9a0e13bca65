from datetime import UTC, datetime

import pytest

from warre.catalog.model import Table, TableColumn, TableKind, TableName
from warre.core.errors import unknown_name
from warre.core.settings import Settings
from warre.core.types.data_types import INT, STRING
from warre.sql.analyzer.analyze import analyze
from warre.sql.analyzer.environment import Environment
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.parser.syntax import parse_query
from warre.storage.formats.registry import PARQUET
from warre.udfs.binding import FunctionContext

COLUMNS = (TableColumn(1, "a", INT), TableColumn(2, "b", STRING))
TABLE = Table("t", TableName("default", "t"), TableKind.MANAGED, COLUMNS, (), "t", PARQUET)


def find_table(name):
    if name.name != "t":
        raise unknown_name("table", name.name, ["t"])
    return TABLE


@pytest.fixture
def analyzed():
    """Analyzes a statement in a world with one table, `t (a INT, b STRING)`."""
    builder = ExpressionBuilder(FunctionContext(Settings(), "default", datetime.now(UTC)))
    return lambda text: analyze(parse_query(text), Environment(builder, find_table))
