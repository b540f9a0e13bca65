CREATE TABLE t (a INT, b STRING COMMENT 'kept') CLUSTERED BY (a) INTO 2 BUCKETS;
INSERT INTO t VALUES (1, 'x');
ALTER TABLE t ADD COLUMNS (c DOUBLE);
ALTER TABLE t CHANGE a id BIGINT AFTER c;
ALTER TABLE t CHANGE COLUMN b a STRING;
DESCRIBE t a;
--| a	string	kept
SELECT * FROM t;
--| x	NULL	1
DESCRIBE FORMATTED t;
-- contains: Bucket Columns:	[id]

-- A dropped column's values never come back under a later one.
ALTER TABLE t REPLACE COLUMNS (id BIGINT, c DOUBLE);
ALTER TABLE t ADD COLUMNS (a STRING);
SELECT * FROM t;
--| 1	NULL	NULL

ALTER TABLE t CHANGE id id INT;
-- error: SemanticError: would read bigint values as int
ALTER TABLE t ADD COLUMNS (c INT);
-- error: SemanticError: two columns are named 'c'
ALTER TABLE t CHANGE c c DOUBLE AFTER nowhere;
-- error: SemanticError: unknown column 'nowhere'
ALTER TABLE t REPLACE COLUMNS (c DOUBLE);
-- error: SemanticError: the buckets need 'id'
ALTER TABLE t ADD COLUMNS (d INT) CASCADE;
-- error: SemanticError: not a partitioned table

-- Files from elsewhere have no ids, and are found by a column's former name.
CREATE TABLE source (a INT, b INT) STORED AS PARQUET LOCATION '{{dir}}/source';
INSERT INTO source VALUES (1, 2);
CREATE EXTERNAL TABLE other (a INT, b INT) STORED AS PARQUET LOCATION '{{dir}}/source';
ALTER TABLE other CHANGE a first_one INT;
ALTER TABLE other CHANGE b a INT;
ALTER TABLE other ADD COLUMNS (b INT);
SELECT first_one, a, b FROM other;
--| 1	2	NULL

-- A partition keeps its columns until CASCADE, its own ALTER or an INSERT.
-- file: wide.txt
--| 1,one
CREATE TABLE p (a INT) PARTITIONED BY (day STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH 'wide.txt' INTO TABLE p PARTITION (day = '01');
LOAD DATA LOCAL INPATH 'wide.txt' INTO TABLE p PARTITION (day = '02');
LOAD DATA LOCAL INPATH 'wide.txt' INTO TABLE p PARTITION (day = '2');
ALTER TABLE p ADD COLUMNS (b STRING);
ALTER TABLE p PARTITION (day = '01') ADD COLUMNS (b STRING);
INSERT INTO p PARTITION (day = '02') VALUES (2, 'two');
SELECT * FROM p;
--| 1	one	01
--| 1	one	02
--| 2	two	02
--| 1	NULL	2
-- warning: more fields
ALTER TABLE p CHANGE b word STRING CASCADE;
SELECT word FROM p WHERE day = '2';
--| one

SET hive.metastore.disallow.incompatible.col.type.changes=false;
ALTER TABLE p CHANGE word word STRING FIRST;
-- warning: read by position
SELECT * FROM p WHERE day = '01';
--| one	1	01
INSERT INTO p PARTITION (day = '01') VALUES ('three', 3);
-- error: SemanticError: in another order

ALTER TABLE p PARTITION COLUMN (day INT);
-- error: SemanticError: would have the same values
ALTER TABLE p PARTITION COLUMN (day DATE);
-- error: SemanticError: not a valid date
ALTER TABLE p DROP PARTITION (day = '02') PURGE;
ALTER TABLE p PARTITION COLUMN (day INT);
SELECT a, day + 1 FROM p;
--| 1	2
--| 1	3

CREATE TABLE q (a INT, b INT) PARTITIONED BY (day INT) STORED AS PARQUET;
ALTER TABLE q REPLACE COLUMNS (a INT);
-- error: SemanticError: needs CASCADE
CREATE TABLE o (a INT, b INT) STORED AS ORC;
ALTER TABLE o CHANGE b b INT FIRST;
-- error: SemanticError: cannot drop or reorder

-- Lines of text from before ADD COLUMNS are whole, and values never move to other columns.
SET hive.metastore.disallow.incompatible.col.type.changes=true;
CREATE TABLE lines (a STRING, b STRING) STORED AS TEXTFILE;
CREATE TABLE quoted (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde';
INSERT INTO lines VALUES ('a', 'b');
INSERT INTO quoted VALUES ('a', 'b');
ALTER TABLE lines ADD COLUMNS (c STRING);
ALTER TABLE quoted ADD COLUMNS (c STRING);
UPDATE lines SET a = 'new';
SELECT * FROM lines UNION ALL SELECT * FROM quoted;
--| new	b	NULL
--| a	b	NULL
ALTER TABLE lines REPLACE COLUMNS (b STRING, c STRING);
-- error: SemanticError: values would move to other columns
ALTER TABLE lines CHANGE b b STRING FIRST;
-- error: SemanticError: values would move to other columns
