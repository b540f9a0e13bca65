"""Reads and runs the SQL test files, whose format README.md gives."""

import codecs
import difflib
import gzip
import re
from dataclasses import dataclass, field
from pathlib import Path

from warre.core.errors import Internal, WarreError
from warre.display.formats import text_chunks
from warre.display.style import Style

_DIRECTIVE = re.compile(
    r"--(\|) ?(.*)|-- (ordered)()|-- (contains|lacks|error|warning|file|bytes): (.*)"
)


class Mismatch(Exception):
    """A step did not go as its file says."""

    def __init__(self, line, message):
        super().__init__(message)
        self.line = line


@dataclass
class DataFile:
    path: str
    escaped: bool
    rows: list[str] = field(default_factory=list)

    def run(self, session, warnings):
        if self.escaped:
            data = codecs.escape_decode("".join(self.rows).encode())[0]
        else:
            data = "".join(f"{row}\n" for row in self.rows).encode()
        path = Path(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


@dataclass
class Statement:
    line: int
    sql: str
    rows: list[str] = field(default_factory=list)
    expected: dict[str, list[str]] = field(default_factory=dict)

    def run(self, session, warnings):
        warnings.clear()
        try:
            output = "".join(text_chunks(session.execute(self.sql), session, Style()))
        except Internal as error:
            error.add_note(f"in the statement on line {self.line}: {self.sql}")
            raise
        except WarreError as error:
            self._check_error(error)
        else:
            self._check_output(output)
        self._check_warnings(warnings)

    def _check_error(self, error):
        if "error" not in self.expected:
            self._fail(f"FAILED: {error.kind}: {error}")
        for expected in self.expected["error"]:
            kind, _, text = expected.partition(": ")
            if error.kind != kind or text not in str(error):
                self._fail(f"expected {expected}\nbut got  {error.kind}: {error}")

    def _check_output(self, output):
        if "error" in self.expected:
            self._fail(f"expected {self.expected['error'][0]}\nbut it succeeded\n{output}")
        for text in self.expected.get("contains", ()):
            if text not in output:
                self._fail(f"expected {text!r} in\n{output}")
        for text in self.expected.get("lacks", ()):
            if text in output:
                self._fail(f"expected no {text!r} in\n{output}")
        if self.rows or not self.expected.keys() & {"contains", "lacks"}:
            self._check_rows(output.split("\n")[:-1])

    def _check_rows(self, rows):
        arrange = list if "ordered" in self.expected else sorted
        expected, actual = arrange(self.rows), arrange(rows)
        if expected != actual:
            difference = difflib.unified_diff(expected, actual, "expected", "actual", lineterm="")
            self._fail("\n".join(difference))

    def _check_warnings(self, warnings):
        expected = self.expected.get("warning", ())
        for text in expected:
            if not any(text in warning for warning in warnings):
                self._fail(f"expected a warning with {text!r}, but got {warnings}")
        for warning in warnings:
            if not any(text in warning for text in expected):
                self._fail(f"WARNING: {warning}")

    def _fail(self, message):
        raise Mismatch(self.line, f"{self.sql}\n{message}") from None


def read_steps(text):
    steps, pending = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if pending or (line.strip() and not line.startswith("--")):
            pending.append(line)
            if line.rstrip().endswith(";"):
                sql = "\n".join(pending).rstrip().removesuffix(";")
                steps.append(Statement(number - len(pending) + 1, sql))
                pending = []
        elif directive := _DIRECTIVE.fullmatch(line):
            _apply(steps, number, *(part for part in directive.groups() if part is not None))
    if pending:
        raise Mismatch(number - len(pending) + 1, "no line ends this statement with ';'")
    return steps


def _apply(steps, line, name, value):
    if name in ("file", "bytes"):
        steps.append(DataFile(value, escaped=name == "bytes"))
    elif name == "|" and steps:
        steps[-1].rows.append(value)
    elif steps and isinstance(steps[-1], Statement):
        steps[-1].expected.setdefault(name, []).append(value)
    else:
        raise Mismatch(line, "this comment must follow a statement")
