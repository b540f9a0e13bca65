"""Results as streams of text: Hive's tabs, Beeline's formats, JSON and Markdown.

Each format is an expression that makes the text of a row, so no Python runs for each one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import polars as pl

from warre.core.settings import PRINT_HEADER
from warre.core.types.data_types import BINARY, is_numeric, is_text
from warre.core.values.formulas import FormulaEscaper
from warre.display.cells import cell_texts, in_zone, spelled_out
from warre.display.json_text import json_object
from warre.display.style import AUTO, Style
from warre.result import Result
from warre.session import Session

_CHUNK_ROWS = 100_000
_MEASURED_ROWS = 1000  # Beeline's --incrementalBufferRows
_WIDEST_COLUMN = 50  # Beeline's --maxColumnWidth

_MARKUP = r"[\\`*\[\]<>|&~$]"
_EMPHASIS = r"\b_|_\b"  # inside a word, an underscore is only itself


def text_chunks(result: Result, session: Session, style: Style) -> Iterator[str]:
    """Runs of whole lines, as the rows arrive."""
    if not result.fields:
        return iter(())
    format = "hive" if style.format == AUTO else style.format
    if style.header is None:
        style = replace(style, header=format != "hive" or session.settings[PRINT_HEADER])
    return styled_chunks(result, replace(style, format=format), session.activity.warn)


def styled_chunks(result: Result, style: Style, warn: Callable[[str], None]) -> Iterator[str]:
    """Like `text_chunks`, for a style whose format and header are already decided."""
    return _WRITERS[style.format](_Source(result, style, warn))


@dataclass(frozen=True)
class _Source:
    result: Result
    style: Style
    warn: Callable[[str], None]

    def frames(self) -> Iterator[pl.DataFrame]:
        for frame in self.result.frames():
            yield from frame.iter_slices(_CHUNK_ROWS)

    def texts(self) -> Iterator[pl.DataFrame]:
        return (cell_texts(frame, self.result) for frame in self.frames())

    def names(self) -> pl.DataFrame:
        """The header, as one more row of texts."""
        return pl.DataFrame({f"text {at}": [f.name] for at, f in enumerate(self.result.fields)})

    def cells(self) -> list[pl.Expr]:
        return [pl.nth(at).fill_null(self.style.null) for at in range(len(self.result.fields))]


def _hive(source: _Source) -> Iterator[str]:
    header = [source.names()] if source.style.header else []
    for texts in chain(header, source.texts()):
        yield _joined(texts, "\t", source.style.null)


def _separated(separator: str, needs_quotes: str, source: _Source) -> Iterator[str]:
    style, fields = source.style, source.result.fields
    free_texts = [at for at, f in enumerate(fields) if is_text(f.type) or f.type is BINARY]
    escaper = FormulaEscaper()

    def lines(texts: pl.DataFrame, suspects: Sequence[int]) -> str:
        if style.escapes_formulas:
            texts = escaper.escaped(texts, suspects)
        quoting = texts.select(pl.all().str.contains(needs_quotes) | (pl.all() == style.null))
        texts = texts.with_columns(
            pl.when(mark).then(_quoted(pl.col(mark.name))).otherwise(mark.name).alias(mark.name)
            for mark in quoting
            if mark.any()
        )
        return _joined(texts, separator, style.null)

    if style.header:
        yield lines(source.names(), range(len(fields)))
    for texts in source.texts():
        yield lines(texts, free_texts)
    if escaper.count:
        source.warn(escaper.warning("--escapeFormulas=false"))


def _quoted(text: pl.Expr) -> pl.Expr:
    return '"' + text.str.replace_all('"', '""', literal=True) + '"'


def _table(source: _Source) -> Iterator[str]:
    cells = list(map(spelled_out, source.cells()))
    names, rest = source.names().select(cells), (texts.select(cells) for texts in source.texts())
    first = names.clear()
    for texts in rest:
        first = first.vstack(texts)
        if first.height >= _MEASURED_ROWS:
            break
    lengths = names.vstack(first).select(pl.all().str.len_chars().max()).row(0)
    widths = [min(length + 1, _WIDEST_COLUMN) for length in lengths]

    rule = f"+-{'-+-'.join('-' * width for width in widths)}-+\n"
    yield rule
    if source.style.header:
        centred = (f"{name:^{width}}" for name, width in zip(names.row(0), widths, strict=True))
        yield f"| {' | '.join(centred)} |\n{rule}"
    line = _between_bars([pl.nth(at).str.pad_end(width) for at, width in enumerate(widths)])
    for texts in chain([first], rest):
        yield _lines(texts, line)
    yield rule


def _vertical(source: _Source) -> Iterator[str]:
    names = source.names().row(0)
    width = max(map(len, names)) + 2
    pairs = zip(names, source.cells(), strict=True)
    record = pl.concat_str(name.ljust(width) + cell + "\n" for name, cell in pairs)
    return (_lines(texts, record) for texts in source.texts())


def _markdown(source: _Source) -> Iterator[str]:
    line = _between_bars(list(map(_without_markup, source.cells())))
    if source.style.header:
        rules = ("---:" if is_numeric(field.type) else "---" for field in source.result.fields)
        yield f"{_lines(source.names(), line)}| {' | '.join(rules)} |\n"
    for texts in source.texts():
        yield _lines(texts, line)


def _without_markup(text: pl.Expr) -> pl.Expr:
    text = text.str.replace_all(_MARKUP, r"\$0")
    escaped = text.str.replace_all("_", r"\_", literal=True)
    text = pl.when(text.str.contains(_EMPHASIS)).then(escaped).otherwise(text)
    return spelled_out(text.str.replace_all(r"\r?\n", "<br>"))


def _json_lines(source: _Source) -> Iterator[str]:
    line = json_object(*in_zone(source.result))
    return (_lines(frame, line) for frame in source.frames())


def _json(source: _Source) -> Iterator[str]:
    """One array, with a row on each line."""
    held = ""  # a line, until it is known whether a comma must end it
    yield "[\n"
    for lines in filter(None, _json_lines(source)):
        end = lines.rfind("\n", 0, -1) + 1
        yield (held + lines[:end]).replace("\n", ",\n")
        held = lines[end:]
    yield held + "]\n"


def _between_bars(cells: Sequence[pl.Expr]) -> pl.Expr:
    return "| " + pl.concat_str(cells, separator=" | ") + " |"


def _lines(frame: pl.DataFrame, line: pl.Expr) -> str:
    return _joined(frame.lazy().with_columns(line=line).select("line").collect())


def _joined(texts: pl.DataFrame, separator: str = "\t", null: str = "") -> str:
    return texts.write_csv(
        include_header=False, separator=separator, null_value=null, quote_style="never"
    )


_WRITERS: dict[str, Callable[[_Source], Iterator[str]]] = {
    "hive": _hive,
    "table": _table,
    "vertical": _vertical,
    "csv2": partial(_separated, ",", r'[,"\r\n]'),
    "tsv2": partial(_separated, "\t", r'^"|[\t\r\n]'),
    "json": _json,
    "jsonl": _json_lines,
    "markdown": _markdown,
}
