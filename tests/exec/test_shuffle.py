import gc
import random
from itertools import product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warre.core.context import MemoryBudget, TaskContext
from warre.core.types.data_types import INT, STRING
from warre.exec.operators.memory_sort import sorted_rows
from warre.exec.shuffle.blocks import Blocks, MemoryBlock, with_own_strings
from warre.exec.shuffle.shares import joined
from warre.exec.shuffle.sorting import sort_rows
from warre.exec.shuffle.writer import HashPartitioner, RangePartitioner, ShuffleWriter, gathered
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey

NUMBER, TEXT = Column("number", INT), Column("text", STRING)
SCHEMA = pl.Schema({NUMBER.key: pl.Int32, TEXT.key: pl.String})

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
frames = st.lists(
    st.tuples(st.none() | st.integers(-3, 3), st.none() | st.text("ab", max_size=2)), max_size=40
).map(lambda rows: pl.DataFrame(rows, SCHEMA, orient="row"))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


def shuffled(rows, partitioner, scratch, budget):
    writer = ShuffleWriter(partitioner, TaskContext(budget, 100, scratch))
    for batch in rows.iter_slices(7):
        writer.write(batch)
    return gathered([writer.finish(lambda: SCHEMA)])


@quick
@given(frames)
def test_equal_keys_meet_and_no_row_is_lost(scratch, rows):
    parts = shuffled(rows, HashPartitioner((TEXT,), 3), scratch, MemoryBudget(60))
    keys = [set(part.lazy().collect()[TEXT.key]) for part in parts]
    assert sum(map(len, keys)) == len(set(rows[TEXT.key]))
    assert joined(parts).lazy().sort(pl.all()).collect().equals(rows.sort(pl.all()))


@quick
@given(frames, st.lists(st.booleans(), min_size=4, max_size=4), st.permutations([NUMBER, TEXT]))
def test_ranges_sorted_apart_are_sorted_together(scratch, rows, flags, columns):
    keys = SortKey(columns[0], *flags[:2]), SortKey(columns[1], *flags[2:])
    sample = Blocks(SCHEMA, [MemoryBlock(rows, rows.height, 0)])
    parts = shuffled(rows, RangePartitioner.from_sample(keys, 4, sample), scratch, MemoryBudget(60))
    apart = pl.concat(sort_rows(part.lazy(), keys) for part in parts)
    assert apart.collect().equals(sort_rows(rows.lazy(), keys).collect())


@pytest.mark.parametrize("flags", list(product([False, True], repeat=2)))
@pytest.mark.parametrize(
    "values",
    [
        pl.Series([None, 0.0, -0.0, 1.5, float("nan"), float("-inf"), float("inf")]),
        pl.Series([None, -300, 1, 2, 700]).cast(pl.Decimal(38, 2)),
        pl.Series([None, -300, 1, 2, 700]).cast(pl.Datetime),
        pl.Series([None, -300, 1, 2, 700]).cast(pl.Date),
        pl.Series([None, "", "é", "z", "z" * 20]),
        pl.Series([None, None], dtype=pl.Int8),
    ],
    ids=lambda values: str(values.dtype),
)
@pytest.mark.parametrize("width", [1, 2])
def test_ranges_rise_with_keys_of_any_type(values, flags, width):
    keys = (SortKey(TEXT, *flags), SortKey(NUMBER))[:width]
    pairs = values.to_frame(TEXT.key).join(pl.DataFrame({NUMBER.key: range(5)}), how="cross")
    rows = sort_rows(pairs.lazy(), keys).collect()
    sample = Blocks(rows.schema, [MemoryBlock(rows, rows.height, 0)])
    assert RangePartitioner.from_sample(keys, 9, sample).assign(rows).is_sorted()


@pytest.mark.parametrize("flags", list(product([False, True], repeat=2)))
def test_varied_text_sorts_by_all_its_bytes(flags):
    rng = random.Random(0)
    texts = [rng.randbytes(rng.randint(2, 7)).hex() for _ in range(12_000)]
    texts += [None, "", "\0", "a", "a\0", "é", "1234567é", "12345678b", "12345678a"] * 3
    rows = pl.DataFrame(list(enumerate(texts)), SCHEMA, orient="row")
    keys = SortKey(TEXT, *flags), SortKey(NUMBER, descending=True)
    assert sorted_rows(rows, keys).equals(sort_rows(rows.lazy(), keys).collect())


def test_dropped_blocks_give_back_their_memory_and_their_file(tmp_path):
    budget = MemoryBudget(100)
    rows = pl.DataFrame([(n, "text") for n in range(100)], SCHEMA, orient="row")
    parts = shuffled(rows, None, tmp_path, budget)
    assert not budget.try_reserve(100)
    assert len(list(tmp_path.iterdir())) == 1
    del parts
    gc.collect()
    assert budget.try_reserve(100)
    assert not list(tmp_path.iterdir())


def test_a_string_is_charged_for_its_view(tmp_path):
    shuffled_rows = shuffled(
        pl.DataFrame([(1, "a")] * 7, SCHEMA, orient="row"), None, tmp_path, MemoryBudget(100)
    )
    assert not any(isinstance(block, MemoryBlock) for block in shuffled_rows[0].blocks)


def test_picked_strings_let_go_of_the_others():
    texts = pl.Series("text", [None, *(f"{n:100}" for n in range(1000))])
    picked = texts.to_frame().head(3)
    owned = with_own_strings(picked)
    assert owned.equals(picked)
    assert owned.to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size() < 1000
