-- file: in/a.csv
--| 1,one

-- file: in/b.csv.gz
--| 2,two

-- file: in/_SUCCESS
--| not,data

CREATE TABLE csv (n INT, word STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH 'in' INTO TABLE csv;
LOAD DATA LOCAL INPATH 'in/a.csv' INTO TABLE csv;

SELECT * FROM csv;
--| 1	one
--| 1	one
--| 2	two

LOAD DATA LOCAL INPATH 'in/{b,c}.*' OVERWRITE INTO TABLE csv;

LOAD DATA LOCAL INPATH 'in/*.tsv' OVERWRITE INTO TABLE csv;
-- error: StorageError: no files match {{dir}}/in/*.tsv

LOAD DATA LOCAL INPATH 'in' INTO TABLE csv PARTITION (day = 1);
-- error: SemanticError: not a partitioned table

SELECT * FROM csv;
--| 2	two

-- Without LOCAL the file is moved.
LOAD DATA INPATH 'in/a.csv' INTO TABLE csv;

LOAD DATA INPATH 'in/a.csv' INTO TABLE csv;
-- error: StorageError: no files match

-- A table that named no format converts Hive's default text, and the source stays.
-- bytes: plain.txt
--| 3\x01three\nfour\x01four\n

CREATE TABLE converted (n INT, word STRING) PARTITIONED BY (hr INT);

LOAD DATA INPATH 'plain.txt' INTO TABLE converted PARTITION (hr = 1);
-- warning: plain.txt, line 2

LOAD DATA INPATH 'plain.txt' OVERWRITE INTO TABLE converted PARTITION (hr = '01');
-- warning: plain.txt, line 2

-- With no PARTITION clause, the files' last columns are the partition's.
-- bytes: with_hours.txt
--| 5\x01five\x012\n

LOAD DATA LOCAL INPATH 'with_hours.txt' INTO TABLE converted;
-- warning: last columns give hr

SELECT * FROM converted;
--| 3	three	1
--| NULL	four	1
--| 5	five	2

CREATE TABLE parquet (n INT, word STRING) STORED AS PARQUET;
LOAD DATA LOCAL INPATH 'warehouse/converted/hr=2' INTO TABLE parquet;

LOAD DATA LOCAL INPATH 'plain.txt' OVERWRITE INTO TABLE parquet;
-- error: StorageError: plain.txt

LOAD DATA LOCAL INPATH 'warehouse/parquet' INTO TABLE csv;
-- error: StorageError: Parquet

CREATE TABLE both (n INT, word STRING);
LOAD DATA LOCAL INPATH '{with_hours.txt,warehouse/parquet/*}' INTO TABLE both;
-- warning: more fields

SELECT * FROM both;
--| 5	five
--| 5	five

-- A default format is a format, so nothing is converted.
SET hive.default.fileformat=Parquet;
CREATE TABLE strict (n INT);

LOAD DATA LOCAL INPATH 'plain.txt' INTO TABLE strict;
-- error: StorageError: plain.txt
