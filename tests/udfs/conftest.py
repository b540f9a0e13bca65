from datetime import UTC, datetime

import pytest

from warre.core.settings import Settings
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.constants import evaluate
from warre.udfs.binding import FunctionContext


@pytest.fixture
def call():
    """`call("concat", Literal("a", STRING), ...)` gives the result as a Python value."""

    def call(name, *arguments, settings=None):
        texts = {"hive.local.time.zone": "US/Pacific", **(settings or {})}
        function_context = FunctionContext(
            Settings(texts), "default", datetime(2024, 1, 2, tzinfo=UTC)
        )
        return evaluate(ExpressionBuilder(function_context).call(name, arguments))

    return call
