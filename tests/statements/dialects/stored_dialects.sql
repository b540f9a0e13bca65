CREATE TABLE t (c STRING, n BIGINT);
INSERT INTO t VALUES ('2026-12-31 22:45', 3000000000);

SET warre.dialect=hive;
CREATE VIEW old AS
SELECT c, n, "c" AS quoted, 'a''b' AS joined, 'd' RLIKE '\d' AS letter, CAST(n AS INT) AS wrapped,
  CAST(c AS TIMESTAMP) AS cut
FROM t asof JOIN (SELECT 1) one;
CREATE VIEW latest AS SELECT max(CAST(c AS TIMESTAMP)) AS ts FROM t;
CREATE MATERIALIZED VIEW kept DISABLE REWRITE AS SELECT 'a''b', CAST(n AS INT) FROM t;
CREATE TEMPORARY MACRO narrowed(n BIGINT) concat("n", 'a''b', CAST(n AS INT));
CREATE TABLE ruled (
  c STRING CHECK ("c" = 'c' AND c RLIKE '\d' AND CAST(3000000000 AS INT) < 0),
  d STRING DEFAULT 'a''b');
SET warre.dialect=warre;

SELECT quoted, joined, letter, wrapped, narrowed(n) FROM old;
--| c	ab	true	-1294967296	nab-1294967296

-- The same call in two dialects is computed twice.

SELECT cut <=> CAST(c AS TIMESTAMP), CAST(c AS TIMESTAMP) FROM old;
--| false	2026-12-31 22:45:00

SELECT wrapped, CAST(n AS INT) FROM old;
-- error: DataError: 3000000000

SELECT count(*) FROM (SELECT ts FROM latest UNION SELECT max(CAST(c AS TIMESTAMP)) FROM t) u;
--| 2

ALTER MATERIALIZED VIEW kept REBUILD;

SELECT * FROM kept;
--| ab	-1294967296

INSERT INTO ruled (c) VALUES ('d');

INSERT INTO ruled (c) VALUES ('1');
-- error: DataError: CHECK

SELECT * FROM ruled;
--| d	ab

SHOW CREATE TABLE ruled;
-- contains: DEFAULT 'a''b' IN DIALECT 'hive' ENABLE

CREATE VIEW new AS SELECT joined, 'a''b' AS apart FROM old;
CREATE VIEW narrow AS SELECT CAST(n AS INT) AS checked FROM t;

SHOW CREATE TABLE new;
-- lacks: DIALECT

CREATE VIEW first IN DIALECT 'format-1' AS SELECT CAST(n AS INT) AS wrapped FROM t;
CREATE VIEW cubed IN DIALECT 'format-1' AS SELECT n * n * n FROM t;

CREATE VIEW never IN DIALECT 'hiv' AS SELECT 1;
-- error: SemanticError: did you mean 'hive'?

SELECT wrapped FROM first;
--| -1294967296

SET warre.dialect=hive;

SELECT joined, apart FROM new;
--| ab	a'b

SELECT checked FROM narrow;
-- error: DataError: 3000000000

SELECT * FROM cubed;
-- error: DataError: overflow

SHOW CREATE TABLE new;
-- contains: IN DIALECT 'warre'
