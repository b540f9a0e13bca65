-- file: people.csv
--| Name;Zip Code;Trips
--| ann;00501;3
--| bob;12345;

SELECT * FROM 'people.csv';
--| ann	00501	3
--| bob	12345	NULL
DESCRIBE 'people.csv';
-- contains: zip_code
SELECT people.name, p.name FROM 'people.csv' JOIN '{{dir}}/people.csv' p ON people.trips = p.trips;
--| ann	ann
SELECT count(*) FROM csv.`people.csv` UNION ALL SELECT count(name) FROM read_csv('people.csv', header = true, delim = ';');
--| 2
--| 2
SELECT count(*) FROM read_csv_auto('people.csv', header = false);
--| 3
SELECT line FROM 'people.csv' STORED AS TEXTFILE WHERE line LIKE 'b%';
--| bob;12345;

-- The contents tell the format where the name does not.
-- file: logs/access.log
--| 10.0.0.1 - - [01/Mar/2025:09:00:00 +0000] "GET / HTTP/1.1" 200 512
-- file: logs/access.log.2.gz
--| 10.0.0.2 - - [01/Mar/2025:09:00:05 +0000] "GET /buy HTTP/1.1" 500 87
-- file: events
--| {"id": 1, "user": {"name": "ann"}}
-- file: notes.txt
--| Buy wax, and jars
--| Call Ann
--| Feed the bees
SELECT url, status FROM 'logs/access.log*';
--| /	200
--| /buy	500
SELECT count(*) FROM 'logs';
--| 2
SELECT e.id, e.user.name FROM 'events' e;
--| 1	ann
SELECT line FROM 'notes.txt' WHERE line LIKE 'B%';
--| Buy wax, and jars
-- file: report
--| # Exported on Monday
--| # by Ann
--| item,jars
--| honey,40
--| wax,2
SELECT sum(jars) FROM 'report';
--| 42
-- file: table.log
--| time,level,took
--| 2025-03-01 10:00:00,INFO,7
SELECT took FROM 'table.log';
--| 7

-- file: stock/day=2025-03-01/a.csv
--| item,jars
--| honey,40
-- file: stock/day=2025-03-02/a.csv
--| jars,item
--| 34,honey
SELECT item, jars, day + 1 FROM 'stock' WHERE day = '2025-03-02';
--| honey	34	2025-03-03
SELECT day, jars FROM 'stock/*/*.csv';
--| 2025-03-01	40
--| 2025-03-02	34

-- A view reads the files of the day, and a changed file is not answered from the cache.
CREATE VIEW jars AS SELECT sum(jars) AS total FROM 'stock';
SELECT * FROM jars;
--| 74
-- file: stock/day=2025-03-02/a.csv
--| item,jars
--| honey,5
SELECT * FROM jars;
--| 45

CREATE TABLE far STORED AS ORC LOCATION '{{bucket}}/far' AS SELECT 7 AS n;
SELECT n FROM '{{bucket}}/far';
--| 7

SELECT * FROM people.csv;
-- error: SemanticError: put its path in quotes: 'people.csv'
SELECT * FROM 'nobody.csv';
-- error: StorageError: there is no file or folder
SELECT * FROM 'logs/*.json';
-- error: StorageError: matches no files
-- file: logs/more.csv
--| a,b
--| 1,2
SELECT * FROM 'logs';
-- error: SemanticError: have different formats
SELECT * FROM '-';
-- error: SemanticError: piped to the command
MERGE INTO 'people.csv' p USING 'events' e ON TRUE WHEN MATCHED THEN DELETE;
-- error: SemanticError: only a table can be changed

-- file: ragged.csv
--| a,b
--| 1,2
--| 3,4,5
--| 6,7
SELECT count(a) FROM 'ragged.csv';
--| 3
-- warning: ragged.csv
SHOW REJECTS;
-- contains: 3,4,5

-- A list of paths

-- file: listed/one/a.csv
--| n,m
--| 1,2

-- file: listed/two/b.csv
--| n,m
--| 3,4
--| 5,6,7
--| 8,9

SELECT n FROM read_csv(['listed/one/a.csv', 'listed/t*/b.csv']) WHERE n < 5;
--| 1
--| 3
-- warning: could not be read

SELECT n FROM read_csv(['listed/one/a.csv', 'listed/missing.csv']);
-- error: StorageError: no files match

SHOW REJECTS FROM 'listed/two/b.csv';
-- contains: 5,6,7

-- bytes: nothing.log

SELECT count(*) FROM 'nothing.log';
--| 0
-- warning: is empty
