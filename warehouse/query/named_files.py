"""Finds the files that a statement names in place of a table."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from warre.catalog.model import LocationKind, Table
from warre.query.engine import Engine
from warre.sql.statements.names import NamedFiles, QualifiedName
from warre.state.streams import is_stream, stream_label
from warre.user_paths import glob_of_all, path_or_url, table_location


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
            self._found[key] = self.engine.catalog.lakes.opened(self._table(files, folder))
        return self._found[key]

    def _table(self, files: NamedFiles, folder: str) -> Table:
        from warre.storage.tables.undeclared import undeclared_table

        format, properties, guard = files.format, files.properties, self.engine.guard
        warn = self.engine.activity.warn
        if not (guard or files.more_paths) and is_stream(files.path):
            if files.path not in self._saved:
                self._saved[files.path] = self.engine.catalog.streams.saved(files.path)
            label, copy = stream_label(files.path), self._saved[files.path]
            table = undeclared_table(label, copy, LocationKind.FILE, format, properties, warn)
            return replace(table, temporary=True)
        written = (files.path, *files.more_paths)
        paths = [path_or_url(path, folder) if folder else path for path in written]
        if guard:
            guard.check_properties(properties)
            for path in paths:
                guard.check_reading(path)
        path = glob_of_all(paths) if files.more_paths else paths[0]
        if guard and files.more_paths:
            guard.check_reading(path)
        return undeclared_table(", ".join(written), *table_location(path), format, properties, warn)
