-- Where Hive's answer is a quirk, the default dialect gives the one that other engines do.

CREATE TABLE t (n INT, big BIGINT, text STRING, ok BOOLEAN);
INSERT INTO t VALUES
  (9, 9007199254740992, '9007199254740993', true),
  (10, 9007199254740993, '1e30', false),
  (10, 5, '5.0', NULL),
  (11, NULL, 'none', true);

SELECT n, count(*) FROM t GROUP BY 1;
--| 9	1
--| 10	2
--| 11	1

SELECT count(*) FROM t GROUP BY 1;
-- error: SemanticError: GROUP BY cannot refer to an aggregate

SELECT n FROM t DISTRIBUTE BY 1 SORT BY 1 DESC;
-- ordered
--| 11
--| 10
--| 10
--| 9

SELECT cast(n AS STRING) FROM t WHERE n < 11 ORDER BY n;
-- ordered
--| 9
--| 10
--| 10

SELECT 1 UNION SELECT 2 INTERSECT SELECT 2 INTERSECT SELECT 2 UNION SELECT 3;
--| 1
--| 2
--| 3

SELECT 1 EXCEPT SELECT 2 INTERSECT SELECT 3;
--| 1

-- Text is compared with long numbers exactly.
SELECT a.big, b.text FROM t a JOIN t b ON a.big = b.text;
--| 9007199254740993	9007199254740993
--| 5	5.0

SELECT text, text = 9007199254740992, text > 9007199254740992, text <> big FROM t;
--| 9007199254740993	false	true	true
--| 1e30	false	true	true
--| 5.0	false	false	false
--| none	NULL	NULL	NULL

SELECT big FROM t WHERE big IN (SELECT text FROM t);
--| 9007199254740993
--| 5

SELECT big FROM t WHERE big IN ('9007199254740993', '5.5');
--| 9007199254740993

-- Text as a boolean.
SELECT word, cast(word AS BOOLEAN)
FROM (SELECT explode(array('T', 'f', 'N', ' yes ', '0', 'banana', '')) AS word) words;
--| T	true
--| f	false
--| N	false
--|  yes 	true
--| 0	false
--| banana	NULL
--| 	NULL

SELECT n FROM t WHERE ok = 'true';
--| 9
--| 11

SELECT n FROM t WHERE ok IN ('f', '0');
--| 10

SELECT size(if(n = 9, array(1), NULL)), ascii('€'), ascii(''), chr(8364), chr(55296) FROM t WHERE n = 11;
--| NULL	8364	0	€	NULL

-- A new column is read from the files of the partitions that exist.
-- file: hits/day=1/part
--| ann,3

CREATE EXTERNAL TABLE hits (name STRING) PARTITIONED BY (day INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{{dir}}/hits';
ALTER TABLE hits ADD PARTITION (day = 1);
ALTER TABLE hits ADD COLUMNS (pages INT);
SELECT * FROM hits;
--| ann	3	1

ALTER TABLE hits ADD COLUMNS (tag STRING) RESTRICT;
DESCRIBE hits PARTITION (day = 1);
-- lacks: tag

SELECT n FROM t WHERE ok IN ('true', 'x');
-- error: SemanticError: cannot use 'x'

SELECT sum(x), avg(x) FROM (SELECT explode(array('4', '-', 'n/a', '', ' 2 ')) x) a;
--| 6.0	3.0

SELECT sum(x) FROM (SELECT explode(array('4', '1,200')) x) a;
-- error: DataError: sum would leave out '1,200'

SELECT avg(x) FROM (SELECT explode(array('4', '$5.10')) x) a GROUP BY length(x);
-- error: DataError: avg would leave out '$5.10'

SELECT from_utc_timestamp(from_unixtime(1700000000), 'Asia/Tokyo'),
  from_utc_timestamp(CAST(from_unixtime(1700000000) AS TIMESTAMP), 'UTC');
--| 2023-11-15 07:13:20	2023-11-14 22:13:20

SET warre.dialect=hive;

SELECT count(*) FROM t GROUP BY 1;
--| 4

SELECT 1 UNION SELECT 2 INTERSECT SELECT 2;
--| 2

SELECT cast('f' AS BOOLEAN), ok = 'true', big = text, size(NULL), ascii('€'), chr(321) FROM t WHERE n = 9;
--| true	NULL	true	-1	-30	A
