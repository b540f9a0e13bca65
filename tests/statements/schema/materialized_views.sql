CREATE TABLE t (a INT, b STRING) TBLPROPERTIES ('transactional' = 'true');
INSERT INTO t VALUES (1, 'x'), (2, 'x');
CREATE MATERIALIZED VIEW m COMMENT 'sums' STORED AS TEXTFILE AS SELECT b, sum(a) n FROM t GROUP BY b;
INSERT INTO t VALUES (4, 'x');
SELECT * FROM m;
--| x	3
ALTER MATERIALIZED VIEW m REBUILD;
SELECT * FROM m;
--| x	7
EXPLAIN ALTER MATERIALIZED VIEW m REBUILD;
-- contains: Scan default.t
EXPLAIN CREATE VIEW v AS SELECT a FROM t;
-- contains: Scan default.t
ALTER MATERIALIZED VIEW m DISABLE REWRITE;
SHOW MATERIALIZED VIEWS;
--| m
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
CREATE VIEW v AS SELECT * FROM m;
-- error: SemanticError: a view cannot read default.m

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

ALTER MATERIALIZED VIEW m ENABLE REWRITE;
-- error: SemanticError: default.t is not transactional
DROP MATERIALIZED VIEW m;
SHOW TABLES;
--| t
