-- TRY. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT try(coalesce(1 / 0, 5)), try(if(true, 1, 1 / 0)), try(2147483647 + 1);
--| NULL	1	NULL

SELECT try(false AND 1 / 0 = 1), try(1 / 0 IS NULL), try(transform(ARRAY[1, 0], x -> 1 / x));
--| false	NULL	NULL

SELECT try(fail('x'));
-- error: DataError: x

SELECT try(NULL), try(1 / 0 IN (1, 2)), try(CAST('x' AS int)) + 1, if(false, 1 / 0, 1);
--| NULL	NULL	NULL	1

SELECT try(abs(-9223372036854775808));
--| NULL

SELECT try(a + 2147483640), try(CASE WHEN a > 5 THEN 1 / (a - 9) ELSE 1 / (a - 1) END)
FROM (VALUES 1, 2, 9, NULL, 7) t(a);
--| 2147483641	NULL
--| 2147483642	1
--| NULL	NULL
--| NULL	NULL
--| 2147483647	0

SELECT try(sum(a) / count(b)) FROM (VALUES (1, NULL)) t(a, b);
--| NULL

SELECT try(10 / a), count(*) FROM (VALUES 1, 0) t(a) GROUP BY 1;
--| 10	1
--| NULL	1

SELECT CAST(s AS int) FROM (VALUES '1', 'x') t(s) WHERE s <> 'x';
--| 1

SELECT a FROM (VALUES 1, 0) t(a) WHERE a <> 0 AND 1 / a = 1;
--| 1
