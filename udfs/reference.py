"""Help for the built-in functions, from their declarations.

`python -m warre.udfs.reference > docs/reference/functions.md` writes the reference page, and with
the argument `trino` it writes `trino-functions.md`.
"""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby

from warre.core.dialects import SESSION_DIALECTS, WARRE, Dialect
from warre.udfs.registry import BuiltIn, Example, built_ins

_TITLES = {
    **dict.fromkeys(("json_output", "json_paths", "json_shapes", "json_values"), "JSON"),
    **dict.fromkeys(("json", "sql_json"), "JSON"),
    **dict.fromkeys(("arrays", "sequences"), "Arrays"),
    **dict.fromkeys(("messages", "networks", "user_agents"), "Logs"),
    **dict.fromkeys(("aggregates", "picks", "truths"), "Aggregates"),
    "analysis": "Math",
    "array_lambdas": "Arrays with lambdas",
    "bit_counts": "Bits",
    "making_times": "Dates",
    "matches": "Patterns",
    "moments": "Statistics",
    "nulls": "Conditional",
    "pieces": "Strings",
    "sketches": "Approximate aggregates",
    "tries": "Arithmetic",
    "url_escapes": "URLs",
    "urls": "URLs",
    "xml_paths": "XML",
}
_INTRODUCTION = """\
# Functions

These are Hive's built-in functions, the everyday ones of Spark SQL, and some for logs. They give
NULL for a NULL argument unless they say otherwise. `SHOW FUNCTIONS LIKE 'xpath*'` lists names, and
`DESCRIBE FUNCTION EXTENDED name` prints the help below. Regular expressions, date patterns and
formats are Java's, and may vary by row. [Calls](calls.md) covers lambdas, ORDER BY inside an
aggregate, and how the functions differ from Spark's.

The page comes from the declarations in `udfs/builtins/`, and the tests run every example.
To rewrite it, run `python -m warre.udfs.reference > docs/reference/functions.md`.
"""
_TRINOS_INTRODUCTION = """\
# Functions of Trino's dialect

These are the functions that a query has after `SET warre.dialect=trino`. `SHOW FUNCTIONS` and
`DESCRIBE FUNCTION` follow the dialect. [Trino's dialect](trino.md) covers its grammar and types.

The page comes from the declarations in `udfs/builtins/trino/`, and the tests run every example.
To rewrite it, run `python -m warre.udfs.reference trino > docs/reference/trino-functions.md`.
"""


def example_query(example: Example) -> str:
    return f"SELECT {example.expression}" + (f" FROM {example.rows}" if example.rows else "")


def description(function: BuiltIn, name: str, *, extended: bool) -> list[str]:
    """The lines that DESCRIBE FUNCTION prints."""
    summary, *details = (" ".join(paragraph.split()) for paragraph in function.help.split("\n\n"))
    lines = [f"{function.signature} - {summary}"]
    if extended:
        lines += details
        if synonyms := [other for other in function.names if other != name]:
            lines.append(f"Synonyms: {', '.join(synonyms)}")
        example = function.example
        lines += ["Example:", f"  > {example_query(example)};", f"  {example.result}"]
    return lines


def reference_page(dialect: Dialect = WARRE) -> str:
    declared = built_ins(dialect)
    hives = set(built_ins().values()) if dialect.overlay else set()
    own = sorted(set(declared.values()) - hives, key=lambda each: (_title(each), each.names))
    sections = ["\n".join(_section(*family)) for family in groupby(own, _title)]
    if not dialect.overlay:
        return "\n".join([_INTRODUCTION, *sections])
    shared = (_shared(name, declared[name]) for name in sorted(declared) if declared[name] in hives)
    listed = textwrap.fill(", ".join(shared) + ".", width=100)
    introduction = "These mean what they do [in the default dialect](functions.md):"
    return "\n".join(
        [_TRINOS_INTRODUCTION, *sections, f"## As in Hive\n\n{introduction}\n{listed}\n"]
    )


def _shared(name: str, function: BuiltIn) -> str:
    return f"`{name}`" if name in function.names else f"`{name}` (as `{function.names[0]}`)"


def _title(function: BuiltIn) -> str:
    return _TITLES.get(function.family, function.family.replace("_", " ").capitalize())


def _section(title: str, functions: Iterator[BuiltIn]) -> Iterator[str]:
    yield from (f"## {title}", "", "| Function | Meaning | Example |", "|---|---|---|")
    for function in functions:
        others = ", ".join(f"`{name}`" for name in function.names[1:])
        meaning = " ".join(function.help.split()) + (f" Also {others}." if others else "")
        example = example_query(function.example).removeprefix("SELECT ")
        cells = (f"`{function.signature}`", meaning, f"`{example}` → `{function.example.result}`")
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield ""


if __name__ == "__main__":
    sys.stdout.buffer.write(
        reference_page(*map(SESSION_DIALECTS.__getitem__, sys.argv[1:])).encode()
    )
