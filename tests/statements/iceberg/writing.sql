CREATE TABLE t (id INT NOT NULL, name STRING COMMENT 'who', n TINYINT) COMMENT 'people' STORED BY ICEBERG;
SELECT count(*) FROM t;
--| 0

INSERT INTO t VALUES (1, 'ann', 1), (2, 'bob', NULL);
INSERT INTO t (id, name) VALUES (3, '');
SELECT * FROM t;
--| 1	ann	1
--| 2	bob	NULL
--| 3		NULL

SELECT count(*), min(id), max(n) FROM t;
--| 3	1	1

SELECT id, input__line__number FROM t WHERE input__file__name LIKE '%.parquet' AND id = 1;
--| 1	NULL

INSERT INTO t VALUES (NULL, 'x', 1);
-- error: DataError: id

UPDATE t SET n = id * 10 WHERE id >= 2;
DELETE FROM t WHERE name = 'ann';
MERGE INTO t USING (SELECT 3 AS id, 'cy' AS name UNION ALL SELECT 4, 'di') s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET name = s.name WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.name, 0);
SELECT * FROM t;
--| 2	bob	20
--| 3	cy	30
--| 4	di	0

-- A statement is one snapshot, and one that changes nothing is none.
DELETE FROM t WHERE id = 99;
SELECT operation = 'append', summary['total-records'] FROM `t$snapshots` ORDER BY committed_at;
-- ordered
--| true	2
--| true	3
--| false	3
--| false	2
--| false	3

INSERT OVERWRITE TABLE t SELECT id + 1, name, n FROM t WHERE id < 4;
SELECT id FROM t;
--| 3
--| 4

FROM t INSERT INTO t SELECT id + 10, name, n INSERT INTO t SELECT id + 20, name, n;
SELECT count(*) FROM t;
--| 6

CREATE TABLE plain (id INT);
FROM t INSERT INTO plain SELECT id INSERT INTO t SELECT *;
-- error: Unsupported: multi-insert

EXPLAIN ANALYZE DELETE FROM t;
-- contains: Iceberg snapshot

OPTIMIZE t;
SELECT count(*), sum(record_count) FROM default.t.files;
--| 1	6

TRUNCATE TABLE t;
SELECT * FROM t;

-- As Hive shows such a table.
CREATE EXTERNAL TABLE again ROW FORMAT SERDE 'org.apache.iceberg.mr.hive.HiveIcebergSerDe'
STORED BY 'org.apache.iceberg.mr.hive.HiveIcebergStorageHandler' LOCATION '{{dir}}/warehouse/t';
SELECT count(*) FROM again;
--| 0

CREATE TABLE stripes (id INT) STORED BY ICEBERG STORED AS ORC;
-- error: Unsupported: as Parquet, not as orc

-- Every type, nested too.
CREATE TABLE typed USING iceberg AS
SELECT true AS b, 1L AS l, CAST(1.5 AS FLOAT) AS f, 2.5D AS d, 1.25BD AS small,
  CAST('12345678901234567890.12' AS DECIMAL(30, 2)) AS wide, DATE '1969-12-31' AS day,
  TIMESTAMP '2024-01-31 10:00:00.123456' AS clock,
  CAST('2024-01-31 10:00:00 UTC' AS TIMESTAMP WITH LOCAL TIME ZONE) AS instant,
  CAST('ab' AS BINARY) AS bytes, CAST('abc' AS VARCHAR(5)) AS text, array(1, NULL) AS list,
  map('k', named_struct('x', array('y'))) AS m, named_struct('a', 1Y, 'b', map(1, 2)) AS s;
SELECT * FROM typed;
--| true	1	1.5	2.5	1.25	12345678901234567890.12	1969-12-31	2024-01-31 10:00:00.123456	2024-01-31 02:00:00	ab	abc	[1,null]	{"k":{"x":["y"]}}	{"a":1,"b":{1:2}}

SELECT count(*) FROM typed WHERE small = 1.25 AND day < DATE '1970-01-01' AND b AND text = 'abc'
  AND clock >= TIMESTAMP '2024-01-31 10:00:00.123456' AND instant = '2024-01-31 02:00:00';
--| 1
