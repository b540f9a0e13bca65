"""The shell's output: it runs a statement, and shows its progress and its result."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, SegmentLines

from warre.control_characters import visible
from warre.core.errors import SemanticError, StorageError
from warre.display.charts import draw_bars, draw_lines
from warre.display.formats import text_chunks
from warre.display.kept_rows import Keeper, KeptRows
from warre.display.numbers import describe_run
from warre.display.pager import page
from warre.display.progress import live_progress
from warre.display.stage_boxes import draw_stages
from warre.display.style import AUTO, FORMATS, Style, format_named
from warre.display.tables import Line, draw_table, draw_whole_table
from warre.display.terminal import Interrupts, write
from warre.exec.explain import counted, explain
from warre.exec.stage_graph import StageGraph
from warre.result import Result
from warre.session import Session

_KEPT_ROWS = 10_000
_FORMATS_BY_SUFFIX = {
    ".csv": "csv2",
    ".tsv": "tsv2",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".md": "markdown",
}


class Screen:
    def __init__(
        self, session: Session, interrupts: Interrupts, style: Style | None = None
    ) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        self.timing = True
        self.pager = True
        self.max_rows = 40
        self.path: Path | None = None
        self._session = session
        self._interrupts = interrupts
        self._style = style or Style()
        self._last: KeptRows | None = None
        self._own_files: set[Path] = set()

    @property
    def format(self) -> str:
        return self._style.format

    def set_format(self, name: str) -> None:
        if format_named(name) not in FORMATS:
            raise SemanticError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
        self._style = replace(self._style, format=format_named(name))

    def send_to(self, path: str | Path | None) -> None:
        """Write later results to a file, or to the terminal if None. It must be new or ours."""
        file = None if path is None else Path(path).expanduser().absolute()
        if file:
            if file not in self._own_files and file.exists():
                raise StorageError(f"{file} exists; remove it, or choose another name")
            with _writing(file):
                file.write_bytes(b"")
            self._own_files.add(file)
        self.path = file

    def run(self, text: str, first_line: int = 1) -> float:
        """Gives the seconds that the statement took, less any spent in the pager."""
        started, session = time.perf_counter(), self._session
        is_drawn = self.format == AUTO and self.path is None
        with (
            self._interrupts.running(session) as cancellation,
            live_progress(session),
            closing(session.execute(text, first_line, cancellation)) as result,
        ):
            keeper = Keeper(result, max(_KEPT_ROWS, self.max_rows))
            if not is_drawn:
                self._stream(keeper)
            rows = keeper.finish() if result.fields else None
        taken = time.perf_counter() - started

        self._last = rows or self._last
        seconds = taken if self.timing else None
        footer = describe_run(rows.total if rows else None, seconds)
        if rows and not rows.is_counted:
            footer = f"Stopped after {footer}"
        if is_drawn and rows and _explains(rows, stages := session.progress()):
            self._print(draw_stages(stages, self.console.width))
            footer = describe_run(len(stages), seconds, "stage")
        elif is_drawn and rows:
            # A listing, such as of a table's columns, is of little use in part.
            is_query = session.activity.job is not None and not _is_code(rows)
            self._draw(rows.head(self.max_rows) if is_query else rows, may_cut=is_query)
        elif rows and self.path:
            footer += f", written to {self.path}"
        self._note(footer)
        return taken

    def follow(self, text: str, chart: str | None) -> None:
        """Until Ctrl-C, which is the usual end and so no failure."""
        from warre.display.following import print_following
        from warre.follow.follower import Follower

        if self.path:
            raise SemanticError(f"rows go to {self.path}; type .output to follow on the terminal")
        style = replace(self._style, header=self._style.header is not False)
        try:
            with self._interrupts.running(self._session) as cancellation:
                follower = Follower(self._session, text, cancellation)
                if follower.is_stream and not chart:
                    self._note("Ctrl-C stops following.")
                print_following(follower, self._session, style, chart)
        except KeyboardInterrupt:
            self.console.print()  # the terminal has echoed ^C

    def show(self, result: Result) -> None:
        """For the shell's own listings, which do not become the last result."""
        self._draw(Keeper(result, sys.maxsize).finish(), may_cut=False)

    def more(self) -> None:
        rows = self._last_rows()
        self._print(draw_whole_table(rows).lines, is_wide=True)
        if rows.count < rows.total:
            self._note(f"{_left_out(rows)} .output FILE saves all the rows of a query.")

    def chart(self, kind: str, columns: Sequence[str] = ()) -> None:
        """`columns` name the labels, and then what to draw."""
        rows, (width, height) = self._last_rows(), self.console.size
        if kind == "bar":
            rows = rows.head(self.max_rows)
            self._print(draw_bars(rows, columns, width))
        else:
            self._print(draw_lines(rows, columns, width, height))
        if rows.count < rows.total:
            self._note(_left_out(rows))

    def _last_rows(self) -> KeptRows:
        if self._last is None:
            raise SemanticError("there is no result yet; run a query first")
        return self._last

    def _stream(self, result: Result) -> None:
        if self.path is None:
            for chunk in text_chunks(result, self._session, self._style):
                write(sys.stdout, chunk)
            return
        style = self._style
        if style.format == AUTO:
            style = replace(style, format=_FORMATS_BY_SUFFIX.get(self.path.suffix.lower(), AUTO))
        with _writing(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            file.writelines(text_chunks(result, self._session, style))

    def _draw(self, rows: KeptRows, may_cut: bool) -> None:
        if _is_code(rows):
            write(sys.stdout, "".join(f"{line}\n" for line in rows.texts.to_series()))
            return
        width, height = self.console.size
        drawing = draw_table(rows, width, height - 2 if may_cut else None)
        self._print(drawing.lines)
        if rows.count < rows.total:
            self._note(f"{_left_out(rows)} .more pages further; .rows N sets the cap.")
        elif drawing.has_cut_cells:
            self._note("Long cells are cut. .more shows them whole.")

    def _print(self, lines: list[Line], is_wide: bool = False) -> None:
        console = self.console
        merged = (list(Segment.simplify(line)) for line in lines)
        with console.capture() as captured:
            console.print(SegmentLines(merged, new_lines=True), crop=False)
        is_long = is_wide or len(lines) > console.height - 2
        if not (is_long and self.pager and console.file.isatty() and page(captured.get())):
            console.file.write(captured.get())
            console.file.flush()

    def _note(self, text: str) -> None:
        self.console.print(visible(text, keep_layout=False), style="dim")


def _is_code(rows: KeptRows) -> bool:
    """Code is for copying, so it gets no frame."""
    return rows.names in (["createtab_stmt"], ["graphviz"]) and rows.count == rows.total


def _explains(rows: KeptRows, stages: StageGraph) -> bool:
    return rows.names == ["explain"] and rows.texts.to_series().to_list() == list(explain(stages))


def _left_out(rows: KeptRows) -> str:
    rest = f"{'' if rows.is_counted else 'at least '}{rows.total - rows.count:,}"
    return f"The first {counted(rows.count, 'row')}; {rest} more left out."


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
