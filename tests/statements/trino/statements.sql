-- Trino's writes and views, beside Hive's DDL.

SELECT json_extract_scalar('[1]', '$[0]');
-- error: SemanticError: this is valid in Athena's dialect: SET warre.dialect=trino

CREATE TABLE t WITH (format = 'ORC') AS SELECT CAST(ROW(1) AS ROW(a int)) AS r;
-- error: ParseError: SET warre.dialect=trino

SET warre.dialect=athena;

CREATE TABLE src (a INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
TBLPROPERTIES ("made" = "by Hive's rules");
INSERT INTO src VALUES (1, 'a\'), (2.6, 'b');

CREATE TABLE "p" WITH (write_compression = 'SNAPPY', partitioned_by = ARRAY['y', 'm']) AS
SELECT a, JSON '{"a": 1}' AS j, from_iso8601_timestamp('2024-01-01T09:00+01:00') AS t,
  '2024' AS y, '0' || CAST(a AS varchar) AS m
FROM src;

INSERT INTO p SELECT 5, json_parse('[ 1 ]'), TIMESTAMP '2024-01-01 08:00 UTC', '2023', '12';

SELECT *, "$path" LIKE '%/m=0%' FROM awsdatacatalog."default".p;
--| 1	{"a":1}	2024-01-01 00:00:00	2024	01	true
--| 3	{"a":1}	2024-01-01 00:00:00	2024	03	true
--| 5	[1]	2024-01-01 00:00:00	2023	12	false

CREATE TABLE j WITH (format = 'JSON', external_location = '{{dir}}/j') AS (TABLE src) WITH DATA;
-- warning: was made

SELECT * FROM j;
--| 1	a\
--| 3	b

CREATE TABLE e (x, y)
WITH (format = 'TEXTFILE', field_delimiter = ',', bucketed_by = ARRAY['x'], bucket_count = 2)
AS TABLE src WITH NO DATA;

SELECT count(x), count(y) FROM e;
--| 0	0

SHOW CREATE TABLE e;
-- contains: INTO 2 BUCKETS

CREATE TABLE bad WITH (formt = 'ORC') AS SELECT 1 AS a;
-- error: SemanticError: did you mean 'format'?

CREATE TABLE bad WITH (table_type = 'HUDI') AS SELECT 1 AS a;
-- error: Unsupported: HUDI

CREATE TABLE bad WITH (bucket_count = 2) AS SELECT 1 AS a;
-- error: SemanticError: bucketed_by

UPDATE src SET a = a / 2 WHERE s LIKE '%\';
DELETE FROM src WHERE "a" = 3;
MERGE INTO src USING (VALUES 9) v (k) ON a = k WHEN NOT MATCHED THEN INSERT VALUES (k / 2, 'c');

TABLE src;
--| 0	a\
--| 4	c

CREATE VIEW v AS
SELECT 7 / 2 AS "Half", '\' AS b, JSON '[1]' AS j, TIMESTAMP '2024-01-01 17:00 Asia/Tokyo' AS t;

SELECT half, CAST(j AS array(int)), hour(t) FROM v;
--| 3	[1]	17

SET warre.dialect=warre;

SELECT *, half / 2 FROM v;
--| 3	\	[1]	2024-01-01 00:00:00	1.5

CREATE VIEW of_hive AS SELECT 7 / 2 AS q, array(1, 2)[1] AS i;
CREATE VIEW of_trino IN DIALECT 'trino' AS SELECT 7 / 2 AS q, '\' AS "b;c";

SET warre.dialect=trino;

SELECT * FROM of_hive, of_trino;
--| 3.5	2	3	\

SELECT nvl(1, 2);
-- error: SemanticError: unknown function 'nvl'

SELECT st_point(1, 2);
-- error: Unsupported: st_point

SELECT TIME '10:00';
-- error: Unsupported: TIME

SELECT * FROM src MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS true);
-- error: Unsupported: MATCH_RECOGNIZE

SELECT a FROM src GROUP BY GROUPING SETS ((a), (a));
-- error: Unsupported: repeats

UNLOAD (SELECT 1) TO 'out' WITH (format = 'JSON');
-- error: Unsupported: UNLOAD

CREATE VIEW grouped AS SELECT regexp_replace('a', '(?<n>a)', '${n}b') AS z;

SHOW CREATE TABLE grouped;
-- contains: '${n}b'

SUMMARIZE src;
-- contains: a	int	0	4

-- A time with a zone is stored in a plain column as its own clock, as a CAST would give it.
CREATE TABLE clocks (t TIMESTAMP, d DATE, code CHAR(3));

INSERT INTO clocks SELECT z, z, 'a' FROM (VALUES TIMESTAMP '2024-03-10 01:30 Asia/Tokyo') v (z);

SELECT cast(t AS varchar), d FROM clocks;
--| 2024-03-10 01:30:00.000	2024-03-10

SELECT code = 'a    ', code < 'a ', code IN ('a ', NULL), code = ' a' FROM clocks;
--| true	false	true	false

SELECT table_type, data_type
FROM information_schema.tables JOIN information_schema.columns USING (table_name)
WHERE table_name = 'clocks' AND column_name = 't';
--| BASE TABLE	timestamp(3)

SELECT * FROM "clocks$partitions";
-- error: Unsupported: use SHOW PARTITIONS

SELECT sum(x), typeof(sum(x)), sum(sum(x)) OVER () FROM (VALUES REAL '2.675', REAL '-0.5') v (x);
--| 2.175	real	2.175
