SELECT CAST(t AS TIMESTAMP), CAST(t AS DATE), hour(t), unix_timestamp(t) % 86400
FROM (SELECT explode(array('2026-12-31 22:45', '2026-12-31T22:45:10.5', '2027-01-01T06:45:00Z',
  '2027-01-01 12:15:00+05:30', '2027-01-01 07:45:00 Europe/Paris', '2026-12-31 10:45 PM',
  '2026-12-31 22:45 junk', '2026-02-30', '2026-12-31 25:00')) AS t) texts;
--| 2026-12-31 22:45:00	2026-12-31	22	24300
--| 2026-12-31 22:45:10.5	2026-12-31	22	24310
--| 2026-12-31 22:45:00	2026-12-31	22	24300
--| 2026-12-31 22:45:00	2026-12-31	22	24300
--| 2026-12-31 22:45:00	2026-12-31	22	24300
--| 2026-12-31 22:45:00	2026-12-31	22	24300
--| NULL	NULL	NULL	NULL
--| NULL	NULL	NULL	NULL
--| NULL	NULL	NULL	NULL

-- No row is read by the layout of another.
SELECT CAST(t AS TIMESTAMP) FROM (SELECT explode(array('2026-12-31', '2026-12-31 22:45:10')) AS t) x;
--| 2026-12-31 00:00:00
--| 2026-12-31 22:45:10

SELECT TIMESTAMP '2026-12-31 22:45', TIMESTAMP '2027-01-01T06:45:00Z',
  DATE '2026-12-31' < '2026-12-31 22:45', DATE '2026-12-31' = '2026-12-31 00:00';
--| 2026-12-31 22:45:00	2026-12-31 22:45:00	true	true

SELECT TIMESTAMP '2026-12-31 22:45 Mars/Olympus';
-- error: ParseError: is not a timestamp

SELECT date_format('2027-01-01T06:45Z', 'd HH:mm XXX'), add_months('2027-01-01T06:45Z', 1),
  from_utc_timestamp('2027-01-01T07:45+01:00', 'Asia/Tokyo'),
  to_utc_timestamp('2027-01-01T07:45+01:00', 'Asia/Tokyo');
--| 31 22:45 -08:00	2027-01-31	2027-01-01 15:45:00	2027-01-01 06:45:00

-- A pattern must cover its text too.
SELECT unix_timestamp('1970-01-01 00:00:10+05:30', 'yyyy-MM-dd HH:mm:ss'),
  unix_timestamp('13/01/1970', 'MM/dd/yyyy'), unix_timestamp('30/02/1970', 'dd/MM/yyyy'),
  unix_timestamp('1970-01-01 00:00:10.5', 'yyyy-MM-dd HH:mm:ss'),
  unix_timestamp('1970-01-01T00:00:10.123456Z', "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'");
--| NULL	NULL	NULL	28810	10

-- A number counts from 1970 in UTC.
SELECT CAST(0.0 AS TIMESTAMP), CAST(TIMESTAMP '1970-01-01 00:00:00' AS BIGINT),
  from_utc_timestamp(0.0, 'Asia/Tokyo');
--| 1969-12-31 16:00:00	28800	1970-01-01 09:00:00

SELECT from_utc_timestamp(CAST(0.0 AS TIMESTAMP), 'Asia/Tokyo'),
  from_utc_timestamp(CAST('1970-01-01T00:00Z' AS TIMESTAMP), 'Asia/Tokyo');
--| 1970-01-01 09:00:00	1970-01-01 09:00:00

SET warre.dialect=hive;

SELECT CAST('2026-12-31 22:45' AS TIMESTAMP), CAST('2026-02-30' AS DATE), CAST(0.0 AS TIMESTAMP),
  unix_timestamp('1970-01-01 junk', 'yyyy-MM-dd');
--| 2026-12-31 00:00:00	2026-03-02	1970-01-01 00:00:00	28800
