"""The functions that a warehouse keeps, as a session loads them and a query finds them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

from warre.catalog.functions import StoredFunction
from warre.catalog.model import ViewDefinition
from warre.core.errors import Conflict
from warre.udfs.python.functions import UserFunction
from warre.udfs.registry import built_ins

if TYPE_CHECKING:
    from warre.session import Session


@dataclass(frozen=True, eq=False)
class VisibleFunctions(Mapping[str, UserFunction]):
    """The `temporary` functions and the permanent ones. Only getting one runs any of its code."""

    session: Session
    database: str
    temporary: Mapping[str, UserFunction]

    @classmethod
    def of(cls, session: Session) -> VisibleFunctions:
        return cls(session, session.database, session.user_functions)

    @classmethod
    def for_view(cls, session: Session, view: ViewDefinition) -> VisibleFunctions:
        """A temporary function that is newer than the view does not change its meaning."""
        known = session.user_functions.keys() & view.temporary_functions
        return cls(session, view.database, {name: session.user_functions[name] for name in known})

    def __getitem__(self, name: str) -> UserFunction:
        if name in self.temporary:
            return self.temporary[name]
        if (stored := self.stored(name)) is None:
            raise KeyError(name)
        if stored.id not in self.session.loaded_functions:
            self.session.loaded_functions[stored.id] = self._load(stored)
        return self.session.loaded_functions[stored.id]

    def __contains__(self, name: object) -> bool:
        return name in self.temporary or self.stored(str(name)) is not None

    def __iter__(self) -> Iterator[str]:
        catalog = self.session.store.metastore.functions
        short = (name for name in catalog.names_in(self.database) if name not in built_ins())
        return iter({*self.temporary, *short, *catalog.names()})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def stored(self, name: str) -> StoredFunction | None:
        """As in Hive, a name with no database means a built-in function or a macro first."""
        if name in built_ins() or name in self.session.macros:
            return None
        database, _, own_name = name.rpartition(".")
        return self.session.store.metastore.functions.find(database or self.database, own_name)

    def _load(self, stored: StoredFunction) -> UserFunction:
        files = self.session.store.metastore.functions.files(stored)
        if self.stored(stored.full_name) != stored:
            raise Conflict(f"function {stored.full_name} changed while this statement ran")
        return load_from_files(stored.full_name, stored.target, files, self.session)


def load_from_files(
    name: str, target: str, files: Mapping[str, bytes], session: Session
) -> UserFunction:
    from warre.udfs.python.bundles import unbundle

    code = unbundle(target, files, session.store.scratch_folder() / uuid4().hex)
    return session.python_workers.load(name, code, session.cancellation)
