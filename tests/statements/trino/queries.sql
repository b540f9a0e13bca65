-- The clauses of a query. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT * FROM UNNEST(ARRAY[ROW(1, 'a')], ARRAY[5, 6]) WITH ORDINALITY;
--| 1	a	5	1
--| NULL	NULL	6	2

SELECT * FROM UNNEST(ARRAY[ROW(1, 'a'), NULL]) WITH ORDINALITY t(a, b, n);
--| 1	a	1
--| NULL	NULL	2

SELECT a FROM UNNEST(CAST(ARRAY[ROW(1, 'a')] AS array(row(a int, b varchar)))) t;
--| 1

SELECT * FROM UNNEST(ARRAY[ROW(1)]) t(a);
--| 1

SELECT * FROM UNNEST(MAP(ARRAY[1], ARRAY[ROW(1, 2)]), ARRAY[7, 8]) t(k, v, x);
--| 1	{"col1":1,"col2":2}	7
--| NULL	NULL	8

SELECT * FROM UNNEST(NULL);
-- error: SemanticError: unnest takes one array or one map,

SELECT * FROM (VALUES 1) t(a) LEFT JOIN UNNEST(ARRAY[]) u(x) ON true;
--| 1	NULL

SELECT * FROM (VALUES 1, 2) t(a), LATERAL (VALUES (a, 7));
--| 1	1	7
--| 2	2	7

WITH t AS (SELECT 1 a) TABLE t;
--| 1

WITH t AS (SELECT 1 a) SELECT * FROM (TABLE t);
--| 1

VALUES (1) + 2, 4;
--| 3
--| 4

VALUES ROW(1), ROW(2);
--| 1
--| 2

VALUES (SELECT 1);
-- error: Unsupported: SUBQUERY is not supported

SELECT count() FROM (VALUES 1);
--| 1

SELECT a, sum(a) OVER (ORDER BY a DESC GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW)
FROM (VALUES 1, 1, 5, 9, NULL) t(a);
--| 9	9
--| 5	14
--| 1	7
--| 1	7
--| NULL	2

SELECT a, count(*) OVER (PARTITION BY a % 2 ORDER BY sum(a) GROUPS 1 PRECEDING)
FROM (VALUES 1, 1, 5, 9, 2) t(a) GROUP BY a;
--| 1	1
--| 5	2
--| 9	2
--| 2	1

SELECT array_agg(a ORDER BY a), array_agg(a ORDER BY a DESC) FROM (VALUES 1, NULL, 2) t(a);
--| [1,2,null]	[2,1,null]

SELECT -a AS a FROM (VALUES 1, 2) t(a) ORDER BY a + 0;
-- ordered
--| -2
--| -1

SELECT a + 1 AS a FROM (VALUES 1, 2) t(a) GROUP BY a HAVING a = 1;
--| 2

SELECT a % 2 AS a, count(*) FROM (VALUES 1, 2, 3) t(a) GROUP BY a;
--| 1	1
--| 0	1
--| 1	1

SELECT a AS b FROM (VALUES (1, 2)) t(a, b) WHERE b = 2;
--| 1

SELECT * FROM (SELECT a FROM (VALUES 2, 1) t(a) ORDER BY a) LIMIT 0;

SELECT 1 UNION SELECT 'a';
-- error: SemanticError: column 1 is string in this branch

SELECT * FROM (VALUES 1) a(x), (VALUES 2) b(x) RIGHT JOIN (VALUES 3) c(y) ON false;
--| 1	NULL	3

SELECT * FROM (VALUES 1 , 7) a(x), (VALUES 2) b(z) FULL JOIN (VALUES 3) c(y) ON z = y;
--| 1	2	NULL
--| 7	2	NULL
--| 1	NULL	3
--| 7	NULL	3

WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 10) SELECT count(*) FROM t;
--| 10

WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 11) SELECT count(*) FROM t;
--| 11

WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 12) SELECT count(*) FROM t;
-- error: DataError: 't' still gives new rows after 10

SELECT listagg(s, ',' ON OVERFLOW ERROR) WITHIN GROUP (ORDER BY s DESC) FROM (VALUES 'a', 'b') t(s);
--| b,a

SELECT a, b, count(*) FROM (VALUES (1, 2)) t(a, b) GROUP BY a, GROUPING SETS ((b), ());
--| 1	2	1
--| 1	NULL	1

SELECT a, b, count(*) FROM (VALUES (1, 2)) t(a, b) GROUP BY GROUPING SETS ((a), ()), b;
--| 1	2	1
--| NULL	2	1

SELECT (SELECT a FROM (VALUES 1, 2) t(a));
-- error: DataError: a subquery that is used as a

SELECT map(ARRAY[1], ARRAY[2]) m, transform(ARRAY[1], x -> x + 1);
--| {1:2}	[2]

SELECT transform(ARRAY[1], x -> x);
--| [1]

SELECT * FROM (VALUES (1, 2)) t(a, a);
--| 1	2

SELECT (1, 2) IN (SELECT 1, 2);
--| true

SELECT 1 AS limit, 2 offset, 3 partition, 4 "set", 5 map;
--| 1	2	3	4	5

SELECT * FROM (VALUES 1) map;
--| 1

SELECT x.a FROM (VALUES 1) x(a) JOIN (VALUES 1) semi(a) ON true;
--| 1

SELECT a FROM (VALUES ARRAY[2], ARRAY[1, 5], ARRAY[]) t(a) ORDER BY a;
-- ordered
--| []
--| [1,5]
--| [2]

SELECT 'a\b' LIKE 'a\b', 'a\' LIKE '%\';
--| true	true

SELECT s LIKE p
FROM (VALUES ('a\b', 'a\_'), ('a_', 'a\_'), ('ab', 'a%'), (NULL, 'a'), ('a', NULL)) t(s, p);
--| true
--| false
--| true
--| NULL
--| NULL

SELECT nan() IN (nan()), nullif(nan(), nan());
--| false	NaN

SELECT try(fail('x'));
-- error: DataError: x

SELECT CAST(CAST(ROW(1) AS row(Ab int)) AS json), CAST(ROW(1) AS row("Ab" int)).ab;
--| {"ab":1}	1

SELECT json_value('[1.50]', 'lax $[0] / 4'), json_value('[-1.5]', 'lax $[0].floor()');
--| 3.75E-1	-2.0E0

SELECT JSON '[1.50, -0, 1e2]';
--| [1.5,0,100.0]

SELECT CAST(t AS varchar) FROM (VALUES TIMESTAMP '2024-03-05 10:00:00') v(t);
--| 2024-03-05 10:00:00

WITH a AS (SELECT TIMESTAMP '2024-03-05 10:00:00.1' t) SELECT CAST(t AT TIME ZONE 'UTC' AS varchar), to_iso8601(t) FROM a;
--| 2024-03-05 18:00:00.1 UTC	2024-03-05T10:00:00.1

SELECT CAST(date_parse('03-05', '%m-%d') AS varchar), CAST(date_parse('05', '%d') AS varchar);
--| 2000-03-05 00:00:00.000	2000-01-05 00:00:00.000

SELECT CAST(date_parse('065', '%j') AS varchar);
--| 2000-03-05 00:00:00.000

SELECT count(*) OVER (ORDER BY t RANGE INTERVAL '1' HOUR PRECEDING)
FROM (SELECT from_iso8601_timestamp(s) t FROM (VALUES '2024-03-05T10:00Z', '2024-03-05T10:30Z') v(s));
--| 1
--| 2

SELECT over, lateral, 1 partition FROM (VALUES (1,2)) map(over, lateral);
--| 1	2	1

SELECT a, count(*) FROM (VALUES 1, 1) t(a) GROUP BY DISTINCT ROLLUP(a), ROLLUP(a);
--| 1	2
--| NULL	2

SELECT CAST(max(t) AS varchar) FROM (VALUES TIMESTAMP '2024-03-05 10:00:00') v(t);
--| 2024-03-05 10:00:00

SELECT CAST(CAST(1.5 AS json) AS double), CAST(JSON '12345678901234567890.123' AS decimal(30,3));
--| 1.5	12345678901234567000.000

SELECT CAST(ARRAY[1.50] AS json), CAST(CAST(1.50 AS json) AS varchar);
--| [1.50]	1.5E0

SELECT greatest(a, 1e0), a > 1, a IN (1, 2) FROM (VALUES nan(), 2e0, NULL) t(a);
--| 1.0	false	false
--| 2.0	true	true
--| NULL	NULL	NULL

SELECT count(*) FROM (VALUES nan(), 1e0) a(x) JOIN (VALUES nan(), 1e0) b(y) ON x = y;
--| 1

SELECT x IN (SELECT 1e0 UNION ALL SELECT NULL) FROM (VALUES 1e0, 2e0) t(x);
--| true
--| NULL

SELECT x FROM (VALUES 1e0, 2e0) t(x) WHERE x NOT IN (SELECT 1e0);
--| 2.0

SELECT sequence(1, 3)[2];
--| 2

SELECT sum(x) OVER (w ROWS 1 PRECEDING) FROM (VALUES 1, 2, 3) t(x) WINDOW w AS (ORDER BY x);
--| 1
--| 3
--| 5

SELECT CAST(TIMESTAMP '1969-12-31 23:59:59.9995' AS timestamp) = TIMESTAMP '1970-01-01';
--| true

SELECT CAST(TIMESTAMP '1900-01-01 10:00 Europe/Paris' AS varchar);
--| 1900-01-01 10:00:00 Europe/Paris

SELECT CAST(from_unixtime(-1.5, '-05:00') AS varchar);
--| 1969-12-31 18:59:58.500 -05:00

SELECT CAST(x AS varchar) FROM (VALUES REAL '1e10', REAL '-0.0', REAL '123456.7') t(x);
--| 1.0E10
--| -0E0
--| 1.234567E5

SELECT t.*, u.*, k FROM (VALUES (1, 'a')) t(k, v) JOIN (VALUES (1.0, 'b')) u(k, w) USING (k);
--| a	b	1.0

WITH b AS (SELECT 1 x) SELECT * FROM (WITH a AS (TABLE b), b AS (SELECT 2 x) SELECT * FROM a);
--| 1

SELECT c.q FROM ((VALUES 1) a(x) CROSS JOIN (VALUES 2) b(y)) c(p, q) WHERE ROW(p, q) IN (SELECT 1, 2);
--| 2

SELECT count(a) OVER (ORDER BY a RANGE BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM (VALUES 1, 2) t(a);
--| 0
--| 0
