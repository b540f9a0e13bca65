"""Skipping segments by their summaries changes no answer and no warning."""

import json
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from warre.storage.cache import columns, pieces, segments

START = datetime(2024, 3, 10, 8, tzinfo=UTC)  # clocks change in the session's zone
COLUMNS = "ts TIMESTAMP WITH LOCAL TIME ZONE, clock TIMESTAMP, day DATE, n INT, id STRING"
ROWS = 1500


class Table:
    def __init__(self, session, warnings, folder, seed):
        self.session, self.warnings = session, warnings
        self.random = random.Random(seed)
        self.file = folder / "a.json"
        self.records = [self.record(n) for n in range(ROWS)]
        folder.mkdir()
        self.write()
        self.run(
            f"CREATE EXTERNAL TABLE t ({COLUMNS}, note STRING) STORED AS JSON LOCATION '{folder}'"
        )

    def record(self, n):
        choose, ts = self.random.choice, START + timedelta(seconds=10 * n)
        word = f"{self.random.getrandbits(64):016x}"[: choose([0, 1, 4, 8, 16, 16, 16])]
        record = {
            "ts": ts.isoformat(),
            "clock": f"{ts:%F %T}",
            "day": f"{START + timedelta(days=n // 100):%F}",
            "n": None if 300 < n < 600 else n,
            "id": word,
            "note": choose(["", "é☃ ", "50%_\\", "\0"]) + f"req{word}" + choose(["", " ok", "😀"]),
        }
        if self.random.random() < 0.03:
            record[choose(list(record))] = choose([None, "bad"])
        return record

    def write(self):
        lines = ("broken" if n % 211 == 5 else json.dumps(r) for n, r in enumerate(self.records))
        self.file.write_text("".join(f"{line}\n" for line in lines))

    def run(self, statement):
        self.warnings.clear()
        rows = [row for frame in self.session.execute(statement).frames() for row in frame.rows()]
        return rows, list(self.warnings)

    def check(self, condition, columns="n, ts"):
        """Gives the share of the file that the query skips once it has run."""
        query = f"SELECT {columns} FROM t WHERE {condition}"
        self.run("SET warre.cache=off")
        expected = self.run(query)
        self.run("SET warre.cache=on")
        assert self.run(query) == self.run(query) == expected, condition
        found = re.search(r"bytes skipped\D*([\d,]+)", str(self.run(f"EXPLAIN ANALYZE {query}")))
        return int(found[1].replace(",", "")) / self.file.stat().st_size if found else 0

    def condition(self, depth=2):
        choose, number = self.random.choice, self.random.randrange
        if depth and number(3) == 0:
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            return choose([f"({left} OR {right})", f"({left} AND {right})", f"NOT ({left})"])
        n, compare = number(ROWS), choose(["=", "<", "<=", ">", ">=", "<>"])
        column = choose(["id", "note"])
        ts, text = START + timedelta(seconds=10 * n), self.records[n][column] or "absent"
        part = text[number(3) : len(text) - number(3)] or text
        return choose(
            [
                f"ts {compare} '{ts.isoformat()}'",
                f"clock {compare} '{ts:%F %T}'",
                f"DATE '{START + timedelta(days=n // 100):%F}' {compare} day",
                f"n {compare} {n}",
                f"n IN ({n}, NULL, {number(ROWS)})",
                f"{column} {compare} {literal(text)}",
                f"{column} IN ({literal(text)}, {literal(part)}, '')",
                f"{column} LIKE {literal(choose(['', '%', '_%']) + part + choose(['', '%']))}",
                f"{column} LIKE {literal(text[:7] + choose('_%') + text[8:])}",
                f"{column} RLIKE '{re.sub('[^a-z0-9]', '.', part)}'",
                f"instr({column}, {literal(part)}) {compare} {number(2)}",
                f"locate({literal(part)}, {column}) {compare} {number(2)}",
                f"substr({column}, 2, 8) {compare} {literal(text[1:9])}",
            ]
        )


def literal(text):
    return "'" + text.replace("\\", "\\\\").replace("\0", "\\u0000") + "'"


@pytest.fixture(params=["fresh", "settled"])
def table(request, session, warnings_given, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_SEGMENT_SIZE", 20_000)
    monkeypatch.setattr(segments, "SMALL_FILE_SIZE", 2048)
    monkeypatch.setattr(columns, "is_worth_scanning", lambda *_: True)
    if request.param == "settled":
        monkeypatch.setattr(segments, "_COARSEST_CLOCK_NS", 0)
    table = Table(session, warnings_given, tmp_path / "logs", request.param)
    table.records[700] |= {"id": "0123456789abcdef", "note": "xx0123456789abcdefyy"}
    table.write()
    return table


def test_a_span_of_time_or_an_id_reads_few_segments(table):
    for condition in (
        "ts > '2024-03-10T12:00:00Z'",
        "id = '0123456789abcdef'",
        "id IN ('0123456789abcdef', 'fedcba98')",
        "note LIKE '%0123456789abcdef%'",
        "note RLIKE '456789abcdef' OR n = 3",
    ):
        assert table.check(condition) > 0.7, condition


def test_random_conditions_give_the_uncached_answers_and_warnings(table, long):
    shares = [table.check(table.condition()) for _ in range(400 if long else 12)]
    assert sum(share > 0 for share in shares) > len(shares) / 10


def test_a_key_that_no_column_reads_is_noticed_in_a_skipped_segment(table):
    table.records[100]["novel"] = 1
    table.write()
    table.check("n > 1400", "*")
    (met,) = {
        key for report in table.session.activity.job.reports for key in report.counters.unknown_keys
    }
    assert met.key == "novel"


def test_a_regex_with_a_backslash_is_not_taken_for_plain_text(table):
    assert table.check(r"id RLIKE '\d\d\d\d\d\d'") == 0


def test_summaries_do_not_outlive_the_text(table):
    sought = "id = '0123456789abcdef'"
    table.check(sought)
    first, second = (table.records[at] for at in (700, 100))
    first["id"], second["id"] = second["id"], first["id"]
    table.write()
    assert table.check(sought) > 0.7
    table.records += [table.record(n) | {"id": second["id"]} for n in range(ROWS, ROWS + 50)]
    table.write()
    assert table.check(sought) > 0.7


@pytest.mark.parametrize(
    "damage", [lambda data: bytes(len(data)), lambda data: data[:20]], ids=["zeros", "cut"]
)
def test_damaged_summaries_and_filters_are_built_again(table, damage):
    sought = "note LIKE '%0123456789abcdef%'"
    table.check(sought)
    for pattern in ("*.words", "*.summary", "overview.*"):
        for path in table.session.store.cache_folder.rglob(pattern):
            path.write_bytes(damage(path.read_bytes()))
    assert table.check(sought) > 0.7
