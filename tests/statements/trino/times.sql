-- Times, their zones, and intervals. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT CAST(' 2024-03-05 ' AS date);
--| 2024-03-05

SELECT CAST('2024-03-05 10:00:00' AS date);
-- error: DataError: cannot cast '2024-03-05 10:00:00' to date

SELECT CAST('20240305' AS date);
-- error: DataError: cannot cast '20240305' to date

SELECT CAST(CAST('2024-03-05 10' AS timestamp) AS varchar);
-- error: DataError: cannot cast '2024-03-05 10' to timestamp(3)

SELECT CAST(CAST('2024-03-05 24:00' AS timestamp) AS varchar);
-- error: DataError: cannot cast '2024-03-05 24:00' to timestamp(3)

SELECT CAST(CAST('2024-03-05 10:00:00.123456' AS timestamp(6)) AS varchar);
--| 2024-03-05 10:00:00.123456

SELECT CAST(CAST('2024-03-05 10:00:00.5' AS timestamp(0)) AS varchar);
--| 2024-03-05 10:00:01

SELECT CAST(CAST('2024-03-05 10:00:00 Asia/Tokyo' AS timestamp with time zone) AS varchar);
--| 2024-03-05 10:00:00.000 Asia/Tokyo

SELECT CAST(CAST('2024-03-05 10:00:00' AS timestamp with time zone) AS varchar);
--| 2024-03-05 10:00:00.000 America/Los_Angeles

SELECT CAST(CAST('2024-03-05 10:00:00+0530' AS timestamp with time zone) AS varchar);
--| 2024-03-05 10:00:00.000 +05:30

SELECT CAST(CAST(DATE '2024-03-05' AS timestamp with time zone) AS varchar);
--| 2024-03-05 00:00:00.000 America/Los_Angeles

SELECT CAST(TIMESTAMP '2024-03-05 10:00' AS varchar), CAST(TIMESTAMP '2024-03-05' AS varchar);
--| 2024-03-05 10:00:00	2024-03-05 00:00:00

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00.120' AS varchar);
--| 2024-03-05 10:00:00.120

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00 +00:00' AS varchar);
--| 2024-03-05 10:00:00 UTC

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00 -0800' AS varchar);
--| 2024-03-05 10:00:00 -08:00

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00 Z' AS varchar);
--| 2024-03-05 10:00:00 UTC

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00 GMT+3' AS varchar);
--| 2024-03-05 10:00:00 +03:00

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00' + INTERVAL '1' DAY AS varchar);
--| 2024-03-06 10:00:00.000

SELECT CAST(TIMESTAMP '2024-03-05 10:00:00' + INTERVAL '1' MONTH AS varchar);
--| 2024-04-05 10:00:00

SELECT CAST(TIMESTAMP '2024-03-09 10:00:00 America/New_York' + INTERVAL '1' DAY AS varchar);
--| 2024-03-10 11:00:00.000 America/New_York

SELECT CAST(date_add('day', 1, TIMESTAMP '2024-03-09 10:00:00 America/New_York') AS varchar);
--| 2024-03-10 10:00:00 America/New_York

SELECT CAST(date_trunc('hour', TIMESTAMP '2024-03-09 10:44:00.5 Asia/Kathmandu') AS varchar);
--| 2024-03-09 10:00:00.0 Asia/Kathmandu

SELECT CAST(date_trunc('week', TIMESTAMP '2024-03-09 10:44:00') AS varchar);
--| 2024-03-04 00:00:00

SELECT CAST(date_trunc('hour', DATE '2024-03-09') AS varchar);
-- error: SemanticError: 'hour' is no unit of a date

SELECT CAST(date_trunc('quarter', TIMESTAMP '2024-05-09 10:44:00 Europe/Paris') AS varchar);
--| 2024-04-01 00:00:00 Europe/Paris

SELECT DATE '2024-03-09' + INTERVAL '1' HOUR;
-- error: DataError: DATE '2024-03-09' + 1:00:00: a date moves

SELECT DATE '2024-01-31' + INTERVAL '1' MONTH;
--| 2024-02-29

SELECT DATE '2024-01-31' + 1;
-- error: SemanticError: + takes numbers, or a date or

SELECT CAST(DATE '2024-01-31' - DATE '2024-01-01' AS varchar);
--| 30 00:00:00.000

SELECT CAST(INTERVAL '1-2' YEAR TO MONTH AS varchar);
--| 1-2

SELECT CAST(INTERVAL -'1 2:3:4.5' DAY TO SECOND AS varchar);
--| -1 02:03:04.500

SELECT CAST(INTERVAL '1 2' DAY TO HOUR AS varchar), CAST(INTERVAL '1.5' SECOND AS varchar);
--| 1 02:00:00.000	0 00:00:01.500

SELECT CAST(INTERVAL '90' MINUTE * 1.5 AS varchar), CAST(INTERVAL '5' MONTH / 2 AS varchar);
--| 0 02:15:00.000	0-2

SELECT CAST(-INTERVAL '5' MONTH AS varchar);
--| -0-5

SELECT CAST(INTERVAL '1' DAY / 0 AS varchar);
-- error: DataError: division by zero in 1 day, 0:00:00

SELECT hour(INTERVAL '1 2:3:4.5' DAY TO SECOND), month(INTERVAL '14' MONTH);
--| 2	2

SELECT extract(DAY FROM INTERVAL '50' HOUR), hour(DATE '2024-01-01'), year(NULL);
--| 2	0	NULL

SELECT date_add('day', NULL, DATE '2024-01-01');
--| NULL

SELECT date_diff('month', DATE '2024-01-31', DATE '2024-02-29');
--| 1

SELECT date_diff('month', DATE '2024-03-31', DATE '2024-02-29');
--| -1

SELECT date_diff('year', DATE '2020-02-29', DATE '2021-02-28');
--| 1

SELECT date_diff('week', DATE '2024-01-15', DATE '2024-01-02');
--| -1

SELECT date_diff('day', TIMESTAMP '2024-03-09 12:00 America/New_York', TIMESTAMP '2024-03-10 12:00 America/New_York');
--| 1

SELECT date_diff('day', DATE '2024-03-09', TIMESTAMP '2024-03-10 12:00');
--| 1

SELECT date_diff('quarter', DATE '2024-01-15', DATE '2025-01-14');
--| 3

SELECT date_diff('hour', DATE '2024-01-15', DATE '2025-01-14');
-- error: SemanticError: 'hour' is no unit of a date

SELECT date_diff('days', DATE '2024-01-15', DATE '2025-01-14');
-- error: SemanticError: 'days' is no unit of a date

SELECT date_diff('DAY', DATE '2024-01-15', DATE '2025-01-14');
--| 365

SELECT date_diff('second', TIMESTAMP '2024-01-15 10:00', TIMESTAMP '2024-01-15 10:00 UTC');
--| -28800

SELECT CAST(min(t) AS varchar), CAST(max(t) AS varchar), count(DISTINCT t), count(DISTINCT hour(t))
FROM (SELECT from_iso8601_timestamp(s) t FROM (VALUES '2024-03-05T10:00+03:00', '2024-03-05T07:00Z', '2024-03-05T09:00Z', '2024-03-05T06:00+01:00', NULL) v(s));
--| 2024-03-05 06:00:00.000 +01:00	2024-03-05 09:00:00.000 UTC	3	4

SELECT CAST(t AS varchar) FROM (VALUES TIMESTAMP '2024-03-05 10:00:00') v(t);
--| 2024-03-05 10:00:00

SELECT count(*) OVER (ORDER BY t RANGE INTERVAL '1' HOUR PRECEDING)
FROM (SELECT from_iso8601_timestamp(s) t FROM (VALUES '2024-03-05T10:00Z', '2024-03-05T10:30Z') v(s));
--| 1
--| 2

SELECT cardinality(sequence(TIMESTAMP '2024-03-05 10:00 UTC', TIMESTAMP '2024-03-05 12:00 UTC', INTERVAL '1' HOUR));
-- error: SemanticError: sequence takes two integers and a step,
