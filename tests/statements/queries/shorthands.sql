-- What people paste from PostgreSQL and DuckDB.

CREATE TABLE "hits" ("id" INT, zip_code STRING, ms DOUBLE);
INSERT INTO "hits" ("id", zip_code, ms) VALUES (1, 'a', 1.5), (2, 'a', NULL), (3, 'b', 4.256);

-- Quoted names

SELECT id AS "HTTP status", zip_code AS 'Zip' FROM hits ORDER BY "HTTP status" DESC LIMIT 2;
-- ordered
--| 3	b
--| 2	a

SELECT "a b" + 1, "q r"."a b" FROM (SELECT "hits"."id" AS "a b" FROM "hits") AS "q r"
WHERE "a b" > 2;
--| 4	3

SELECT "Zip Code" FROM hits;
-- error: SemanticError: write `zip_code` for the column

SELECT TRANSFORM ("x") USING 'cat' AS a ROW FORMAT DELIMITED NULL DEFINED AS "x";
--| NULL

-- ANY and ALL

SELECT id, id = ANY (ARRAY[1, 2]), id <> ALL ([1, NULL]), id > SOME ([2, NULL]), id = ANY ([])
FROM hits;
--| 1	true	false	NULL	false
--| 2	true	NULL	NULL	false
--| 3	false	NULL	true	false

SELECT id, id >= ALL (SELECT id FROM hits), ms >= ALL (SELECT ms FROM hits),
  ms < ANY (SELECT ms FROM hits), ms = ALL (SELECT ms FROM hits WHERE false)
FROM hits;
--| 1	false	false	true	true
--| 2	false	NULL	NULL	true
--| 3	true	NULL	NULL	true

SELECT id FROM hits h WHERE id >= ALL (SELECT id FROM hits WHERE zip_code = h.zip_code);
--| 2
--| 3

-- Braces and arrows

SELECT {'a': 1, b: {'c': 2},}, MAP {'k': 1}['k'];
--| {"a":1,"b":{"c":2}}	1

SELECT j -> 'a' ->> 'b', coalesce(j ->> 'z', 'none'), upper(j->'a'->>'s'), j -> 'l' ->> 1,
  (j ->> '$.a.b')::INT + 1
FROM (SELECT '{"a": {"b": 1, "s": "x"}, "l": [5, 6]}' AS j);
--| 1	none	X	6	2

SELECT '{"a.b": 1}' ->> 'a.b';
-- error: ParseError: json_tuple reads any key

SELECT transform([1], x -> 'a'), transform([1], x -> 2 - x);
--| ["a"]	[1]

SELECT 'a' ~ 'b';
-- error: ParseError: RLIKE

-- Months and days together

SELECT ts + INTERVAL '1 month 2 days', ts - INTERVAL 1 YEAR 1 HOUR, '1 month 1 day'::INTERVAL + ts
FROM (SELECT TIMESTAMP '2024-01-31 10:00:00' AS ts);
--| 2024-03-02 10:00:00	2023-01-31 09:00:00	2024-03-01 10:00:00

SELECT INTERVAL '1 month 2 days';
-- error: Unsupported: both months and days

-- NUMERIC with no size

SELECT round(ms::NUMERIC, 2) = 4.26, round(CAST(ms AS NUMERIC), 1) = 4.3, 1.25::NUMERIC,
  12345678901234::DECIMAL, CAST(ms AS DECIMAL)
FROM hits WHERE id = 3;
--| true	true	1.25	12345678901234	4

SELECT extract(DOW FROM DATE '2024-01-07') IN (0, 6);
-- error: SemanticError: never 0

-- UNION BY NAME

SELECT 1 AS a, 2 AS b UNION ALL BY NAME SELECT 3 AS b, 'x' AS c UNION BY NAME SELECT 2 AS b, 1 AS a
ORDER BY c;
-- ordered
--| 1	2	NULL
--| NULL	3	x

SELECT 1 AS a, 2 AS a UNION ALL BY NAME SELECT 3 AS a;
-- error: SemanticError: ambiguous

-- Months between instants follow the session's calendar, here across a change of the clocks.

SELECT n, count(*) OVER (ORDER BY ts::TIMESTAMPTZ RANGE INTERVAL 1 MONTH PRECEDING)
FROM VALUES (1, '2024-02-29 19:30:00'), (2, '2024-02-29 20:00:00'), (3, '2024-03-31 20:00:00') v (n, ts);
--| 1	1
--| 2	2
--| 3	2

-- DROP COLUMN keeps a partition that has no rows.

CREATE TABLE parts (a INT, b INT) PARTITIONED BY (p INT);
INSERT INTO parts VALUES (1, 2, 1);
ALTER TABLE parts ADD PARTITION (p = 2);
ALTER TABLE parts DROP COLUMN b;
SHOW PARTITIONS parts;
--| p=1
--| p=2

-- Days and weeks between dates

SELECT date_diff('week', '2024-01-06', '2024-01-09'), date_diff('week', '2024-01-20', '2024-01-07');
--| 0	-1

SELECT DATE '2024-03-01' - DATE '2024-01-01' > 40;
-- error: SemanticError: datediff(end, start)

-- A table function as a key of the groups

SELECT unnest([zip_code, 'all']) AS area, count(*) FROM hits GROUP BY area;
--| a	2
--| b	1
--| all	3

SELECT zip_code, explode([1, 2]) FROM hits GROUP BY zip_code;
-- error: SemanticError: use LATERAL VIEW
