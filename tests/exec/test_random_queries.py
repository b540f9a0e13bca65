"""Every plan shape gives DuckDB's answer. Set WARRE_TEST_SEEDS=5000 for a longer search."""

import os
import random
from collections import Counter

import duckdb
import pytest

from support.random_queries import (
    COLUMNS,
    SHAPES,
    TABLES,
    QueryMaker,
    for_duckdb,
    random_table,
    rows_of,
)
from warre.exec.planner import join_strategy, runtime_filters
from warre.sql.optimizer import early_aggregation

SEEDS_PER_TEST = 10


def make_tables(rng, session, peer, folder):
    for name in TABLES:
        rows = random_table(name, rng)
        (folder / name).mkdir()
        rows.write_parquet(folder / name / "rows.parquet", row_group_size=8)
        location = f"STORED AS PARQUET LOCATION '{folder / name}'"
        session.execute(f"CREATE EXTERNAL TABLE {name} ({COLUMNS}) {location}")
        peer.register(name, rows.to_arrow())


@pytest.mark.parametrize(
    "first_seed", range(0, int(os.environ.get("WARRE_TEST_SEEDS", "100")), SEEDS_PER_TEST)
)
def test_every_plan_shape_agrees_with_duckdb(first_seed, session, tmp_path, monkeypatch):
    monkeypatch.setattr(runtime_filters, "_SMALLEST_SCAN", 0)
    if first_seed // SEEDS_PER_TEST % 2:  # short cuts that only large tables would get
        monkeypatch.setattr(runtime_filters, "_ROWS_WORTH_A_KEY", 0.001)
        monkeypatch.setattr(join_strategy, "_FEWEST_ROWS_WORTH_A_SWAP", 0)
        monkeypatch.setattr(early_aggregation, "_FEWEST_ROWS", 0)
        monkeypatch.setattr(early_aggregation, "_LEAST_REDUCTION", 0.001)
    with duckdb.connect() as peer:
        make_tables(random.Random(first_seed), session, peer, tmp_path)
        for seed in range(first_seed, first_seed + SEEDS_PER_TEST):
            maker = QueryMaker(random.Random(seed))
            query = maker.statement()
            is_ordered = seed % 3 == 0
            if is_ordered:
                query = f"SELECT * FROM ({query}) result ORDER BY {maker.order('sab')}"
            compared = list if is_ordered else Counter
            expected = compared(peer.execute(for_duckdb(query)).fetchall())
            for shape in SHAPES:
                assert compared(rows_of(session, query, shape)) == expected, (shape, query)
