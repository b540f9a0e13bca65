CREATE TABLE people AS SELECT 'ann' AS name, array(1, 2) AS marks UNION ALL SELECT 'bob', array(3);

INSERT OVERWRITE LOCAL DIRECTORY 'out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY '+'
SELECT name, marks, NULL FROM people;
CREATE EXTERNAL TABLE lines (line STRING) LOCATION '{{dir}}/out';
SELECT * FROM lines;
--| ann,1+2,\N
--| bob,3,\N

-- Earlier results are replaced, under the same names, and a failure leaves them.
INSERT OVERWRITE DIRECTORY '{{dir}}/out/' SELECT count(*) FROM lines;
INSERT OVERWRITE DIRECTORY 'out' SELECT assert_true(name = 'ann') FROM people;
-- error: DataError: assert_true
SELECT line, input__file__name LIKE '%/out/000000_0' FROM lines;
--| 2	true

CREATE TABLE names (name STRING);
FROM people
INSERT OVERWRITE DIRECTORY 'columns' STORED AS PARQUET SELECT name, size(marks)
INSERT OVERWRITE DIRECTORY 'out' SELECT name WHERE name = 'nobody'
INSERT INTO names SELECT name;
CREATE EXTERNAL TABLE stored (`_col0` STRING, `_col1` INT) STORED AS PARQUET LOCATION '{{dir}}/columns';
SELECT * FROM stored;
--| ann	2
--| bob	1
SELECT * FROM lines;

-- file: mine/000000_0
--| precious
FROM people INSERT INTO names SELECT name INSERT OVERWRITE DIRECTORY 'mine' SELECT name;
-- error: StorageError: mine/000000_0, which no INSERT OVERWRITE DIRECTORY wrote
INSERT OVERWRITE DIRECTORY 'mine/000000_0' SELECT 1;
-- error: StorageError: Not a directory
INSERT OVERWRITE DIRECTORY '.' SELECT 1;
-- error: StorageError: cannot overwrite the directory
INSERT OVERWRITE DIRECTORY 'warehouse/names' SELECT 1;
-- error: StorageError: cannot overwrite the directory
INSERT OVERWRITE DIRECTORY 'warehouse/.warre/new' SELECT 1;
-- error: SemanticError: keeps for itself
FROM people INSERT OVERWRITE DIRECTORY 'a' SELECT 1 INSERT OVERWRITE DIRECTORY './a' SELECT 2;
-- error: SemanticError: overwritten twice
SELECT count(*) FROM names;
--| 2
