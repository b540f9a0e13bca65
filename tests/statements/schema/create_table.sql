CREATE TABLE events (
  user STRING COMMENT 'who\nand why',
  price DECIMAL,
  place STRUCT<City:STRING, tags:ARRAY<MAP<STRING,INT>>>
)
COMMENT 'What happened'
PARTITIONED BY (date DATE COMMENT 'when')
TBLPROPERTIES ('team' = 'web');

DESCRIBE events;
-- ordered
--| user	string	who
--| 		and why
--| price	decimal(10,0)	
--| place	struct<city:string,tags:array<map<string,int>>>	
--| date	date	when
--| 		
--| # Partition Information		
--| # col_name	data_type	comment
--| date	date	when

DESCRIBE events date;
--| date	date	when

DESCRIBE default.events place;
--| city	string	
--| tags	array<map<string,int>>	

DESCRIBE events place.tags.$elem$.$value$;
--| $value$	int	

DESCRIBE events place.cty;
-- error: SemanticError: did you mean 'city'?

DESCRIBE event;
-- error: SemanticError: did you mean 'events'?

SHOW COLUMNS IN events;
-- ordered
--| user
--| price
--| place
--| date

SHOW COLUMNS IN events 'p*';
-- ordered
--| place
--| price

SHOW TBLPROPERTIES events;
--| comment	What happened
--| team	web

SHOW TBLPROPERTIES events ('team');
--| web

CREATE TABLE IF NOT EXISTS events (other INT);

CREATE TABLE events (other INT);
-- error: SemanticError: already exists

CREATE TABLE bad;
-- error: SemanticError: needs a list of columns

CREATE TABLE bad (a INT, A INT);
-- error: SemanticError: two columns are named 'a'

CREATE TABLE bad (a INT) PARTITIONED BY (a INT);
-- error: SemanticError: listed only in PARTITIONED BY

CREATE TABLE bad (a INT) PARTITIONED BY (b ARRAY<INT>);
-- error: SemanticError: primitive type

CREATE TABLE bad (a INT) ROW FORMAT DELIMITED LINES TERMINATED BY '|';
-- error: SemanticError: LINES TERMINATED BY

CREATE TABLE bad (a INT) STORED AS PARQET;
-- error: SemanticError: did you mean 'parquet'?

CREATE TABLE bad (a INT) LOCATION '';
-- error: SemanticError: is not a path

CREATE TABLE bad (a INT) LOCATION 'ftp://127.0.0.1/logs';
-- error: Unsupported: ftp://

CREATE DATABASE bad LOCATION 'logs/*';
-- error: Unsupported: a glob

-- A table with a LOCATION reads Hive's default text, and the property EXTERNAL is the keyword.
-- bytes: logs/a
--| 1\x01one\n

CREATE TABLE logs (n INT, word STRING) LOCATION 'file://{{dir}}/logs'
TBLPROPERTIES ('EXTERNAL' = 'TRUE', 'external.table.purge' = 'true');
-- warning: deletes no files

DROP TABLE logs PURGE;

CREATE EXTERNAL TABLE logs (n INT, word STRING)
STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat'
OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
LOCATION 'logs';

CREATE TABLE copy ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' AS SELECT word, n + 1 FROM logs;

SELECT word, `_c1` FROM copy;
--| one	2

CREATE TABLE IF NOT EXISTS copy AS SELECT 1;

CREATE TABLE bad AS SELECT NULL AS nothing;
-- error: SemanticError: CAST it

CREATE TABLE bad AS SELECT n, n FROM logs;
-- error: SemanticError: 'n'

CREATE TABLE bad (a INT) AS SELECT 1;
-- error: SemanticError: takes its columns from the query

CREATE TABLE bad LOCATION 'logs' AS SELECT 1;
-- error: SemanticError: needs an empty folder

DROP TABLE events;
DROP TABLE events;
-- warning: nothing was dropped: unknown table 'events'
SET hive.exec.drop.ignorenonexistent=false;
DROP TABLE IF EXISTS events;

DROP TABLE events;
-- error: SemanticError: unknown table

SHOW TABLES;
--| copy
--| logs
