CREATE TABLE t (a INT, b STRING);
INSERT INTO t VALUES (1, 'x'), (2, 'y'), (3, 'y');

CREATE VIEW v (n COMMENT 'number', s) COMMENT 'all' TBLPROPERTIES ('k' = '1') AS SELECT * FROM t;
SELECT v.n, w.n FROM v JOIN v w ON v.s = w.s WHERE v.n < w.n;
--| 2	3
DESCRIBE v n;
--| n	int	number
CREATE VIEW IF NOT EXISTS v AS SELECT 1;
CREATE VIEW v AS SELECT 1;
-- error: SemanticError: view default.v already exists
CREATE OR REPLACE VIEW IF NOT EXISTS v AS SELECT 1;
-- error: SemanticError: cannot be combined
CREATE VIEW bad (x, y) AS SELECT a FROM t;
-- error: SemanticError: names 2 columns, but its query gives 1
CREATE VIEW bad AS SELECT a, a FROM t;
-- error: SemanticError: two columns are named 'a'

-- Names keep the meaning that they had at CREATE.
CREATE DATABASE other;
USE other;
CREATE TABLE t (a INT);
WITH t AS (SELECT 9 a, 'z' b) SELECT sum(n) FROM default.v;
--| 6
USE default;
CREATE VIEW other.pairs AS SELECT b FROM t LEFT JOIN other.t o ON o.a = 0 WHERE b = 'x';
ALTER TABLE other.t ADD COLUMNS (b STRING);
SELECT * FROM other.pairs;
--| x
ALTER TABLE t ADD COLUMNS (c INT);
SELECT * FROM v WHERE n = 1;
--| 1	x
DROP DATABASE other CASCADE;

ALTER VIEW v SET TBLPROPERTIES ('j' = '2');
ALTER VIEW v UNSET TBLPROPERTIES ('k');
ALTER VIEW v UNSET TBLPROPERTIES ('k');
-- error: SemanticError: has no property 'k'
ALTER VIEW v AS SELECT b, count(*) FROM t GROUP BY b;
SHOW TBLPROPERTIES v;
--| comment	all
--| j	2
ALTER VIEW v RENAME TO t;
-- error: SemanticError: table default.t already exists
ALTER VIEW v RENAME TO counts;
SELECT `_c1` FROM counts WHERE b = 'y';
--| 2
ALTER VIEW v AS SELECT 1;
-- error: SemanticError: unknown table 'v'

CREATE VIEW bad PARTITIONED ON (a) AS SELECT a, b FROM t;
-- error: SemanticError: last columns, in order: b
CREATE VIEW bad PARTITIONED ON (a) AS SELECT a FROM t;
-- error: SemanticError: at least one column
CREATE VIEW parts PARTITIONED ON (b) AS SELECT a, b FROM t;
ALTER VIEW parts ADD PARTITION (b = 'x') PARTITION (b = 'z');
ALTER VIEW parts ADD PARTITION (b = 'x');
-- error: SemanticError: already has the partition b=x
ALTER VIEW parts ADD PARTITION (b = 'w') LOCATION 'w';
-- error: SemanticError: no LOCATION
ALTER VIEW parts DROP PARTITION (b > 'y');
CREATE OR REPLACE VIEW parts PARTITIONED ON (b) AS SELECT a + 1 a, b FROM t;
SHOW PARTITIONS parts;
--| b=x
SELECT sum(a) FROM parts;
--| 9
ALTER VIEW parts AS SELECT a FROM t;
-- error: SemanticError: has partitions

SHOW VIEWS;
--| counts
--| parts
SHOW VIEWS IN default LIKE 'c*';
--| counts
CREATE TABLE copy LIKE counts;
INSERT INTO copy SELECT * FROM counts;

INSERT INTO counts VALUES ('a', 1);
-- error: SemanticError: is a view, which cannot be written to
LOAD DATA INPATH 'x' INTO TABLE counts;
-- error: SemanticError: is a view, not a table
ALTER TABLE counts RENAME TO c;
SHOW VIEWS LIKE 'c*';
--| c
ALTER VIEW c RENAME TO counts;
DROP TABLE counts;
-- error: SemanticError: is a view, not a table
DROP VIEW t;
-- error: SemanticError: is a table, not a view
CREATE OR REPLACE VIEW t AS SELECT 1;
-- error: SemanticError: is a table, not a view
DROP VIEW IF EXISTS t;
DROP TABLE IF EXISTS counts;

CREATE VIEW above AS SELECT * FROM counts;
CREATE OR REPLACE VIEW counts AS SELECT * FROM above;
-- error: SemanticError: in terms of itself
DROP VIEW counts;
SELECT * FROM above;
-- error: SemanticError: view default.above no longer works: unknown table 'counts'
ALTER VIEW above RENAME TO counts;
SELECT * FROM counts;
-- error: SemanticError: default.counts -> default.counts

CREATE VIEW distinct_rows AS SELECT count(*) FROM (SELECT DISTINCT * FROM t) d;
ALTER TABLE t REPLACE COLUMNS (a INT, b STRING);
SELECT * FROM distinct_rows;
-- error: SemanticError: default.t has lost the column 'c'
SELECT count(*) FROM parts;
--| 3

DROP VIEW no_such_view;
-- warning: nothing was dropped
