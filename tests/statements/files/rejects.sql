-- Which cells are rejected depends on the columns that the plan reads.
-- settings: default only

-- bytes: t/a
--| n,m\n1,2\nx,y\n3\n4,\x1b[2J\t\n5,6\xff\n
-- file: t/b.gz
--| n,m
--| 6,7
--| z,8

SHOW REJECTS;

CREATE EXTERNAL TABLE t (n INT, m INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION 't' TBLPROPERTIES ('skip.header.line.count' = '1');

SHOW REJECTS FROM t;
-- ordered
--| {{dir}}/t/a	3	x,y	the value of n is not a valid int; the value of m is not a valid int
--| {{dir}}/t/a	4	3	the line has fewer fields than the table's 2, divided by ','
--| {{dir}}/t/a	5	4,\x1b[2J\t	the value of m is not a valid int
--| {{dir}}/t/a	6	5,6\xff	a byte is not valid UTF-8 (see serialization.encoding); the value of m is not a valid int
--| {{dir}}/t/b.gz	3	z,8	the value of n is not a valid int

-- file: u/a
--| one
--| 2

CREATE EXTERNAL TABLE u (n INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ('input.regex' = '(\\d+)') LOCATION 'u';

SELECT sum(n) FROM (SELECT n FROM t UNION ALL SELECT n FROM u) both_tables;
--| 21
-- warning: 5 lines or cells of default.t and default.u

-- A query with no rejects leaves those of the one before, which are of the columns that it read.
SELECT 1;
--| 1

SHOW REJECTS;
-- contains: u/a	1	one
-- contains: t/b.gz	3	z,8
-- lacks: the value of m

-- A query need not read a data column to have rejects.
SELECT DISTINCT input__file__name FROM u;
-- contains: u/a
-- warning: 1 line

SHOW REJECTS;
-- contains: u/a	1	one

-- Line numbers are the file's, whatever a record spans.
-- bytes: other/a.csv
--| n,s\n1,"two\nlines"\nx,y\n
-- bytes: other/a.json
--| {"n": 1}\n\n{oops\n

CREATE TABLE from_csv (n INT, s STRING) STORED AS CSV LOCATION 'other/a.csv'
TBLPROPERTIES ('skip.header.line.count' = '1');

SHOW REJECTS FROM from_csv;
-- contains: a.csv	4	x,y

CREATE TABLE from_json (n INT) STORED AS JSONFILE LOCATION 'other/a.json';

SHOW REJECTS FROM from_json;
-- contains: a.json	3	{oops

-- bytes: other/records
--| 1||two\nlines||3

CREATE TABLE records (n INT) LOCATION 'other/records'
TBLPROPERTIES ('textinputformat.record.delimiter' = '||');

SHOW REJECTS FROM records;
-- contains: records	2	two\nlines

-- bytes: mixed/a
--| 1\n
-- bytes: mixed/b
--| PAR1\x00\x00

CREATE TABLE mixed (n INT) LOCATION 'mixed';

SELECT * FROM mixed;
-- error: StorageError: mixed/b is not text but a Parquet file

SET warre.bad.files = skip;

SELECT * FROM mixed;
--| 1
-- warning: 1 file was skipped

SHOW REJECTS;
-- contains: mixed/b	NULL	NULL

CREATE TABLE saved AS SELECT * FROM mixed;
-- warning: mixed/b

INSERT OVERWRITE TABLE mixed SELECT * FROM mixed;
-- error: StorageError: that file would be lost
-- warning: mixed/b

ANALYZE TABLE mixed COMPUTE STATISTICS;
-- error: StorageError: mixed/b

SET warre.bad.files = ignore;
-- error: SemanticError: fail or skip
