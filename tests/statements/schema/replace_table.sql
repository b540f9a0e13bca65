CREATE OR REPLACE TABLE t PARTITIONED BY (day) AS SELECT 'mon' AS day, 1 AS n UNION ALL SELECT 'tue', 2;
SHOW PARTITIONS t;
--| day=mon
--| day=tue

-- The query may read the table that it replaces, which stays if the query fails.
CREATE OR REPLACE TABLE t AS SELECT n * 2147483647 AS n FROM t;
-- error: DataError: overflow
CREATE OR REPLACE TABLE t STORED AS ORC AS SELECT sum(n) AS total FROM t;
SELECT * FROM t;
--| 3
CREATE OR REPLACE TABLE t (s STRING);
SELECT * FROM t;

-- Each restore goes one step further back.
RESTORE TABLE t;
SELECT total FROM t;
--| 3
RESTORE TABLE t;
SELECT n, day FROM t;
--| 1	mon
--| 2	tue

-- file: theirs/a.csv
--| n
--| 7
CREATE EXTERNAL TABLE e STORED AS CSV LOCATION 'theirs';
CREATE OR REPLACE TABLE e AS SELECT n + 1 AS n FROM e;
SELECT * FROM e UNION ALL SELECT * FROM 'theirs';
--| 8
--| 7

CREATE OR REPLACE TEMPORARY TABLE t AS SELECT 1 AS brief;
CREATE OR REPLACE TEMPORARY TABLE t AS SELECT brief + 1 AS brief FROM t;
SELECT brief FROM t;
--| 2
DROP TABLE t;
SELECT count(*) FROM t;
--| 2

CREATE VIEW v AS SELECT 1 AS n;
CREATE OR REPLACE TABLE v AS SELECT 2 AS n;
-- error: SemanticError: view default.v already exists
CREATE TABLE bad PARTITIONED BY (n) AS SELECT 1 AS n;
-- error: SemanticError: must stay out of the partitions
CREATE TABLE bad (n INT) PARTITIONED BY (day);
-- error: SemanticError: needs a type

-- The old rows go even where another table reads the same folder.
CREATE TABLE shared TBLPROPERTIES ('immutable' = 'true') AS SELECT 1 AS n;
CREATE EXTERNAL TABLE onlooker STORED AS PARQUET LOCATION 'warehouse/shared';
CREATE OR REPLACE TABLE shared TBLPROPERTIES ('immutable' = 'true') AS SELECT 2 AS n;
SELECT n FROM shared;
--| 2
RESTORE TABLE shared AS earlier;
SELECT n FROM earlier;
--| 1
