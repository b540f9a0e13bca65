-- Sums of shifted integers share one sum, and keys that follow from others are computed late.

CREATE TABLE n (k STRING, i INT, b BIGINT, d DOUBLE);
INSERT INTO n VALUES
  ('a', 1, 9000000000000000001, 0.0), ('a', 4, 9000000000000000002, 2.0),
  ('b', NULL, NULL, NULL), ('c', -2147483647, NULL, 2.0);

SELECT k, sum(i + 1), sum(2 + i), avg(i - 1), sum(0 - i), sum(i * 0) FROM n GROUP BY k;
--| a	7	9	1.5	-5	0
--| b	NULL	NULL	NULL	NULL	NULL
--| c	-2147483646	-2147483645	-2.147483648E9	2147483647	0

SELECT sum(i + 1), sum(i + 2) FROM n WHERE k = 'none';
--| NULL	NULL

-- The sum of b alone would overflow.
SELECT sum(b - 9000000000000000000), sum(b - 9000000000000000001) FROM n;
--| 3	1

SELECT sum(b + 1), sum(b + 2) FROM n;
-- error: DataError: overflows bigint

SELECT sum(i - 1), sum(i - 2), sum(i + 5) FROM n;
-- error: DataError: i - 2 overflows int

SELECT sum(i * 1), sum(i * 2) FROM n;
-- error: DataError: i * 2 overflows int

SELECT k, upper(k), 'x', length(k) + i, count(*) FROM n WHERE k < 'c' GROUP BY 1, 2, 3, 4, i;
--| a	A	x	2	1
--| a	A	x	5	1
--| b	B	x	NULL	1

SELECT k, upper(k), max(upper(k)) FROM n WHERE k = 'a' GROUP BY 1, 2;
--| a	A	A

SELECT 'x', count(*) FROM n WHERE k = 'none' GROUP BY 1;

SET warre.overflow=hive;
SELECT sum(i - 1), sum(i - 2) FROM n WHERE k = 'c';
--| -2147483648	2147483647
