CREATE TABLE stock (item STRING, n INT, note STRING DEFAULT 'none') PARTITIONED BY (site STRING);
INSERT INTO stock VALUES ('nut', 5, 'a', 'north'), ('nut', 5, 'a', 'north'), ('bolt', NULL, 'b', 'north'),
  ('nail', 1, 'c', 'south'), ('pin', 9, 'd', NULL);

-- Each value is computed from the old row, and a NULL condition changes nothing.
UPDATE stock SET n = n + 1, note = n WHERE n < 6;
SELECT * FROM stock;
--| nut	6	5	north
--| nut	6	5	north
--| bolt	NULL	b	north
--| nail	2	1	south
--| pin	9	d	NULL

UPDATE stock SET note = DEFAULT, n = (SELECT max(n) FROM stock) WHERE stock.site IS NULL OR n IS NULL;
DELETE FROM stock WHERE n IN (SELECT min(n) FROM stock);
SELECT * FROM stock;
--| nut	6	5	north
--| nut	6	5	north
--| bolt	9	none	north
--| pin	9	none	NULL

-- A partition that loses all its rows stays.
SHOW PARTITIONS stock;
--| site=__HIVE_DEFAULT_PARTITION__
--| site=north
--| site=south

CREATE TABLE recalled AS SELECT 'nut' AS item;
DELETE FROM stock WHERE EXISTS (SELECT 1 FROM recalled r WHERE r.item = stock.item AND stock.n > 0);
DELETE FROM stock WHERE false;
UPDATE stock SET n = 0 WHERE site = 'nowhere';
WITH chosen AS (SELECT 'pin' AS item) UPDATE stock SET n = -n WHERE item NOT IN (SELECT item FROM chosen);
SELECT item, n FROM stock;
--| bolt	-9
--| pin	9

-- A value is computed only for the rows that change, and a failure changes none.
UPDATE stock SET note = coalesce(assert_true(n > 0), 'ok') WHERE item = 'pin';
UPDATE stock SET note = coalesce(assert_true(n > 0), 'again');
-- error: DataError: assert_true
EXPLAIN ANALYZE DELETE FROM stock;
-- contains: Write default.stock
EXPLAIN UPDATE stock SET n = 1 WHERE site = 'north';
-- contains: Write default.stock
SELECT item, note FROM stock;
--| bolt	none
--| pin	ok

UPDATE stock SET site = 'east';
-- error: SemanticError: partition column 'site' cannot be updated
UPDATE stock SET items = 'x';
-- error: SemanticError: did you mean 'item'?
UPDATE stock SET n = 1, n = 2;
-- error: SemanticError: named twice
UPDATE stock SET n = array(1);
-- error: SemanticError: cannot store
UPDATE stock SET n = max(n);
-- error: SemanticError: cannot be used in SET
CREATE VIEW stock_view AS SELECT * FROM stock;
DELETE FROM stock_view;
-- error: SemanticError: is a view

DELETE FROM stock;
SELECT count(*) FROM stock;
--| 0

-- A volatile condition is evaluated once, so no row is lost or doubled.
CREATE TABLE coins STORED AS TEXTFILE AS SELECT pos AS id, false AS heads FROM (SELECT posexplode(split(space(999), ' '))) t;
UPDATE coins SET heads = true WHERE rand() < 0.5;
SELECT count(*), count(DISTINCT id), count(DISTINCT heads) FROM coins;
--| 1000	1000	2
DELETE FROM coins WHERE id % 10 > 0;
SELECT count(*), sum(id) FROM coins;
--| 100	49500

-- A partition in an older layout is rewritten whole, in the present one.
CREATE TABLE logs (id INT) PARTITIONED BY (day INT) STORED AS TEXTFILE;
INSERT INTO logs VALUES (1, 1), (3, 2);
INSERT INTO logs VALUES (2, 1);
ALTER TABLE logs ADD COLUMNS (level STRING);
ALTER TABLE logs SET FILEFORMAT ORC;
UPDATE logs SET level = 'warn' WHERE id = 1;
UPDATE logs SET id = 20 WHERE id = 2;
SELECT * FROM logs;
--| 1	warn	1
--| 20	NULL	1
--| 3	NULL	2

-- A file that cannot be read in full is not rewritten.
-- file: visits/a.csv
--| ann,3
--| bob,many
CREATE EXTERNAL TABLE visits (name STRING, pages INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{{dir}}/visits';
DELETE FROM visits WHERE name = 'ann';
-- error: DataError: cannot rewrite
-- warning: could not be read
-- file: visits/a.csv
--| ann,3
--| bob,4
DELETE FROM visits WHERE name = 'ann';
-- warning: that Warre did not write
SELECT * FROM visits;
--| bob	4

-- Nor is a file of another table, whose folder lies inside this one's.
CREATE TABLE outer_table (id INT) STORED AS TEXTFILE LOCATION '{{dir}}/outer';
CREATE TABLE inner_table (id INT) STORED AS TEXTFILE LOCATION '{{dir}}/outer/inner';
INSERT INTO inner_table VALUES (1);
DELETE FROM outer_table;
-- error: StorageError: another table's folder
