import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import pytest

import warre

LINES = ["the bee and the hive", "the end", "a bee"]
COUNTS = Counter(" ".join(LINES).split())


def words(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def total(key, counts):
    yield key, sum(counts)


def numbers(count):
    return f"SELECT pos AS n FROM (SELECT posexplode(split(space({count - 1}), ' '))) s"


@pytest.fixture(autouse=True)
def book(con):
    con.sql("CREATE TABLE book (id INT, line STRING)")
    con.sql("INSERT INTO book VALUES (1, ?), (2, ?), (3, ?)", LINES)


def test_the_result_can_be_read_queried_and_saved(con):
    job = con.map_reduce("book", words, total)
    assert dict(job.fetchall()) == COUNTS
    assert con.sql(f"SELECT key FROM {job.table} WHERE value = 3").fetchall() == [("the",)]
    job.save("counts")
    assert dict(con.sql("SELECT * FROM counts").fetchall()) == COUNTS
    with pytest.raises(warre.Error, match="exists"):
        job.save("book")
    with pytest.raises(warre.ProgrammingError, match="not a table's name"):
        job.save("x AS SELECT 1; --")
    assert con.map_reduce("SELECT line FROM book WHERE id > 3;", words, total).fetchall() == []
    assert len(con.map_reduce("book", words).fetchall()) == COUNTS.total()


def test_types_that_are_not_declared_come_from_all_the_rows(con):
    def lengths(id, line):
        warre.increment_counter("calls")
        yield ("odd", id % 2 == 1), None if id == 1 else len(line)

    def summary(key, values):
        values = list(values)
        yield key[1], 0.5 if key[1] else 1, values, {"n": len(values)}, None

    job = con.map_reduce("book", lengths, summary)
    assert job.fetchall() == [
        (False, 1.0, [7], {"n": 1}, None),
        (True, 0.5, [None, 5], {"n": 2}, None),
    ]
    assert job.counters == {"calls": 3}
    assert len(con.sql("SHOW TABLES").fetchall()) == 2
    assert con.map_reduce("book", lambda line: None, total).fetchall() == []


def test_a_combiner_shrinks_what_the_reducer_sees(con):
    def counted(word, counts):
        counts = list(counts)
        warre.increment_counter("reduced", len(counts))
        yield word, sum(counts)

    assert con.map_reduce("book", words, counted).counters == {"reduced": COUNTS.total()}
    job = con.map_reduce("book", words, counted, combiner=total)
    assert (dict(job.fetchall()), job.counters) == (COUNTS, {"reduced": len(COUNTS)})
    assert con.map_reduce("book", words, total).counters == {}


def test_a_partitioner_chooses_which_keys_meet(con):
    @dataclass
    class Seen:
        word: str
        earlier: int

    class Numbering:
        keys = 0

        def __call__(self, word, _) -> Seen:
            self.keys += 1
            return Seen(word, self.keys - 1)

    job = con.map_reduce(
        "book", words, Numbering, partitioner=lambda word, n: len(word) % n, reducers=3
    )
    assert job.names == ["word", "earlier"]
    assert job.fetchall() == [("and", 0), ("bee", 1), ("end", 2), ("the", 3), ("a", 0), ("hive", 1)]


@pytest.mark.parametrize("settings", ["warre.memory=1MB", "warre.workers=1"])
def test_a_key_may_have_more_rows_than_a_batch(con, settings):
    def by_parity(n) -> tuple[int, int]:
        return n % 2, -n

    def ascents(key, values):
        yield key, sum(a < b for a, b in pairwise(values))

    con.sql(f"SET {settings}")
    job = con.map_reduce(numbers(150_000), by_parity, ascents, reducers=1)
    assert job.fetchall() == [(0, 74_999), (1, 74_999)]


def test_a_large_input_is_mapped_in_other_processes(con):
    def process(n) -> Iterator[tuple[int, int]]:
        yield os.getpid(), 1

    con.sql("SET warre.workers=2; CREATE TABLE many AS " + numbers(100_000))
    counts = dict(con.map_reduce("many", process, total).fetchall())
    assert sum(counts.values()) == 100_000
    assert os.getpid() not in counts


def test_failures_say_what_went_wrong_and_leave_nothing(con):
    def fails(word, counts):
        raise KeyError("no honey")

    for job, message in [
        ({"reducer": fails}, r"(?s)reducer fails\('a', \.\.\.\) raised KeyError.*in fails"),
        ({"combiner": lambda word, counts: (word, "1")}, "gave '1', which is of type str"),
        ({"reducer": lambda word, counts: [(word, "1"), (word, 1)]}, "int and str in one place"),
        ({"reducer": lambda word: None}, "a key and an iterator"),
        ({"partitioner": lambda word, n: n}, "must return an int from 0"),
        ({"mapper": lambda line: line}, "must yield a key and a value"),
        ({"mapper": lambda line: (line, object())}, "object"),
        ({"reducers": 0}, "reducers must be from 1"),
        ({"source": "DROP TABLE book"}, "a table's name or a SELECT"),
        ({"source": "boko"}, "did you mean 'book'"),
    ]:
        with pytest.raises(warre.Error, match=message):
            con.map_reduce(**{"source": "book", "mapper": words, "reducer": total} | job)
    assert con.sql("SHOW TABLES").fetchall() == [("book",)]


def test_cancelling_kills_all_that_a_reducer_started(con, pid_file):
    path = pid_file.path

    def endless(word, counts):
        child = subprocess.Popen(["sleep", "600"])
        path.write_text(str(child.pid))
        child.wait()

    pid_file.cancel_once_started(con)
    with pytest.raises(warre.Error, match="cancelled"):
        con.map_reduce("book", words, endless)
    pid_file.wait_for_end()
    assert dict(con.map_reduce("book", words, total).fetchall()) == COUNTS
