-- A dropped table returns with its definition and partitions.
CREATE TABLE hits (n INT COMMENT 'how many') PARTITIONED BY (day STRING) TBLPROPERTIES ('k' = 'v');
INSERT INTO hits VALUES (1, 'a/b'), (2, NULL);
ALTER TABLE hits ADD PARTITION (day = 'empty');
ALTER TABLE hits SET FILEFORMAT TEXTFILE;
INSERT INTO hits VALUES (3, 'text');
DROP TABLE hits;
SHOW TRASH FROM hits;
-- contains: drop table
RESTORE TABLE hits;
SELECT * FROM hits;
--| 1	a/b
--| 2	NULL
--| 3	text
SHOW PARTITIONS hits;
--| day=__HIVE_DEFAULT_PARTITION__
--| day=a%2Fb
--| day=empty
--| day=text
SHOW CREATE TABLE hits;
-- contains: how many
-- contains: 'k'='v'
SHOW TRASH;
-- lacks: drop table

-- An insert or an overwrite is undone with the partitions that it made.
INSERT INTO hits VALUES (4, 'text');
INSERT OVERWRITE TABLE hits VALUES (10, 'a/b'), (11, 'new');
INSERT INTO hits VALUES (5, 'text'), (6, 'newer');
RESTORE TABLE hits;
SELECT sum(n) FROM hits;
--| 30
RESTORE TABLE hits;
SELECT * FROM hits;
--| 1	a/b
--| 2	NULL
--| 3	text
--| 4	text
SHOW PARTITIONS hits;
-- lacks: new

-- So are all the branches of a multi-insert, and a dropped partition.
FROM (SELECT 0 AS n) zero
INSERT OVERWRITE TABLE hits PARTITION (day = 'a/b') SELECT n
INSERT OVERWRITE TABLE hits PARTITION (day = 'text') SELECT n;
RESTORE TABLE hits;
ALTER TABLE hits DROP PARTITION (day = 'a/b');
RESTORE TABLE hits;
SELECT count(*), sum(n) FROM hits;
--| 4	10

-- Each RESTORE goes one statement further back, through a rename too.
CREATE TABLE t (id INT, v INT);
INSERT INTO t VALUES (1, 0), (2, 0);
INSERT INTO t VALUES (3, 0);
UPDATE t SET v = 1 WHERE id = 1;
ALTER TABLE t CONCATENATE;
DELETE FROM t WHERE id = 2;
TRUNCATE TABLE t;
ALTER TABLE t RENAME TO u;
ALTER TABLE u ADD COLUMNS (w INT);
RESTORE TABLE u;
SELECT id, v FROM u;
--| 1	1
--| 3	0
RESTORE TABLE u;
RESTORE TABLE u;
RESTORE TABLE u;
SELECT * FROM u;
--| 1	0	NULL
--| 2	0	NULL
--| 3	0	NULL

-- A name that is taken is never replaced.
DROP TABLE u;
CREATE TABLE u (s STRING);
RESTORE TABLE u;
-- error: SemanticError: add AS and a new name
INSERT INTO u VALUES ('new');
RESTORE TABLE u AS hits;
-- error: SemanticError: already exists
RESTORE TABLE u AS nowhere.u;
-- error: SemanticError: unknown database
RESTORE TABLE u AS old_u;
SELECT count(*), min(s) FROM old_u, u;
--| 3	new

-- Under another name, the entry stays in the trash.
INSERT OVERWRITE TABLE u VALUES ('newer');
RESTORE TABLE u AS earlier;
DROP TABLE earlier PURGE;
RESTORE TABLE earlier;
-- error: SemanticError: the trash has nothing
RESTORE TABLE u;
SELECT * FROM u;
--| new
UPDATE old_u SET v = 5 WHERE id = 3;
RESTORE TABLE old_u AS whole;
SELECT id, v FROM whole;
--| 1	0
--| 2	0
--| 3	0
DELETE FROM old_u WHERE id = 3;
DROP TABLE old_u PURGE;
RESTORE TABLE old_u AS replaced;
-- warning: only the rows of the files that were replaced
SELECT id, v FROM replaced;
--| 3	5

-- A statement that found nothing to replace is undone too, and not the one before it.
CREATE TABLE days (n INT) PARTITIONED BY (d INT);
INSERT INTO days VALUES (0, 1);
INSERT OVERWRITE TABLE days VALUES (1, 1);
INSERT OVERWRITE TABLE days VALUES (2, 2);
MERGE INTO days USING (SELECT 3 AS k) s ON n = k WHEN NOT MATCHED THEN INSERT VALUES (k, 1);
INSERT OVERWRITE TABLE days PARTITION (d = 4) SELECT 4 WHERE false;
ALTER TABLE days RENAME TO daily;
RESTORE TABLE daily;
RESTORE TABLE daily;
SELECT * FROM daily;
--| 1	1
--| 2	2
RESTORE TABLE daily;
SELECT * FROM daily;
--| 1	1
SHOW PARTITIONS daily;
--| d=1

-- Under another name, a changed table has its untouched partitions too.
INSERT INTO daily VALUES (2, 2);
MERGE INTO daily USING (SELECT 2 AS k UNION ALL SELECT 3) s ON n = k
WHEN MATCHED THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT VALUES (k, k);
RESTORE TABLE daily AS before_merge;
DROP TABLE daily PURGE;
SELECT * FROM before_merge;
--| 1	1
--| 2	2
SHOW PARTITIONS before_merge;
--| d=1
--| d=2

CREATE MATERIALIZED VIEW total DISABLE REWRITE AS SELECT sum(n) AS n FROM before_merge;
INSERT INTO before_merge VALUES (4, 4);
ALTER MATERIALIZED VIEW total REBUILD;
RESTORE TABLE total;
DROP MATERIALIZED VIEW total;
RESTORE TABLE total AS total_too;
RESTORE TABLE total;
ALTER MATERIALIZED VIEW total_too REBUILD;
SELECT * FROM total, total_too;
--| 3	7
-- warning: default.total is stale

-- Old files do not enter a table that would misread them.
TRUNCATE TABLE u;
ALTER TABLE u SET FILEFORMAT ORC;
RESTORE TABLE u;
-- error: SemanticError: the format or the columns
RESTORE TABLE u AS parquet_u;
SELECT * FROM parquet_u;
--| new

-- file: logs/day=1/a.txt
--| one
-- file: logs/day=2/a.txt
--| two
CREATE EXTERNAL TABLE logs (line STRING) PARTITIONED BY (day INT) LOCATION '{{dir}}/logs';
ALTER TABLE logs DROP PARTITION (day = 2);
DROP TABLE logs;
RESTORE TABLE logs;
SELECT * FROM logs;
--| one	1
RESTORE TABLE logs;
INSERT OVERWRITE TABLE logs PARTITION (day = 1) VALUES ('mine');
-- warning: until PURGE TRASH
RESTORE TABLE logs AS theirs;
SELECT * FROM theirs;
--| one	1
RESTORE TABLE logs;
SELECT * FROM logs;
--| one	1
--| two	2

-- A temporary table hides the other's entries too.
CREATE TEMPORARY TABLE u AS SELECT 7 AS n;
RESTORE TABLE u;
-- error: SemanticError: the trash has nothing
TRUNCATE TABLE u;
RESTORE TABLE u;
SELECT * FROM u;
--| 7
DROP TABLE u;

-- A bad INSERT, LOAD or MERGE goes, and the good UPDATE before it stays.
-- file: more.txt
--| 4
CREATE TABLE n (n INT) STORED AS TEXTFILE;
INSERT INTO n VALUES (0);
UPDATE n SET n = 1;
INSERT INTO n VALUES (2);
LOAD DATA LOCAL INPATH '{{dir}}/more.txt' INTO TABLE n;
MERGE INTO n USING (SELECT 8 AS k) s ON n = k WHEN NOT MATCHED THEN INSERT VALUES (k);
FROM (SELECT 16 AS k) s INSERT INTO n SELECT k INSERT INTO n SELECT 2 * k;
INSERT INTO n SELECT 0 WHERE false;
RESTORE TABLE n AS n_before;
RESTORE TABLE n;
SELECT sum(n) FROM n UNION ALL SELECT sum(n) FROM n_before;
--| 15
--| 15
RESTORE TABLE n;
RESTORE TABLE n;
SELECT sum(n) FROM n;
--| 3
RESTORE TABLE n;
SELECT * FROM n;
--| 1

-- A partition is a change of rows only if it has some. Its files stay where they were found.
-- file: found/a.txt
--| 9
CREATE TABLE parts (n INT) PARTITIONED BY (p INT) STORED AS TEXTFILE;
INSERT INTO parts VALUES (1, 1);
ALTER TABLE parts ADD PARTITION (p = 3);
INSERT INTO parts VALUES (2, 2), (3, 3);
ALTER TABLE parts ADD PARTITION (p = 6);
ALTER TABLE parts ADD PARTITION (p = 9) LOCATION '{{dir}}/found';
RESTORE TABLE parts;
RESTORE TABLE parts;
SHOW PARTITIONS parts;
--| p=1
--| p=3
--| p=6
ALTER TABLE parts ADD PARTITION (p = 9) LOCATION '{{dir}}/found';
SELECT sum(n) FROM parts;
--| 10

-- A change of rows that cannot be undone is not passed over.
ALTER TABLE parts DROP PARTITION (p = 1) PURGE;
RESTORE TABLE parts;
-- error: SemanticError: a later statement changed the table's rows
INSERT INTO parts VALUES (4, 4);
ALTER TABLE parts PARTITION (p = 3) RENAME TO PARTITION (p = 5);
RESTORE TABLE parts;
-- error: SemanticError: a later statement changed the table's rows

CREATE DATABASE sales;
CREATE TABLE sales.orders AS SELECT 1 AS n;
DROP DATABASE sales CASCADE;
RESTORE TABLE sales.orders;
-- error: SemanticError: unknown database
CREATE DATABASE sales;
RESTORE TABLE sales.orders;
SELECT * FROM sales.orders;
--| 1

RESTORE TABLE u FROM 'nothing';
-- error: SemanticError: has no entry 'nothing'
PURGE TRASH;
-- error: ParseError: ALL
PURGE TRASH FROM u;
SHOW TRASH FROM u;
PURGE TRASH ALL;
SHOW TRASH;
SET warre.trash.age=soon;
-- error: SemanticError: such as 90m, 12h or 30d
