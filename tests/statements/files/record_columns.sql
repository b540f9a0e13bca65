-- INPUT__LINE__NUMBER and INPUT__RAW__TEXT.

-- file: plain/a.txt
--| name,n
--| ann,1
--| bob,2
--| cy,3
-- file: plain/b.txt.gz
--| name,n
--| di,4

CREATE EXTERNAL TABLE plain (name STRING, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '{{dir}}/plain' TBLPROPERTIES ('skip.header.line.count' = '1');

SELECT n, input__line__number, input__raw__text FROM plain;
--| 1	2	ann,1
--| 2	3	bob,2
--| 3	4	cy,3
--| 4	2	di,4

SELECT max(input__line__number) FROM plain WHERE input__raw__text LIKE '%b%';
--| 3

-- bytes: sheet/a.csv
--| Report\r\nname,n\r\n"ann\r\nlee",1\r\n,\r\nname,n\r\nbob,2\r\n\r\n

CREATE EXTERNAL TABLE sheet STORED AS CSV LOCATION '{{dir}}/sheet';

SELECT input__line__number, replace(input__raw__text, '\n', '|') FROM sheet;
--| 3	"ann|lee",1
--| 7	bob,2

-- file: objects/a.json
--| {"n": 1}
--|
--| {"n": 2} {"n": 3}
-- file: objects/b.json
--|
--| {"n": 4}

CREATE EXTERNAL TABLE objects STORED AS JSON LOCATION '{{dir}}/objects';

SELECT n, input__line__number, input__raw__text FROM objects;
--| 1	1	{"n": 1}
--| 2	3	{"n": 2} {"n": 3}
--| 3	3	{"n": 2} {"n": 3}
--| 4	2	{"n": 4}

-- file: app/a.log
--| 2024-01-31 10:00:00,000 [main] ERROR app.Main - failed
--| at Main.run
--| 2024-01-31 10:00:01,000 [main] INFO app.Main - done

CREATE EXTERNAL TABLE app STORED AS LOG LOCATION '{{dir}}/app';

SELECT input__line__number, replace(substr(input__raw__text, 25), '\n', '|') FROM app;
--| 1	[main] ERROR app.Main - failed|at Main.run
--| 3	[main] INFO app.Main - done

CREATE TABLE copied AS SELECT n FROM objects WHERE n = 1;

SELECT n, input__line__number, input__raw__text FROM copied;
--| 1	NULL	NULL
