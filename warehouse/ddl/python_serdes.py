"""Finds a table's Python parser when the table is defined, and records where it was."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from warre.catalog.model import Format
from warre.core.errors import SemanticError
from warre.core.types.data_types import Field
from warre.exec.python.serdes import PythonSerDes
from warre.state.user_code import UserCode
from warre.storage.formats.serdes.python import HOME, PREFIX, READS, is_python
from warre.udfs.python.loading import code_at, named_code


def with_parser_located(format: Format, user_code: UserCode) -> Format:
    """Record where a Python SerDe's code is, so that other sessions can load it too."""
    if not is_python(format):
        return format
    target, given = format.serde.removeprefix(PREFIX), format.properties.get(HOME)
    home = given and os.path.abspath(os.path.expanduser(given))
    code = code_at(target, home) if home else named_code(target, user_code.resources)
    facts = user_code.workers.load_parser(code, user_code.activity.cancellation)
    found = {READS: "file" if facts.reads_files else "line"}
    if home := home or facts.home:
        found[HOME] = home
    return replace(format, properties={**format.properties, **found})


def parser_fields(format: Format, user_code: UserCode) -> Sequence[Field]:
    """The columns that a parser's annotations give, if the format has a parser."""
    if not is_python(format):
        return ()
    target = format.serde.removeprefix(PREFIX)
    serdes = PythonSerDes(user_code.workers)
    parser = serdes.load(user_code.activity.cancellation, target, format.properties.get(HOME))
    try:
        return parser.fields()
    except SemanticError as error:
        raise SemanticError(
            f"{target} gives the table no columns, since {error.message}; "
            "annotate it as returning a dataclass, or list the columns"
        ) from None
