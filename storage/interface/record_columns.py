"""The virtual columns of a table of text. They are NULL in files of other formats."""

from __future__ import annotations

from warre.catalog.model import TableColumn
from warre.core.types.data_types import BIGINT, STRING

LINE_NUMBER = TableColumn(-4, "input__line__number", BIGINT)
"""The line of its file at which the row starts, from 1, once the file is decompressed."""

RAW_TEXT = TableColumn(-5, "input__raw__text", STRING)
"""The line or lines that the row was read from."""

RECORD_COLUMNS = (LINE_NUMBER, RAW_TEXT)
