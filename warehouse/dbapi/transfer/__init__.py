"""Copies rows to and from other databases, which needs the `sqlalchemy` extra."""

from warre.core.extras import require_extra

require_extra("sqlalchemy", "copying from or to another database", "sqlalchemy")
