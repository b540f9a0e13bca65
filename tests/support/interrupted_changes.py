"""A change of each kind, with the rows before and after it, for tests that interrupt one."""

import warre

SETUP = [
    "CREATE TABLE t (id INT, v INT) PARTITIONED BY (p INT)",
    "INSERT INTO t VALUES (0, 0, 1)",
    "INSERT OVERWRITE TABLE t VALUES (1, 10, 1), (2, 20, 1), (3, 30, 2)",
    "CREATE TABLE u AS SELECT 3 AS id, 33 AS v, 2 AS p UNION ALL SELECT 4, 44, 3",
    "CREATE TABLE gone AS SELECT * FROM u",
    "DROP TABLE gone",
]
T = [(1, 10, 1), (2, 20, 1), (3, 30, 2)]
U = [(3, 33, 2), (4, 44, 3)]
OLD = {"t": T, "u": U}
CHANGES = {
    "insert": ("INSERT INTO t SELECT * FROM u", {"t": sorted(T + U), "u": U}),
    "multi-insert": (
        "FROM u INSERT OVERWRITE TABLE t PARTITION (p) SELECT * INSERT INTO u SELECT 5, v, p",
        {"t": T[:2] + U, "u": [*U, (5, 33, 2), (5, 44, 3)]},
    ),
    "create as select": ("CREATE TABLE w AS SELECT * FROM t", OLD | {"w": T}),
    "replace": (
        "CREATE OR REPLACE TABLE t PARTITIONED BY (p) AS SELECT * FROM u",
        {"t": U, "u": U},
    ),
    "load": (
        "LOAD DATA INPATH '{folder}/incoming' OVERWRITE INTO TABLE t PARTITION (p = 1)",
        {"t": [T[2], (7, 70, 1), (8, 80, 1)], "u": U},
    ),
    "update": (
        "UPDATE t SET v = 0 WHERE id > 1",
        {"t": [T[0], (2, 0, 1), (3, 0, 2)], "u": U},
    ),
    "delete": ("DELETE FROM t WHERE id > 1", {"t": T[:1], "u": U}),
    "merge": (
        "MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN UPDATE SET v = u.v"
        " WHEN NOT MATCHED THEN INSERT VALUES (u.id, u.v, u.p)",
        {"t": T[:2] + U, "u": U},
    ),
    "rename table": ("ALTER TABLE t RENAME TO w", {"w": T, "u": U}),
    "rename partition": (
        "ALTER TABLE t PARTITION (p = 2) RENAME TO PARTITION (p = 5)",
        {"t": [*T[:2], (3, 30, 5)], "u": U},
    ),
    "drop": ("DROP TABLE t", {"u": U}),
    "restore": ("RESTORE TABLE gone", OLD | {"gone": U}),
    "restore in place": ("RESTORE TABLE t", {"t": [(0, 0, 1)], "u": U}),
}


def rows_in_warre(warehouse):
    with warre.connect(warehouse) as con:
        return {
            name: sorted(con.execute(f"SELECT id, v, p FROM {name}").fetchall())
            for (name,) in con.execute("SHOW TABLES").fetchall()
        }
