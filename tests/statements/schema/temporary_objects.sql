CREATE TABLE t AS SELECT 'kept' s;
CREATE TEMPORARY TABLE t AS SELECT 1 a;
INSERT INTO t VALUES (2);
INSERT OVERWRITE TABLE t SELECT a * 10 FROM t;
SELECT * FROM default.t;
--| 10
--| 20
SHOW TABLES;
--| t
CREATE TEMPORARY TABLE t (a INT);
-- error: SemanticError: temporary table default.t already exists
CREATE VIEW v AS SELECT * FROM t;
-- error: SemanticError: which is a temporary table
CREATE TEMPORARY TABLE p (a INT) PARTITIONED BY (b INT);
-- error: SemanticError: cannot have partition columns
CREATE TEMPORARY TABLE u LIKE t;
ALTER TABLE t RENAME TO u;
-- error: SemanticError: already exists
ALTER TABLE t RENAME TO w;
SELECT * FROM t, w WHERE a = 10;
--| kept	10

-- file: numbers/a.txt
--| 7
CREATE TEMPORARY EXTERNAL TABLE e (a INT) LOCATION '{{dir}}/numbers';
SELECT * FROM e;
--| 7

CREATE TEMPORARY MACRO half(x DOUBLE) x / 2;
CREATE TEMPORARY MACRO answer() 42;
CREATE TEMPORARY MACRO half(a DOUBLE) half(a) + 1;
SELECT half(sum(a)), answer(), half(NULL) FROM w;
--| 16.0	42	NULL
CREATE TEMPORARY MACRO nought(x DOUBLE) x - x;
SELECT nought(rand()) FROM w;
--| 0.0
--| 0.0
SELECT half(1, 2);
-- error: SemanticError: half(a double) cannot take (int, int)
CREATE TEMPORARY MACRO bad(x INT, y INT) x;
-- error: SemanticError: does not use its parameter 'y'
CREATE TEMPORARY MACRO bad(x INT, x INT) x;
-- error: SemanticError: two parameters
CREATE TEMPORARY MACRO bad(x INT) sum(x);
-- error: SemanticError: cannot be used in a macro
CREATE TEMPORARY MACRO bad(x INT) x + a;
-- error: SemanticError: unknown column 'a'
DROP TEMPORARY MACRO half;
SELECT half(1);
-- error: SemanticError: unknown function 'half'
