CREATE TABLE t (a INT, b STRING);
INSERT INTO t VALUES (1, 'x'), (2, 'x');
CREATE MATERIALIZED VIEW m COMMENT 'sums' STORED AS TEXTFILE AS SELECT b, sum(a) n FROM t GROUP BY b;
INSERT INTO t VALUES (4, 'x');
SELECT * FROM m;
--| x	3
-- warning: default.m is stale, since default.t has changed; run ALTER
SHOW MATERIALIZED VIEWS;
-- contains: m	stale	enabled
EXPLAIN ALTER MATERIALIZED VIEW m REBUILD;
-- contains: Incremental rebuild
ALTER MATERIALIZED VIEW m REBUILD;
SELECT * FROM m;
--| x	7
EXPLAIN ALTER MATERIALIZED VIEW m REBUILD FULL;
-- contains: Scan default.t
EXPLAIN CREATE VIEW v AS SELECT a FROM t;
-- contains: Scan default.t
ALTER MATERIALIZED VIEW m DISABLE REWRITE;
SHOW MATERIALIZED VIEWS;
-- contains: m	fresh	disabled
SHOW VIEWS;

INSERT INTO m VALUES ('y', 1);
-- error: SemanticError: is a materialized view
DROP TABLE m;
-- error: SemanticError: is a materialized view, not a table
DROP VIEW m;
-- error: SemanticError: is a materialized view, not a view
DROP MATERIALIZED VIEW t;
-- error: SemanticError: is a table, not a materialized view
CREATE MATERIALIZED VIEW t AS SELECT 1 a;
-- error: SemanticError: already exists

-- Views may read it, and may be partitioned on any column.
CREATE VIEW v AS SELECT * FROM m;
CREATE MATERIALIZED VIEW doubled PARTITIONED ON (b) AS SELECT b, 2 * n AS n FROM v;
INSERT INTO t VALUES (0, 'y');
SELECT * FROM doubled;
--| 14	x
-- warning: since default.m is not fresh; run ALTER MATERIALIZED VIEW default.doubled REBUILD CASCADE
ALTER MATERIALIZED VIEW doubled REBUILD CASCADE;
SHOW PARTITIONS doubled;
--| b=x
--| b=y
DELETE FROM t WHERE b = 'y';
ALTER MATERIALIZED VIEW doubled REBUILD CASCADE;
SHOW PARTITIONS doubled;
--| b=x
INSERT INTO t VALUES (1, 'z');
REFRESH MATERIALIZED VIEW doubled CASCADE;
SELECT n FROM doubled WHERE b = 'z';
--| 2
DELETE FROM t WHERE b = 'z';
REFRESH MATERIALIZED VIEW doubled FULL CASCADE;
SHOW CREATE VIEW v;
-- contains: CREATE VIEW
SHOW CREATE MATERIALIZED VIEW doubled;
-- contains: PARTITIONED ON (
DROP MATERIALIZED VIEW doubled;
DROP VIEW v;

-- EXPLAIN says why a rebuild is full.
CREATE MATERIALIZED VIEW kinds AS SELECT count(DISTINCT b) AS n FROM t;
EXPLAIN ALTER MATERIALIZED VIEW kinds REBUILD;
-- contains: Full rebuild, since count(DISTINCT) needs all the rows of its group
DROP MATERIALIZED VIEW kinds;
SET hive.test.currenttimestamp=2026-01-01 10:00:00;
CREATE MATERIALIZED VIEW today AS SELECT a FROM t WHERE a = day(current_date);
EXPLAIN ALTER MATERIALIZED VIEW today REBUILD;
-- contains: Full rebuild, since it reads the current time
SET hive.test.currenttimestamp=2026-01-02 10:00:00;
SELECT * FROM today;
--| 1
-- warning: is stale, since it reads the current time
DROP MATERIALIZED VIEW today;
CREATE MATERIALIZED VIEW noise TBLPROPERTIES ('warre.keep.history' = 'true') AS SELECT rand() r FROM t;
-- error: SemanticError: needs a view that is rebuilt incrementally, but it calls

-- A rebuild that fails keeps the rows.
CREATE TEMPORARY TABLE t (a INT, b STRING);
ALTER MATERIALIZED VIEW m REBUILD;
-- error: SemanticError: a temporary table hides default.t
DROP TABLE t;
DROP TABLE t;
CREATE TABLE t (a DOUBLE, b STRING);
ALTER MATERIALIZED VIEW m REBUILD;
-- error: SemanticError: its query now gives double
SELECT * FROM m;
--| x	7
-- warning: is stale, since column 'n'

DROP MATERIALIZED VIEW m;
SHOW TABLES;
--| t
