"""Copies rows to and from other databases, which needs the `sqlalchemy` extra."""

from importlib.util import find_spec

from warre.core.errors import Unsupported

if find_spec("sqlalchemy") is None:
    raise Unsupported("other databases need SQLAlchemy: pip install 'warre[sqlalchemy]'")
