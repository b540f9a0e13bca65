SET TIME ZONE 'America/Los_Angeles';

CREATE TABLE calls (id INT, started TIMESTAMP WITH LOCAL TIME ZONE);

INSERT INTO calls VALUES
  (1, '2020-01-05 12:00:00.25 Europe/Paris'), (2, '2020-01-05 03:00:00.25'),
  (3, '2020-07-01 00:00:00 +05:30'),
  (4, CAST('2020-07-01 00:00:00 Nowhere/Land' AS TIMESTAMPLOCALTZ)), (5, NULL);

SELECT * FROM calls;
--| 1	2020-01-05 03:00:00.25
--| 2	2020-01-05 03:00:00.25
--| 3	2020-06-30 11:30:00
--| 4	NULL
--| 5	NULL

SELECT CAST(started AS DATE), CAST(started AS TIMESTAMP), hour(started), floor(started TO DAY),
  unix_timestamp(started), array(started)
FROM calls WHERE started > TIMESTAMP '2020-01-05 04:00:00';
--| 2020-06-30	2020-06-30 11:30:00	11	2020-06-30 00:00:00	1593541800	["2020-06-30 11:30:00"]

CREATE TABLE as_text STORED AS TEXTFILE AS SELECT * FROM calls;

SET TIME ZONE '+01:00';

SELECT started, count(*) FROM as_text WHERE started = '2020-01-05 11:00:00.25Z' GROUP BY started;
--| 2020-01-05 12:00:00.25	2

SELECT a.id, b.id FROM calls a JOIN as_text b ON a.started = b.started WHERE a.id < b.id;
--| 1	2

SELECT TIMESTAMPLOCALTZ '2020-01-05 00:00:00 UTC', CAST(DATE '2020-01-05' AS TIMESTAMPLOCALTZ),
  from_unixtime(0);
--| 2020-01-05 01:00:00	2020-01-05 00:00:00	1970-01-01 01:00:00

SET TIME ZONE 'Nowhere/Land';
-- error: SemanticError: a time zone such as

CREATE TABLE as_avro STORED AS AVRO AS SELECT * FROM calls WHERE id = 1;

CREATE TABLE as_orc STORED AS ORC AS SELECT * FROM as_avro;

SELECT started FROM as_orc;
--| 2020-01-05 12:00:00.25

CREATE TABLE by_start (id INT) PARTITIONED BY (started TIMESTAMPLOCALTZ);
-- error: SemanticError: use TIMESTAMP

SET warre.dialect=hive;

SELECT started, array(started) FROM calls WHERE id = 3;
--| 2020-06-30 19:30:00.0 GMT+01:00	["2020-06-30 19:30:00.0 GMT+01:00"]
