from support.iceberg_tables import ForeignTable, field, rows_of


def test_workers_read_deletes_and_write_partitions(con, tmp_path):
    table = ForeignTable(tmp_path / "lake", field(1, "id", "long"))
    file = table.parquet(rows_of(id=(1, range(6))))
    table.commit(file)
    table.commit(table.positions((file, 0)), table.keys(id=(1, [5])))
    con.execute("SET warre.split.size=1")
    con.execute(
        "CREATE TABLE t PARTITIONED BY (bucket(2, id)) STORED BY ICEBERG "
        f"AS SELECT * FROM '{table.folder}'"
    )
    con.execute("UPDATE t SET id = id * 10 WHERE id > 2")
    assert con.execute("SELECT id FROM t ORDER BY id").fetchall() == [(1,), (2,), (30,), (40,)]
