CREATE TABLE t (id INT, name STRING, s STRUCT<a: INT, b: STRING>, key INT)
PARTITIONED BY (key) STORED BY 'org.apache.iceberg.mr.hive.HiveIcebergStorageHandler';
INSERT INTO t VALUES (1, 'ann', named_struct('a', 1, 'b', 'x'), 5);

-- Values stay with their column, and a new column with an old name does not get them.
ALTER TABLE t RENAME COLUMN name TO who;
ALTER TABLE t ADD COLUMNS (name STRING);
ALTER TABLE t CHANGE id id BIGINT AFTER who;
ALTER TABLE t ALTER COLUMN key SET DATA TYPE BIGINT;
ALTER TABLE t ALTER COLUMN s TYPE STRUCT<a: BIGINT>;
ALTER TABLE t CHANGE s s STRUCT<b: STRING, a: BIGINT>;
INSERT INTO t VALUES ('bob', 5000000000, named_struct('b', 'y', 'a', 2L), 5, 'new');
SELECT * FROM t WHERE id >= 1 AND key = 5;
--| ann	1	{"b":null,"a":1}	5	NULL
--| bob	5000000000	{"b":"y","a":2}	5	new

ALTER TABLE t DROP COLUMN who;
ALTER TABLE t ADD COLUMN who STRING;
DELETE FROM t WHERE id > 1;
SELECT id, who FROM t;
--| 1	NULL

ALTER TABLE t CHANGE id id STRING;
-- error: SemanticError: cannot change id from bigint to string

ALTER TABLE t DROP COLUMN key;
-- error: SemanticError: its partitioning uses it

ALTER TABLE t SET TBLPROPERTIES ('write.parquet.compression-codec' = 'zstd', 'owner.team' = 'a');
ALTER TABLE t UNSET TBLPROPERTIES ('owner.team');
SHOW TBLPROPERTIES t;
--| write.parquet.compression-codec	zstd

DESCRIBE FORMATTED t;
-- contains: HiveIcebergSerDe

-- A renamed table keeps its folder, which a new table of the old name leaves alone.
ALTER TABLE t RENAME TO u;
CREATE TABLE t AS SELECT 2 AS id;
DROP TABLE t;
CREATE TABLE t LIKE u;
INSERT INTO u (id) VALUES (3);
SELECT id FROM t UNION ALL SELECT id FROM u;
--| 1
--| 3

DROP TABLE u;
-- warning: stay until PURGE TRASH

RESTORE TABLE u;
INSERT INTO u (id) VALUES (4);
CREATE OR REPLACE TABLE u STORED BY ICEBERG AS SELECT id * 2 AS id FROM u;
-- warning: that other engines may use

SELECT * FROM u;
--| 2
--| 6
--| 8

-- A materialized view sees appended and deleted rows.
CREATE MATERIALIZED VIEW total AS SELECT sum(id) AS total FROM u;
INSERT INTO u VALUES (10);
ALTER MATERIALIZED VIEW total REBUILD;
SELECT * FROM total;
--| 26

DELETE FROM u WHERE id = 2;
SELECT sum(id) FROM u;
--| 24

ALTER MATERIALIZED VIEW total REBUILD;
SELECT * FROM total;
--| 24

LOAD DATA LOCAL INPATH '{{dir}}/none' INTO TABLE u;
-- error: Unsupported: LOAD DATA is not supported for the Iceberg table default.u

EXPORT TABLE u TO '{{dir}}/out';
-- error: Unsupported: EXPORT

ANALYZE TABLE u COMPUTE STATISTICS;
-- error: Unsupported: ANALYZE

ALTER TABLE u SET LOCATION '{{dir}}/elsewhere';
-- error: Unsupported: SET LOCATION

INSERT INTO `u$files` SELECT * FROM `u$files`;
-- error: SemanticError: metadata table

CREATE TEMPORARY TABLE brief (id INT) STORED BY ICEBERG;
-- error: Unsupported: TEMPORARY

CREATE TABLE plain (id INT);
SELECT * FROM plain FOR VERSION AS OF 1;
-- error: SemanticError: AS OF needs an Iceberg or Delta Lake table

VACUUM plain;
-- error: SemanticError: not an Iceberg table

CREATE EXTERNAL TABLE absent STORED BY ICEBERG LOCATION '{{dir}}/none';
-- error: StorageError: there is no Iceberg table at
