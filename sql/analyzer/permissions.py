"""What the analyzer asks before a statement reads or writes a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from warre.catalog.model import Table
from warre.catalog.privileges import Privilege


class Permissions:
    """These allow everything. `warre.grants` has those of a server's users."""

    def readable_columns(self, table: Table, views: Sequence[Table]) -> frozenset[str] | None:
        """The columns that may be read, or None for the whole table with its virtual columns.

        `views` are those through which the table is reached, innermost last.
        """
        return None

    def check_write(self, table: Table, privilege: Privilege, columns: Iterable[str] = ()) -> None:
        """Raise Forbidden unless these columns, or else whole rows, may be written so."""

    def controls(self, view: Table) -> bool:
        """Whether the session could redefine the view, so that its macros may take part in it."""
        return True

    def sees_through(self, view: Table) -> bool:
        """Whether the session may read all that the view reads, so that it hides nothing."""
        return True


UNRESTRICTED = Permissions()
