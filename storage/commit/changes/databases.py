"""Changes to databases, and to the functions and views in them, which have no data files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from warre.catalog.functions import StoredFunction
from warre.catalog.metastore import Metastore
from warre.catalog.model import DEFAULT_DATABASE, Database, Table
from warre.core.errors import Conflict, SemanticError
from warre.storage.commit.changes.base import Change
from warre.storage.commit.changes.tables import DropTable
from warre.storage.commit.file_changes import Delivery
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState


@dataclass(frozen=True)
class CreateDatabase(Change):
    database: Database
    if_not_exists: bool = False

    def prepare(self, scope: Scope) -> None:
        scope.check_location(self.database.location)

    def apply(self, state: CommitState) -> None:
        if state.metastore.database(self.database.name) is None:
            state.metastore.add_database(self.database)
            state.deliveries.append(Delivery(None, self.database.location))
        elif not self.if_not_exists:
            raise SemanticError(f"database {self.database.name} already exists")


@dataclass(frozen=True)
class AlterDatabase(Change):
    old: Database
    new: Database

    def prepare(self, scope: Scope) -> None:
        scope.check_location(self.new.location)

    def apply(self, state: CommitState) -> None:
        if state.database(self.old.name) != self.old:
            raise Conflict(f"database {self.old.name} was changed while this statement ran")
        state.metastore.replace_database(self.new)


@dataclass(frozen=True)
class DropDatabase(Change):
    name: str
    cascade: bool = False

    def prerequisites(self, metastore: Metastore) -> Iterable[Change]:
        return map(DropTable, metastore.tables(self.name)) if self.cascade else ()

    def apply(self, state: CommitState) -> None:
        name, database = self.name, state.database(self.name)
        if name == DEFAULT_DATABASE:
            raise SemanticError("the default database cannot be dropped")
        if tables := state.metastore.table_names(name):
            raise SemanticError(
                f"database {name} still has tables, such as {tables[0]}; drop them, or add CASCADE"
            )
        if not self.cascade and (functions := state.metastore.functions.names_in(name)):
            raise SemanticError(
                f"database {name} still has functions, such as {functions[0]}; "
                "drop them, or add CASCADE"
            )
        state.metastore.remove_database(name)
        state.vacated.append(database.location)


@dataclass(frozen=True)
class CreateFunction(Change):
    function: StoredFunction
    files: Mapping[str, bytes]
    or_replace: bool = False

    def apply(self, state: CommitState) -> None:
        function, functions = self.function, state.metastore.functions
        state.database(function.database)
        if self.or_replace:
            functions.remove(function.database, function.name)
        elif functions.find(function.database, function.name):
            raise Conflict(f"function {function.full_name} was created while this statement ran")
        functions.add(function, self.files)


@dataclass(frozen=True)
class DropFunction(Change):
    function: StoredFunction

    def apply(self, state: CommitState) -> None:
        state.metastore.functions.remove(self.function.database, self.function.name)


@dataclass(frozen=True)
class CreateView(Change):
    view: Table
    if_not_exists: bool = False

    def prepare(self, scope: Scope) -> None:
        if self.view.temporary:  # a sweep drops those of a session that has no folder
            scope.context.workspace.folder()

    def apply(self, state: CommitState) -> None:
        if state.is_name_free(self.view, self.if_not_exists):
            state.metastore.add_table(self.view)


@dataclass(frozen=True)
class ReplaceView(Change):
    old: Table
    new: Table

    def prepare(self, scope: Scope) -> None:
        CreateView(self.new).prepare(scope)

    def apply(self, state: CommitState) -> None:
        with state.metastore.grants.handing_over(self.old, self.new):
            DropTable(self.old).apply(state)
            CreateView(self.new).apply(state)
