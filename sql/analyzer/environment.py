"""What the analyzer is told about the world outside the statement."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from warre.catalog.model import Table, TableName, ViewDefinition
from warre.core.dialects import Dialect
from warre.core.errors import SemanticError
from warre.sql.analyzer.macros import Macro
from warre.sql.analyzer.permissions import UNRESTRICTED, Permissions
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.plan.nodes import Plan
from warre.sql.statements.names import NamedFiles, QualifiedName
from warre.storage.interface.source import AsOf
from warre.udfs.python.functions import UserFunction


def no_files(files: NamedFiles, folder: str) -> Table:
    raise SemanticError("files cannot be read here")


def _no_versions(table: Table, as_of: AsOf) -> Table:
    raise SemanticError("AS OF cannot be used here")


def _no_pivot_values(plan: Plan) -> Sequence[Sequence[object]]:
    raise SemanticError(
        "here the columns must be known beforehand, so PIVOT must list them with IN"
    )


def _no_audit_log() -> Table:
    raise SemanticError("the audit log cannot be read here")


@dataclass(frozen=True)
class Environment:
    """`find_table` gives a table or a view, or raises. `resources` are ADD FILE's paths.

    `find_files` gives a table for some files, from the folder at which a relative path starts.
    `table_as_of` gives a table as it was at an earlier version or time.
    `schema_rows` gives the rows of a view of `information_schema`, by its name, for a dialect.
    `functions_for_view` gives the `user_functions` of a view's query.
    `check_code` raises if the session may not run a script or Python of its own.
    `permissions` say which tables and columns the session may read and write.
    `pivot_values` runs the plan that finds the columns of a PIVOT.
    With `prints_result`, a value whose type no table has may be given as its text.
    """

    builder: ExpressionBuilder
    find_table: Callable[[QualifiedName], Table]
    user_functions: Mapping[str, UserFunction] = field(default_factory=dict)
    resources: tuple[str, ...] = ()
    macros: Mapping[str, Macro] = field(default_factory=dict)
    audit_records: Callable[[], Table] = _no_audit_log
    schema_rows: Callable[[TableName, Dialect], Sequence[Sequence[object]]] = lambda *_: ()
    functions_for_view: Callable[[ViewDefinition], Mapping[str, UserFunction]] = lambda _: {}
    check_code: Callable[[str], None] = lambda _: None
    find_files: Callable[[NamedFiles, str], Table] = no_files
    table_as_of: Callable[[Table, AsOf], Table] = _no_versions
    pivot_values: Callable[[Plan], Sequence[Sequence[object]]] = _no_pivot_values
    prints_result: bool = False
    permissions: Permissions = UNRESTRICTED

    def inside(self, view: ViewDefinition) -> Environment:
        return replace(self.in_dialect(view.dialect), user_functions=self.functions_for_view(view))

    def in_dialect(self, dialect: Dialect) -> Environment:
        """The environment for stored SQL, which keeps the dialect in which it was written."""
        function_context = self.builder.function_context
        settings = function_context.settings.in_dialect(dialect)
        build = ExpressionBuilder
        if dialect.strict_types:
            from warre.sql.expr.trino.builder import TrinoBuilder

            build = TrinoBuilder
        return replace(self, builder=build(replace(function_context, settings=settings)))
