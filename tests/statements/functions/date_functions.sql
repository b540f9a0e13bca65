-- Dates, Unix times and zones: each case with constants, and then with values that vary by row.

SELECT year(a), n FROM (VALUES
  (1, '2020-12-31 23:00:00'),
  (2, 'x'),
  (3, NULL)) t (n, a);
--| 2020	1
--| NULL	2
--| NULL	3

SELECT
  weekofyear('2021-01-03'),
  weekofyear('2020-12-31'), '.';
--| 53	53	.

SELECT weekofyear(a), n FROM (VALUES
  (1, '2021-01-03'),
  (2, '2020-12-31'),
  (3, NULL)) t (n, a);
--| 53	1
--| 53	2
--| NULL	3

SELECT hour(a), n FROM (VALUES
  (1, '2020-01-01 13:14:15'),
  (2, 'x'),
  (3, NULL)) t (n, a);
--| 13	1
--| NULL	2
--| NULL	3

SELECT datediff(a, b), n FROM (VALUES
  (1, '2020-03-01 00:00:01', '2020-02-28 23:59:59'),
  (2, 'x', '2020-01-01'),
  (3, NULL, NULL)) t (n, a, b);
--| 2	1
--| NULL	2
--| NULL	3

SELECT
  date_add('2020-02-28', 2),
  date_add('2020-01-01 10:00:00', -1), '.';
--| 2020-03-01	2019-12-31	.

SELECT date_add(a, b), n FROM (VALUES
  (1, '2020-02-28', 2),
  (2, '2020-01-01 10:00:00', -1),
  (3, NULL, NULL)) t (n, a, b);
--| 2020-03-01	1
--| 2019-12-31	2
--| NULL	3

SELECT
  add_months('2020-01-31', 1),
  add_months('2020-02-29', -1),
  add_months('2020-01-15', -13), '.';
--| 2020-02-29	2020-01-31	2018-12-15	.

SELECT add_months(a, b), n FROM (VALUES
  (1, '2020-01-31', 1),
  (2, '2020-02-29', -1),
  (3, '2020-01-15', -13),
  (4, NULL, NULL)) t (n, a, b);
--| 2020-02-29	1
--| 2020-01-31	2
--| 2018-12-15	3
--| NULL	4

SELECT
  months_between('2020-03-31', '2020-02-29'),
  months_between('2020-03-01 12:00:00', '2020-01-15'),
  months_between('2020-01-15 01:00:00', '2020-03-15'), '.';
--| 1.0	1.56451613	-2.0	.

SELECT months_between(a, b), n FROM (VALUES
  (1, '2020-03-31', '2020-02-29'),
  (2, '2020-03-01 12:00:00', '2020-01-15'),
  (3, '2020-01-15 01:00:00', '2020-03-15'),
  (4, NULL, NULL)) t (n, a, b);
--| 1.0	1
--| 1.56451613	2
--| -2.0	3
--| NULL	4

SELECT last_day(a), n FROM (VALUES
  (1, '2020-02-01'),
  (2, 'x'),
  (3, NULL)) t (n, a);
--| 2020-02-29	1
--| NULL	2
--| NULL	3

SELECT next_day(a, b), n FROM (VALUES
  (1, '2020-01-01', 'we'),
  (2, '2020-01-01', 'Sunday'),
  (3, '2020-01-01', 'x'),
  (4, NULL, NULL)) t (n, a, b);
--| 2020-01-08	1
--| 2020-01-05	2
--| NULL	3
--| NULL	4

SELECT date_format(a, b), n FROM (VALUES
  (1, '2020-05-17 01:02:03.45', 'yy/M/d h:mm:ss.SSS a'),
  (2, '2020-12-31', 'YYYY-ww EEE'),
  (3, '2020-12-31', 'Q'),
  (4, NULL, NULL)) t (n, a, b);
--| 20/5/17 1:02:03.450 AM	1
--| 2021-01 Thu	2
--| NULL	3
--| NULL	4

SELECT
  unix_timestamp('17/May/2020:01:02:03 +0530', 'dd/MMM/yyyy:HH:mm:ss Z'),
  unix_timestamp('2020-05-17', 'yyyy-MM-dd'),
  unix_timestamp('x', 'yyyy'), '.';
--| 1589657523	1589698800	NULL	.

SELECT unix_timestamp(a, b), n FROM (VALUES
  (1, '17/May/2020:01:02:03 +0530', 'dd/MMM/yyyy:HH:mm:ss Z'),
  (2, '2020-05-17', 'yyyy-MM-dd'),
  (3, 'x', 'yyyy'),
  (4, NULL, NULL)) t (n, a, b);
--| 1589657523	1
--| 1589698800	2
--| NULL	3
--| NULL	4

SELECT
  from_unixtime(1600000000, 'yyyy-MM-dd HH:mm Z'),
  from_unixtime(-1, 'EEE z'),
  from_unixtime(16000000000, 'yyyy-MM-dd'), '.';
--| 2020-09-13 05:26 -0700	Wed PST	2477-01-06	.

SELECT from_unixtime(a, b), n FROM (VALUES
  (1, 1600000000, 'yyyy-MM-dd HH:mm Z'),
  (2, -1, 'EEE z'),
  (3, 16000000000, 'yyyy-MM-dd'),
  (4, NULL, NULL)) t (n, a, b);
--| 2020-09-13 05:26 -0700	1
--| Wed PST	2
--| 2477-01-06	3
--| NULL	4

SELECT
  to_utc_timestamp('2020-07-01 00:00:00', 'Europe/Paris'),
  to_utc_timestamp('2020-01-01 00:00:00', 'PST'), '.';
--| 2020-06-30 22:00:00	2020-01-01 08:00:00	.

SELECT to_utc_timestamp(a, b), n FROM (VALUES
  (1, '2020-07-01 00:00:00', 'Europe/Paris'),
  (2, '2020-01-01 00:00:00', 'PST'),
  (3, NULL, NULL)) t (n, a, b);
--| 2020-06-30 22:00:00	1
--| 2020-01-01 08:00:00	2
--| NULL	3

SELECT trunc(1234.567, -2), trunc(1234.567, 2), trunc(0.29D, 2), trunc(-125, -1), trunc(12.5);
--| 1200	1234.56	0.29	-120	12

SELECT year(INTERVAL '-14' MONTH), month(INTERVAL '-14' MONTH), hour(INTERVAL '1 2:3:4' DAY TO SECOND),
  unix_timestamp(DATE '1970-01-01'), date_add('9999-12-31', 1), from_unixtime(9000000000000000000);
--| -1	-2	2	28800	NULL	NULL

SELECT from_unixtime(1, 'q');
-- error: SemanticError: unknown field 'q'

SELECT last_day(1423199465);
-- error: SemanticError: last_day takes (date)

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT
  year('2020-12-31 23:00:00'),
  year('x'), '.';
--| 2020	NULL	.

SELECT
  hour('2020-01-01 13:14:15'),
  hour('x'), '.';
--| 13	NULL	.

SELECT
  datediff('2020-03-01 00:00:01', '2020-02-28 23:59:59'),
  datediff('x', '2020-01-01'), '.';
--| 2	NULL	.

SELECT
  last_day('2020-02-01'),
  last_day('x'), '.';
--| 2020-02-29	NULL	.

SELECT
  next_day('2020-01-01', 'we'),
  next_day('2020-01-01', 'Sunday'),
  next_day('2020-01-01', 'x'), '.';
--| 2020-01-08	2020-01-05	NULL	.

SELECT
  trunc('2020-05-17', 'Q'),
  trunc('2020-05-17', 'YY'),
  trunc('2020-05-17', 'mm'), '.';
--| 2020-04-01	2020-01-01	NULL	.

SELECT trunc(a, b), n FROM (VALUES
  (1, '2020-05-17', 'Q'),
  (2, '2020-05-17', 'YY'),
  (3, '2020-05-17', 'mm'),
  (4, NULL, NULL)) t (n, a, b);
--| 2020-04-01	1
--| 2020-01-01	2
--| NULL	3
--| NULL	4

SELECT
  date_format('2020-05-17 01:02:03.45', 'yy/M/d h:mm:ss.SSS a'),
  date_format('2020-12-31', 'YYYY-ww EEE'),
  date_format('2020-12-31', 'Q'), '.';
--| 20/5/17 1:02:03.450 AM	2021-01 Thu	NULL	.

SELECT
  from_utc_timestamp('2020-07-01 00:00:00', 'Europe/Paris'),
  from_utc_timestamp('2020-07-01 00:00:00', 'GMT-03:30'),
  from_utc_timestamp('2020-07-01 00:00:00', 'EST'),
  from_utc_timestamp('2020-07-01 00:00:00', 'nowhere'), '.';
--| 2020-07-01 02:00:00	2020-06-30 20:30:00	2020-06-30 19:00:00	2020-07-01 00:00:00	.

SELECT from_utc_timestamp(a, b), n FROM (VALUES
  (1, '2020-07-01 00:00:00', 'Europe/Paris'),
  (2, '2020-07-01 00:00:00', 'GMT-03:30'),
  (3, '2020-07-01 00:00:00', 'EST'),
  (4, '2020-07-01 00:00:00', 'nowhere'),
  (5, NULL, NULL)) t (n, a, b);
--| 2020-07-01 02:00:00	1
--| 2020-06-30 20:30:00	2
--| 2020-06-30 19:00:00	3
--| 2020-07-01 00:00:00	4
--| NULL	5
