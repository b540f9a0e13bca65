CREATE DATABASE other;
CREATE TABLE t (n INT) PARTITIONED BY (a STRING, b INT);
INSERT INTO t PARTITION (a = 'x', b = 1) VALUES (1);
INSERT INTO t PARTITION (a = 'x', b = 2) VALUES (2);

-- The folder follows the name, so the old name starts empty.
ALTER TABLE t RENAME TO other.u;
CREATE TABLE t LIKE other.u;
SELECT * FROM t;
DESCRIBE FORMATTED other.u PARTITION (a = 'x', b = 1);
-- contains: warehouse/other.db/u/a=x/b=1
ALTER TABLE t RENAME TO other.u;
-- error: SemanticError: already exists
-- file: warehouse/taken/notes.txt
--| mine
ALTER TABLE t RENAME TO taken;
-- error: StorageError: something is there already

ALTER TABLE other.u PARTITION (a = 'x', b = 2) RENAME TO PARTITION (a = 'y/z', b = 2);
ALTER TABLE other.u PARTITION (a = 'x', b = 1) RENAME TO PARTITION (a = 'y/z', b = 2);
-- error: SemanticError: already has the partition
ALTER TABLE t EXCHANGE PARTITION (b = 2) WITH TABLE other.u;
-- error: SemanticError: the first partition columns
ALTER TABLE t CHANGE n m INT;
ALTER TABLE t EXCHANGE PARTITION (a = 'y/z') WITH TABLE other.u;
-- error: SemanticError: must have the same columns
ALTER TABLE other.u CHANGE n m INT CASCADE;
ALTER TABLE t EXCHANGE PARTITION (a = 'y/z') WITH TABLE other.u;
SELECT * FROM t;
--| 2	y/z	2
SELECT * FROM other.u;
--| 1	x	1

-- An external table's files stay put.
-- file: logs/day=1/a.txt
--| 1,one
-- file: moved/a.txt
--| 2,two
CREATE EXTERNAL TABLE e (n INT, s STRING) PARTITIONED BY (day INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{{dir}}/logs';
ALTER TABLE e RENAME TO logs;
ALTER TABLE logs PARTITION (day = 1) RENAME TO PARTITION (day = 5);
SELECT * FROM logs;
--| 1	one	5
ALTER TABLE logs PARTITION (day = 5) SET LOCATION '{{dir}}/moved';
SELECT * FROM logs;
--| 2	two	5
ALTER TABLE logs SET LOCATION 'moved';
-- error: SemanticError: absolute path

-- A table that named no format becomes the text that its script takes it for.
CREATE TABLE plain (n INT, s STRING);
INSERT INTO plain VALUES (1, 'one');
ALTER TABLE plain SET SERDEPROPERTIES ('field.delim' = ',');
-- warning: rewritten
LOAD DATA LOCAL INPATH 'moved/a.txt' INTO TABLE plain;
SELECT * FROM plain;
--| 1	one
--| 2	two
ALTER TABLE plain SET SERDE 'no.such.SerDe';
-- error: Unsupported: no.such.SerDe

-- Old partitions keep their format.
ALTER TABLE t SET FILEFORMAT TEXTFILE;
INSERT INTO t PARTITION (a = 'new', b = 3) VALUES (3);
SELECT m FROM t;
--| 2
--| 3
DESCRIBE FORMATTED t PARTITION (a = 'new', b = 3);
-- contains: LazySimpleSerDe

SET hive.decode.partition.name=true;
SHOW PARTITIONS t PARTITION (b = 2);
--| a=y/z/b=2

-- Its files were handed over with the partition, so they are not kept as a stranger's.
DROP TABLE t;

ALTER DATABASE other SET DBPROPERTIES ('team' = 'bees');
ALTER DATABASE other SET OWNER ROLE keepers;
ALTER DATABASE other SET LOCATION '{{dir}}/elsewhere';
DESCRIBE DATABASE EXTENDED other;
--| other		{{dir}}/elsewhere	keepers	ROLE	{team=bees}
SELECT m FROM other.u;
--| 1

-- LIKE a table that named no format reads text, or that table's own files.
CREATE TABLE unnamed (n INT);
INSERT INTO unnamed VALUES (4);
CREATE EXTERNAL TABLE twin LIKE unnamed LOCATION '{{dir}}/warehouse/unnamed';
SELECT * FROM twin;
--| 4
