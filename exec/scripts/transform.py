"""TRANSFORM: streams rows through a program as lines of text, and reads rows back."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from warre.core.context import Reject, TaskContext
from warre.core.errors import DataError, UserCodeError
from warre.core.forks import temporary_folder
from warre.core.frames.sizes import slices_of
from warre.core.types.data_types import BINARY, STRING, Field, is_complex
from warre.core.values.text_forms import display_text
from warre.exec.scripts.command import prepare_launch
from warre.exec.scripts.environment import variables_of
from warre.exec.scripts.pipes import ScriptFailure, ScriptPipes
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Script, Transform
from warre.storage.formats.base import Fault
from warre.storage.formats.serdes.delimited import NOT_UTF8, DelimitedCodec
from warre.storage.formats.serdes.delimited_fields import FieldSyntax
from warre.storage.formats.text.lines import LineTooLong, line_blocks
from warre.storage.formats.text.rejected_lines import faults_of, rejected_lines, with_text

_BLOCK_BYTES = 2 << 20
_MOST_LINES_KEPT = 1000
_JSON_SERDE = "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe"


def run_script(
    transform: Transform, rows: Iterator[pl.DataFrame], context: TaskContext
) -> Iterator[pl.DataFrame]:
    """Pipe rows through a TRANSFORM script. Closing the iterator kills the script.

    As in Hive, the script is not started if there are no rows.
    """
    script = transform.script
    blocks = _Encoder(transform).blocks(rows)
    if (first := next(blocks, None)) is None:
        return
    decoder = _Decoder(transform, context)
    variables = variables_of(script.settings, context.task_number)
    with temporary_folder(context.scratch, "script-") as folder:
        launch = prepare_launch(
            script.command, script.resources, variables, Path(folder).absolute()
        )
        try:
            with ScriptPipes(launch, chain([first], blocks), context) as pipes:
                for lines in line_blocks(pipes.read, _BLOCK_BYTES):
                    yield decoder.rows(lines)
        except ScriptFailure as failure:
            raise UserCodeError(f"script {script.command!r} {failure}{_hint(script)}") from None
        except LineTooLong as error:
            raise UserCodeError(f"in the output of script {script.command!r}, {error}") from None


def _hint(script: Script) -> str:
    added = set(map(os.path.basename, script.resources))
    for word in script.command.split():
        if not os.path.isabs(word) and os.path.isfile(word) and os.path.normpath(word) not in added:
            name = os.path.basename(word)
            return f"\nA script runs in its own folder: ADD FILE {word}, and refer to it as {name}."
    return ""


class _Decoder:
    """Reads a script's output, and reports as rejects the lines that it cannot read in full."""

    def __init__(self, transform: Transform, context: TaskContext) -> None:
        self._script = script = transform.script
        self._names = [column.key for column in transform.fields]
        self._counters = context.counters
        self._source = f"script {script.command!r}"
        self._place = f"the output of {self._source} in task {context.task_number}"
        self._next_line, self._room = 1, _MOST_LINES_KEPT
        rest = {"serialization.last.column.takes.rest": "true"} if script.rest_in_last else {}
        fields = [Field(column.name, column.type) for column in transform.fields]
        self._codec = DelimitedCodec(fields, {**script.output_format.properties, **rest})

    def rows(self, lines: bytes) -> pl.DataFrame:
        rows, faults = self._codec.decode(lines)
        if self._script.rest_in_last:  # with no AS, a line need not have a tab
            faults = {fault: faults[fault] for fault in faults.keys() & {NOT_UTF8}}
        if faults:
            self._report(lines, faults)
        self._next_line += rows.height
        return rows.rename(dict(zip(rows.columns, self._names, strict=True)))

    def _report(self, lines: bytes, masks: dict[Fault, pl.Series]) -> None:
        faults = with_text(faults_of(masks, self._next_line), lines, self._next_line, "utf-8")
        found = rejected_lines(self._place, faults)
        place, line, _, reason = found.row(0)
        self._counters.reject(Reject(self._source, found.height, place, line, reason))
        if self._room > 0:
            self._counters.rejected_output.append(found.head(self._room).rechunk())
            self._room -= found.height


class _Encoder:
    """Writes a script's input, and refuses a value that would shift the fields after it."""

    def __init__(self, transform: Transform) -> None:
        self._command = transform.script.command
        self._arguments = transform.arguments
        self._format = transform.script.input_format
        self._syntax = FieldSyntax.of(self._format.properties)
        self._fields = [
            Field(c.name, STRING if self._as_shown(c) else c.type) for c in self._arguments
        ]
        self._values = [
            (display_text(pl.nth(i), c.type) if self._as_shown(c) else pl.nth(i)).alias(str(i))
            for i, c in enumerate(self._arguments)
        ]

    def blocks(self, frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
        codec = DelimitedCodec(self._fields, self._format.properties)
        for frame in frames:
            for piece in slices_of(frame, _BLOCK_BYTES):
                rows = piece.select(self._values)
                lines = codec.encode(rows)
                if self._stray_separator(lines, *rows.shape):
                    self._refuse(rows)
                yield lines

    def _as_shown(self, column: Column) -> bool:
        """Whether a column is passed in display form: JSON if complex, text if binary.

        Hive does this when there is no ROW FORMAT.
        """
        is_special = is_complex(column.type) or column.type is BINARY
        return is_special and self._format.serde == _JSON_SERDE

    def _stray_separator(self, lines: bytes, height: int, width: int) -> str | None:
        """A separator that occurs inside a value of the encoded rows, or None.

        With a single field the delimiter is harmless, since the field is the whole line.
        """
        expected = {"\n": height, "\r": 0}
        if len(self._arguments) > 1 and not self._syntax.escape:
            expected[self._syntax.separators[0]] = height * (width - 1)
        return next((c for c, count in expected.items() if lines.count(c.encode()) > count), None)

    def _refuse(self, rows: pl.DataFrame) -> None:
        for field, values in zip(self._fields, rows, strict=True):
            lines = DelimitedCodec([field], self._format.properties).encode(values.to_frame())
            if stray := self._stray_separator(lines, rows.height, 1):
                raise DataError(
                    f"a value of column {field.name} holds {stray!r}, which would shift the "
                    f"fields that script {self._command!r} reads; replace it with regexp_replace, "
                    r"or put ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' ESCAPED BY '\\' "
                    "before USING"
                )
