-- Delimited text, with nested values, escapes and a header in each file.

-- file: people/a.csv
--| name,tags,scores
--| ann\, jr,x|y,maths:1|art:2
--| bob,,\N
-- file: people/b.csv.gz
--| name,tags,scores
--| cy,\N|z,art

CREATE EXTERNAL TABLE people (name STRING, tags ARRAY<STRING>, scores MAP<STRING, INT>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'
  COLLECTION ITEMS TERMINATED BY '|' MAP KEYS TERMINATED BY ':'
LOCATION '{{dir}}/people' TBLPROPERTIES ('skip.header.line.count' = '1');

SELECT * FROM people;
--| ann, jr	["x","y"]	{"maths":1,"art":2}
--| bob	[]	NULL
--| cy	[null,"z"]	{"art":null}

-- Rows survive Parquet and Hive's default text.

CREATE TABLE in_parquet STORED AS PARQUET AS SELECT * FROM people;

CREATE TABLE in_text STORED AS TEXTFILE AS SELECT * FROM in_parquet;

SELECT * FROM in_text;
--| ann, jr	["x","y"]	{"maths":1,"art":2}
--| bob	[]	NULL
--| cy	[null,"z"]	{"art":null}

-- A value that would corrupt its row is refused, and nothing is written.

CREATE TABLE plain (name STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';

INSERT INTO plain SELECT name FROM people;
-- error: DataError: a value of name holds a line break or a delimiter

SELECT count(*) FROM plain;
--| 0

-- A line that a regex does not match is a row of NULLs, and is named.

-- bytes: log/access.log
--| \xef\xbb\xbfGET 200\r\nget -\r\nnonsense\r\nPUT 404

CREATE EXTERNAL TABLE log (method STRING, status INT)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ('input.regex' = '(GET|PUT) (\\S+)', 'input.regex.case.insensitive' = 'true')
LOCATION '{{dir}}/log';

SELECT * FROM log;
--| GET	200
--| get	NULL
--| NULL	NULL
--| PUT	404
-- warning: access.log

CREATE EXTERNAL TABLE mistaken (method STRING) STORED AS PARQUET LOCATION '{{dir}}/log';

SELECT * FROM mistaken;
-- error: StorageError: access.log is not a Parquet file

CREATE TABLE other (a INT) ROW FORMAT SERDE 'com.example.OtherSerDe';
-- error: Unsupported: com.example.OtherSerDe
