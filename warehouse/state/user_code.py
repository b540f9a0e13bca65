"""The code that a user has given a session, and the processes that run it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from uuid import uuid4

from warre.catalog.functions import StoredFunction
from warre.catalog.model import ViewDefinition
from warre.core.dialects import Dialect
from warre.core.errors import Conflict, Position, SemanticError, StorageError
from warre.core.types.data_types import Primitive
from warre.exec.python.pool import PythonWorkers
from warre.sql.analyzer.macros import Macro
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.udfs.python.functions import Code, UserFunction
from warre.udfs.registry import built_ins
from warre.udfs.reserved import is_reserved
from warre.user_paths import absolute_path


class UserCode:
    def __init__(self, catalog: SessionCatalog, activity: Activity, workers: PythonWorkers) -> None:
        self._catalog = catalog
        self.activity = activity
        self.workers = workers
        self.functions: dict[str, UserFunction] = {}  # the temporary ones, by name
        self.loaded: dict[str, UserFunction] = {}  # the permanent ones used so far, by id
        self.macros: dict[str, Macro] = {}
        self.resources: list[str] = []  # the paths that ADD FILE and ADD ARCHIVE gave
        self.archives: dict[str, str] = {}  # for each unpacked folder among them, its archive

    def visible_functions(self, view: ViewDefinition | None = None) -> VisibleFunctions:
        """A view sees only the temporary functions that existed when it was made."""
        if view is None:
            return VisibleFunctions(self, self._catalog, self._catalog.database, self.functions)
        known = {
            name: self.functions[name] for name in self.functions.keys() & view.temporary_functions
        }
        return VisibleFunctions(self, self._catalog, view.database, known, is_in_view=True)

    def function_names(self, dialect: Dialect) -> list[str]:
        permanent = self.visible_functions().permanent_names()
        return sorted({*built_ins(dialect), *self.functions, *self.macros, *permanent})

    def load_from_files(self, name: str, target: str, files: Mapping[str, bytes]) -> UserFunction:
        from warre.udfs.python.bundles import unbundle

        code = unbundle(target, files, self._catalog.store.scratch_folder() / uuid4().hex)
        return self.load(name, code)

    def load(self, name: str, code: Code) -> UserFunction:
        return self.workers.load(name, code, self.activity.cancellation)

    def with_files(self, texts: Sequence[str]) -> list[str]:
        """The resources plus these paths. A script finds each by its name, so names are unique."""
        by_name = {os.path.basename(path): path for path in self.resources}
        for path in map(absolute_path, texts):
            if not (os.path.isfile(path) or os.path.isdir(path)):
                raise StorageError(f"cannot add {path}: there is no such file or folder")
            earlier = by_name.pop(os.path.basename(path), path)
            if earlier != path:
                self.activity.warn(f"{path} replaces the added file of the same name, {earlier}")
            by_name[os.path.basename(path)] = path
        return list(by_name.values())


@dataclass(frozen=True, eq=False)
class VisibleFunctions(Mapping[str, UserFunction]):
    """The user's functions that a query can call, by name.

    Getting a permanent function loads it, which runs its code. Listing names and `in` run none.
    """

    user_code: UserCode
    catalog: SessionCatalog
    database: str
    temporary: Mapping[str, UserFunction]
    is_in_view: bool = False

    def __getitem__(self, name: str) -> UserFunction:
        if name in self.temporary:
            return self.temporary[name]
        if (stored := self.stored(name)) is None:
            raise KeyError(name)
        if stored.id not in self.user_code.loaded:
            self.user_code.loaded[stored.id] = self._load(stored)
        return self.user_code.loaded[stored.id]

    def __contains__(self, name: object) -> bool:
        return name in self.temporary or self.stored(str(name)) is not None

    def __iter__(self) -> Iterator[str]:
        permanent, prefix = self.permanent_names(), f"{self.database}."
        short = (name.removeprefix(prefix) for name in permanent if name.startswith(prefix))
        return iter({*self.temporary, *filterfalse(is_reserved, short), *permanent})

    def permanent_names(self) -> list[str]:
        names = self.catalog.metastore.functions.names()
        return [name for name in names if self._may_use(name.rpartition(".")[0])]

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def stored(self, name: str) -> StoredFunction | None:
        """Find a permanent function. As in Hive, built-ins and macros hide unqualified names."""
        if is_reserved(name) or name in self.user_code.macros:
            return None
        database, _, own_name = name.rpartition(".")
        found = self.catalog.metastore.functions.find(database or self.database, own_name)
        return found if found and self._may_use(found.database) else None

    def _may_use(self, database: str) -> bool:
        """A view's functions are those that its author could call."""
        account = self.catalog.account
        return self.is_in_view or account is None or account.rights().uses(database)

    def _load(self, stored: StoredFunction) -> UserFunction:
        files = self.catalog.metastore.functions.files(stored)
        if self.stored(stored.full_name) != stored:
            raise Conflict(f"function {stored.full_name} changed while this statement ran")
        return self.user_code.load_from_files(stored.full_name, stored.target, files)


def check_function_name(name: str, position: Position | None = None) -> None:
    if not re.fullmatch(r"\w+", name):
        message = f"a function's name has only letters, digits and _, unlike {name!r}"
        raise SemanticError(message, position)
    if name.lower() in map(str, Primitive):
        raise SemanticError(f"{name}(x) is a cast; choose another name", position)
