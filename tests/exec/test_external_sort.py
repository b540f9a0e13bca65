import random

import polars as pl
import pytest

from warre.core.context import MemoryBudget, TaskContext
from warre.core.types.data_types import BIGINT, STRING
from warre.exec.operators.external_sort import sorted_frames
from warre.exec.shuffle.sorting import sort_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey

WORD, NUMBER = Column("word", STRING), Column("number", BIGINT)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    "words", [[None], [None, "", "a", "B", "é", "ab"], [*map(str, range(40_000))]], ids=len
)
def test_runs_on_disk_merge_to_the_order_of_one_sort(tmp_path, words, backwards):
    rng, count = random.Random(0), 80_000
    columns = {WORD.key: rng.choices(words, k=count), NUMBER.key: rng.choices(range(1000), k=count)}
    rows = pl.DataFrame(columns, schema_overrides={WORD.key: pl.String})
    keys = [SortKey(WORD, descending=backwards, nulls_last=backwards), SortKey(NUMBER)]
    context = TaskContext(MemoryBudget(0), 1, tmp_path)
    merged = pl.concat(sorted_frames(rows.iter_slices(7000), keys, context))
    assert merged.equals(sort_rows(rows.lazy(), keys).collect())
    by_word = pl.concat(sorted_frames([rows], keys[:1], context))
    assert by_word[WORD.key].equals(merged[WORD.key])
