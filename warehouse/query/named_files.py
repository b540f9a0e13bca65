"""Finds the files that a statement names in place of a table."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from warre.catalog.model import LocationKind, Table
from warre.query.engine import Engine
from warre.sql.statements.nodes import NamedFiles, QualifiedName
from warre.state.streams import is_stream, stream_label
from warre.user_paths import path_or_url, table_location


def find_source(name: QualifiedName | NamedFiles, engine: Engine) -> Table:
    if isinstance(name, NamedFiles):
        return FileFinder(engine)(name)
    return engine.catalog.find_relation(name)


@dataclass(frozen=True)
class FileFinder:
    """Serves one statement, in which files that are named twice are examined once."""

    engine: Engine
    _found: dict[str, Table] = field(default_factory=dict)
    _saved: dict[str, str] = field(default_factory=dict)

    def __call__(self, files: NamedFiles, folder: str = "") -> Table:
        """A relative path starts at `folder`, or else at the working directory."""
        key = repr((files, folder))
        if key not in self._found:
            self._found[key] = self._table(files, folder)
        return self._found[key]

    def _table(self, files: NamedFiles, folder: str) -> Table:
        from warre.storage.tables.undeclared import undeclared_table

        format, properties, guard = files.format, files.properties, self.engine.guard
        if not guard and is_stream(files.path):
            if files.path not in self._saved:
                self._saved[files.path] = self.engine.catalog.streams.saved(files.path)
            label, copy = stream_label(files.path), self._saved[files.path]
            table = undeclared_table(label, copy, LocationKind.FILE, format, properties)
            return replace(table, temporary=True)
        path = path_or_url(files.path, folder) if folder else files.path
        if guard:
            guard.check_pattern(path)
            guard.check_properties(properties)
        return undeclared_table(files.path, *table_location(path), format, properties)
