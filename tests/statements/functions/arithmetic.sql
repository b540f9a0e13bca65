-- So that decimal constants show the scale of their types.
SET hive.cbo.enable=false;

SELECT 7 / 2, 7 / 0, -7 div 2, 7.5 div 2, 7 div 0, -7 % 2, 7 % 0, -7.5 % 2, 1e18 % 7, pmod(-7, 3), pmod(7, -3), pmod(-7.5, 2), pmod(-7.5D, 2), '7' + 1, null + 1;
--| 3.5	NULL	-3	3	NULL	-1	NULL	-1.5	1.0	2	-2	0.5	0.5	8.0	NULL

-- An integer constant has the precision of its digits.
SELECT 1.0 / 3, 1.0 / 30000, 1.25 * 0.10BD, cast(1 AS decimal(38,18)) * cast(200.5 AS decimal(38,18)), cast(1.1 AS float) * 1.5, 1.5 / 0;
--| 0.333333	0.000033	0.125	200.500000	1.6500001	NULL

SELECT 6 & 3L, 6 | 3, 6 ^ 3, ~1Y, shiftleft(1Y, 10), shiftleft(1, 33), shiftright(-8, 1), shiftrightunsigned(-8L, 1);
--| 2	7	5	-2	1024	2	-4	9223372036854775804

SELECT date '2020-01-31' + interval '1' month, interval '1' day + date '2020-01-31', date '2020-01-31' + 5, date '2020-01-31' - 31, timestamp '2020-03-31 01:00:00' - interval '1-1' year to month, date '2020-01-01' - timestamp '2020-01-02 01:00:00', -interval '1-2' year to month, interval '1' day - interval '1' hour, date '9999-12-31' + interval '1' year;
--| 2020-02-29	2020-02-01 00:00:00	2020-02-05	2019-12-31	2019-02-28 01:00:00	-1 01:00:00.000000000	-1-2	0 23:00:00.000000000	NULL

SELECT timestamp '2020-01-01 00:00:00' + 1;
-- error: SemanticError: + takes numbers, or a date or timestamp and an interval such as INTERVAL '1' DAY, but was given (timestamp, int)

SELECT true + 1;
-- error: SemanticError: + takes (number, number), but was given (boolean, int)

CREATE TABLE limits (i int, b bigint, d decimal(38,0));

INSERT INTO limits VALUES (1, 1, 1), (NULL, NULL, NULL), (2147483647, -9223372036854775808, 90000000000000000000000000000000000000);

SELECT i + 1 FROM limits;
-- error: DataError: i + 1 overflows int

SELECT -b FROM limits;
-- error: DataError: negative(b) overflows bigint

SELECT b div -1 FROM limits;
-- error: DataError: b DIV -1 overflows bigint

SELECT d + d FROM limits;
-- error: DataError: d + d overflows decimal(38,0)

SELECT d * 10 FROM limits;
-- error: DataError: d * 10 overflows decimal(38,0)

SELECT round(i, -1) FROM limits;
-- error: DataError: round(i, -1) overflows int

-- A row that is excluded cannot overflow.
SELECT if(i < 5, i + 1, 0), CASE WHEN d < 5 THEN d * d END FROM limits;
--| 2	1
--| 0	NULL
--| 0	NULL

SELECT b * 2 FROM limits WHERE i < 5 AND i * 2 = 2;
--| 2

SET warre.overflow=hive;

SELECT i + 1, -b, d + d, d * 10 FROM limits;
--| 2	-1	2	10
--| NULL	NULL	NULL	NULL
--| -2147483648	-9223372036854775808	NULL	NULL
