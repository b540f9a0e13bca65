-- settings: default only
-- Tables in a bucket, through their whole life.

CREATE DATABASE lake LOCATION '{{bucket}}/lake/';

USE lake;

CREATE TABLE sales (id INT, item STRING) PARTITIONED BY (shop STRING);

INSERT INTO sales VALUES (1, 'tea', 'a/b c'), (2, 'jam', 'a/b c'), (3, 'oil', NULL), (4, 'fig', 'é');

SHOW PARTITIONS sales;
--| shop=__HIVE_DEFAULT_PARTITION__
--| shop=a%2Fb c
--| shop=é

SELECT id FROM sales WHERE INPUT__FILE__NAME LIKE '{{bucket}}/lake/sales/shop=é/part-%.parquet';
--| 4

UPDATE sales SET item = 'rye' WHERE id = 1;

DELETE FROM sales WHERE id = 3;

MERGE INTO sales USING (SELECT 2 AS id UNION ALL SELECT 5) new ON sales.id = new.id
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (new.id, 'nut', 'é');

INSERT OVERWRITE TABLE sales PARTITION (shop = 'é') SELECT id * 10, item FROM sales WHERE shop = 'é';

SELECT * FROM sales;
--| 1	rye	a/b c
--| 40	fig	é
--| 50	nut	é

RESTORE TABLE sales;

SELECT id FROM sales;
--| 1
--| 4
--| 5

ALTER TABLE sales PARTITION (shop = 'é') CONCATENATE;

SELECT count(*), count(DISTINCT INPUT__FILE__NAME) FROM sales WHERE shop = 'é';
--| 2	1

-- The folder of a dropped partition does not come back as an empty one.
ALTER TABLE sales DROP PARTITION (shop = 'a/b c');

MSCK REPAIR TABLE sales;

ALTER TABLE sales ADD PARTITION (shop = 'near') LOCATION '{{dir}}/near' PARTITION (shop = 'new');

INSERT INTO sales VALUES (6, 'ale', 'near');

SELECT id, INPUT__FILE__NAME LIKE 'file:%' FROM sales;
--| 4	false
--| 5	false
--| 6	true

ALTER TABLE sales PARTITION (shop = 'é') RENAME TO PARTITION (shop = 'e');
-- error: Unsupported: moving a partition's folder is not supported on object storage

EXPORT TABLE sales TO '{{dir}}/export';
-- error: Unsupported: EXPORT is not supported on object storage

-- A renamed table stays where it is, and the next of its old name does not share its files.
ALTER TABLE sales RENAME TO old_sales;

CREATE TABLE sales STORED AS ORC AS SELECT id FROM old_sales WHERE id > 4;

DROP TABLE old_sales;

SELECT * FROM sales;
--| 5
--| 6

RESTORE TABLE old_sales AS default.brought_home;

SELECT id FROM default.brought_home;
--| 4
--| 5
--| 6

TRUNCATE TABLE sales;

SELECT * FROM sales;

-- LOAD copies up, moves within the bucket, and moves down.
-- file: words.txt
--| one

CREATE TABLE words (word STRING) STORED AS TEXTFILE;

LOAD DATA LOCAL INPATH 'words.txt' INTO TABLE words;

INSERT OVERWRITE DIRECTORY '{{bucket}}/out' SELECT 'lost';

INSERT OVERWRITE DIRECTORY '{{bucket}}/out' SELECT 'kept';

LOAD DATA INPATH '{{bucket}}/out/0*' INTO TABLE words;

SELECT * FROM words;
--| one
--| kept

LOAD DATA INPATH '{{bucket}}/out' INTO TABLE words;
-- error: StorageError: no files match {{bucket}}/out

INSERT OVERWRITE DIRECTORY '{{bucket}}/lake/words' SELECT 'x';
-- error: StorageError: which no INSERT OVERWRITE DIRECTORY wrote there

CREATE TABLE default.words (word STRING) STORED AS TEXTFILE;

LOAD DATA INPATH '{{bucket}}/lake/words/words.txt' INTO TABLE default.words;
-- warning: that Warre did not write were moved to {{bucket}}/lake/.warre-

SELECT 'here', word FROM default.words UNION ALL SELECT 'there', word FROM words;
--| here	one
--| there	kept

ADD FILE {{bucket}}/tool.py;
-- error: Unsupported: :// is not supported here

USE default;

DROP DATABASE lake CASCADE;
-- warning: that Warre did not write were moved to {{bucket}}/lake/.warre-
