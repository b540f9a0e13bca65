-- file: t/one.csv
--| 1,b
--| 2,c
--| 3,a
--| 4,b
--| 5,c
--| 6,a
--| 7,b
--| 8,c
--| 9,a
--| 10,b

CREATE EXTERNAL TABLE t (n INT, s STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{{dir}}/t';

SELECT x.n FROM t TABLESAMPLE (3 ROWS) x WHERE n > 1;
--| 2
--| 3

CREATE TABLE many AS SELECT pos FROM (SELECT posexplode(split(space(9999), ' '))) a;

SELECT count(*) BETWEEN 2000 AND 3000, max(pos) > 9000 FROM many TABLESAMPLE (25 PERCENT);
--| true	true

SET warre.dialect=hive;
SELECT count(*), max(n) FROM t TABLESAMPLE (25 PERCENT);
--| 3	3
SET warre.dialect=warre;

SELECT count(*), max(n) FROM t TABLESAMPLE (20B);
--| 5	5

SELECT count(*) FROM t TABLESAMPLE (1K) a, t TABLESAMPLE (100 PERCENT) b;
--| 100

WITH c AS (SELECT n FROM t) SELECT count(*) FROM c TABLESAMPLE (4 ROWS);
--| 4

CREATE TABLE p (n INT) PARTITIONED BY (s STRING);

INSERT INTO p SELECT n, s FROM t;

SELECT s FROM p TABLESAMPLE (2 ROWS) WHERE s = 'c';
--| c
--| c

CREATE TABLE old (n INT) CLUSTERED BY (n) INTO 2 BUCKETS TBLPROPERTIES ('bucketing_version' = '1');

INSERT INTO old SELECT n FROM t;

SELECT n FROM old TABLESAMPLE (BUCKET 2 OUT OF 4);
--| 1
--| 5
--| 9

SELECT n FROM old TABLESAMPLE (BUCKET 1 OUT OF 5 ON o.n + 1) o;
--| 4
--| 9

SELECT count(*), count(DISTINCT n) FROM (
  SELECT n FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON n, s)
  UNION ALL SELECT n FROM t TABLESAMPLE (BUCKET 2 OUT OF 2 ON n, s)) halves;
--| 10	10

SELECT count(*) FROM t TABLESAMPLE (BUCKET 1 OUT OF 1 ON rand());
--| 10

SELECT n FROM t TABLESAMPLE (BUCKET 1 OUT OF 2);
-- error: SemanticError: has no buckets

SELECT n FROM t TABLESAMPLE (BUCKET 3 OUT OF 2 ON n);
-- error: SemanticError: no bucket 3 out of 2

SELECT n FROM t TABLESAMPLE (105 PERCENT);
-- error: SemanticError: from 0 to 100

SELECT n FROM t TABLESAMPLE (1.5 ROWS);
-- error: SemanticError: a whole number

SELECT n FROM t TABLESAMPLE (1T);
-- error: SemanticError: is not a size
