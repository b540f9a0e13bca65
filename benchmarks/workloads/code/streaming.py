"""Word count over 2 million lines, beside `cat | mapper | sort | reducer` on the same scripts."""

import os
import random
import shlex
import subprocess
import sys
from functools import partial
from itertools import accumulate
from pathlib import Path

import polars as pl
import pyarrow as pa

from benchmarks.bench import Bench, Contender, Query

LINES = 2_000_000
WORDS_IN_LINE = 4
VOCABULARY = 50_000
SCRIPTS = Path(__file__).resolve().parents[3] / "examples/word_count"
WORD_COUNT = """FROM (FROM book MAP line USING '{mapper}' AS word, n CLUSTER BY word) mapped
    REDUCE word, n USING '{reducer}' AS (word STRING, total BIGINT)"""
STEPS = """
def words(line):
    for word in line.lower().split():
        yield word, "1"

def total(word, counts):
    yield word, sum(map(int, counts))
"""


def prepare(bench: Bench) -> list[Query]:
    folder = bench.data_set("streaming", partial(_write_book, bench.scaled(LINES)))
    steps = bench.scratch / "steps.py"
    steps.write_text(STEPS)
    bench.warre.sql("CREATE EXTERNAL TABLE book (line STRING) LOCATION ?", [str(folder)])
    bench.warre.sql(f"ADD FILES '{SCRIPTS}/mapper.py' '{SCRIPTS}/reducer.py' '{steps}'")
    shell = Contender("a shell pipeline", partial(_count_in_shell, folder / "book.txt"))
    scripts = WORD_COUNT.format(mapper="python3 mapper.py", reducer="python3 reducer.py")
    functions = WORD_COUNT.format(mapper="python:steps.words", reducer="python:steps.total")
    return [Query("scripts", scripts, shell), Query("python_steps", functions, shell)]


def _write_book(lines: int, folder: Path) -> None:
    """As in a real text, a word's frequency is inverse to its rank."""
    rng = random.Random(0)
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    with (folder / "book.txt").open("w") as book:
        for _ in range(lines):
            print(*rng.choices(words, cum_weights=weights, k=WORDS_IN_LINE), file=book)


def _count_in_shell(book: Path) -> pa.Table:
    """At its fastest: sort in the C locale, and Python with its output buffered."""
    python, text = shlex.quote(sys.executable), shlex.quote(str(book))
    pipeline = f"cat {text} | {python} mapper.py | LC_ALL=C sort | {python} reducer.py"
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    lines = subprocess.check_output(pipeline, shell=True, cwd=SCRIPTS, env=environment)
    schema = {"word": pl.String, "total": pl.Int64}
    return pl.read_csv(lines, separator="\t", has_header=False, schema=schema).to_arrow()
