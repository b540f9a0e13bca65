CREATE TABLE t (a INT, b STRING) PARTITIONED BY (p STRING);
INSERT INTO t PARTITION (p) VALUES (1, 'x', 'a/b'), (2, 'y', 'c'), (3, 'z', NULL);
EXPORT TABLE t TO 'all';
EXPORT TABLE t PARTITION (p = 'c') TO 'deep/one';
EXPORT TABLE t TO 'all';
-- error: SemanticError: new or empty folder
EXPORT TABLE t TO 'warehouse/t/inside';
-- error: SemanticError: in a table's folder
EXPORT TABLE t PARTITION (p = 'none') TO 'none';
-- error: SemanticError: has no partition

CREATE DATABASE other;
USE other;
IMPORT FROM 'deep/one';
IMPORT FROM 'all';
-- error: SemanticError: already has the partition p=c
IMPORT TABLE t PARTITION (p = 'none') FROM 'all';
-- error: SemanticError: the export of default.t has no partition
IMPORT TABLE t PARTITION (p = 'a/b') FROM 'all';
SELECT * FROM t;
--| 1	x	a/b
--| 2	y	c
IMPORT EXTERNAL TABLE e FROM 'all';
SELECT sum(a), count(p) FROM e;
--| 6	2
DROP TABLE e;
IMPORT TABLE placed FROM 'all' LOCATION 'placed';
SELECT sum(a) FROM placed;
--| 6
IMPORT EXTERNAL TABLE again FROM 'all' LOCATION 'placed';
-- error: SemanticError: needs an empty folder
CREATE TABLE narrow (a INT) PARTITIONED BY (p STRING);
IMPORT TABLE narrow FROM 'all';
-- error: SemanticError: differs from the export in its columns
CREATE TABLE text (a INT, b STRING) PARTITIONED BY (p STRING) STORED AS TEXTFILE;
IMPORT TABLE text FROM 'all';
-- error: SemanticError: in its file format

-- The history of a table's columns makes no difference to its export.
CREATE TABLE flat AS SELECT 1 a, 2 b;
ALTER TABLE flat CHANGE a c INT;
ALTER TABLE flat CHANGE b a INT;
EXPORT TABLE flat TO 'flat';
IMPORT FROM 'flat';
-- error: SemanticError: already holds data
CREATE TABLE empty LIKE flat;
IMPORT EXTERNAL TABLE empty FROM 'flat';
-- error: SemanticError: already exists
IMPORT TABLE empty FROM 'flat';
IMPORT EXTERNAL TABLE in_place FROM 'flat';
SELECT c, a FROM empty UNION ALL SELECT c, a FROM in_place;
--| 1	2
--| 1	2

CREATE TABLE grown (a INT) PARTITIONED BY (p INT) CLUSTERED BY (a) INTO 2 BUCKETS;
INSERT INTO grown PARTITION (p = 1) VALUES (1), (2);
ALTER TABLE grown ADD COLUMNS (b INT);
INSERT INTO grown PARTITION (p = 2) VALUES (3, 4);
EXPORT TABLE grown TO 'grown';
IMPORT TABLE regrown FROM 'grown';
SELECT * FROM regrown;
--| 1	NULL	1
--| 2	NULL	1
--| 3	4	2

-- file: flat/data/stray
--| 1
IMPORT TABLE u FROM 'flat';
-- error: StorageError: stray has been added
-- file: flat/_metadata
--| {"warre_export": 2}
IMPORT TABLE u FROM 'flat';
-- error: StorageError: from a newer Warre
-- file: flat/_metadata
--| {"warre_export": 1}
IMPORT TABLE u FROM 'flat';
-- error: StorageError: is damaged
IMPORT TABLE u FROM 'nowhere';
-- error: SemanticError: is not an export
