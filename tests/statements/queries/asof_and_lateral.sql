CREATE TABLE trades (id INT, item STRING, t INT, tags ARRAY<STRING>);
INSERT INTO trades
SELECT 1, 'a', 10, ARRAY['x', 'y'] UNION ALL SELECT 2, 'a', 25, NULL UNION ALL
SELECT 3, 'b', 5, ARRAY['z'] UNION ALL SELECT 4, NULL, 30, NULL UNION ALL SELECT 5, 'b', NULL, NULL;

CREATE TABLE prices (item STRING, t INT, price INT);
INSERT INTO prices VALUES ('a', 10, 1), ('a', 20, NULL), ('b', 7, 3), (NULL, 1, 4), ('b', NULL, 5);

SELECT id FROM trades LEFT ANTI JOIN prices USING (item);
--| 4

-- The nearest row counts even if its value is NULL, and a NULL key matches nothing.
SELECT id, p.t, price FROM trades ASOF JOIN prices p ON trades.item = p.item AND trades.t >= p.t;
--| 1	10	1
--| 2	20	NULL

SELECT id, p.t FROM trades x ASOF LEFT JOIN prices p ON p.t > x.t AND x.id > 1;
--| 1	NULL
--| 5	NULL
--| 4	NULL
--| 2	NULL
--| 3	7

SELECT id, price FROM trades ASOF JOIN prices USING (item, t);
--| 1	1
--| 2	NULL

SELECT id FROM trades x ASOF JOIN prices p ON x.item = p.item;
-- error: SemanticError: one inequality

SELECT id, n FROM trades x, LATERAL (SELECT count(*) AS n FROM prices WHERE item = x.item);
--| 1	2
--| 2	2
--| 3	2
--| 4	0
--| 5	2

SELECT id, price FROM trades x LEFT JOIN LATERAL (
  SELECT price FROM prices WHERE item = x.item ORDER BY price DESC LIMIT 1
) ON true;
--| 1	1
--| 2	1
--| 3	5
--| 4	NULL
--| 5	5

SELECT id, b FROM trades, LATERAL (SELECT t * 2 AS a), LATERAL (SELECT a + id AS b) WHERE id > 3;
--| 4	64
--| 5	NULL

SELECT id, a FROM trades LEFT JOIN LATERAL (SELECT t * 2 AS a) ON a > 50 WHERE id > 2;
--| 3	NULL
--| 4	60
--| 5	NULL

SELECT id, n FROM trades LEFT JOIN LATERAL (VALUES (id), (t)) v (n) ON n > 4 WHERE id IN (3, 5);
--| 3	5
--| 5	5

SELECT id, tag, place FROM trades, UNNEST(tags) WITH ORDINALITY AS u (tag, place);
--| 1	x	1
--| 1	y	2
--| 3	z	1

SELECT id, tag FROM trades LEFT JOIN UNNEST(tags) u (tag) ON tag = 'y' WHERE id < 3;
--| 1	y
--| 2	NULL

SELECT id, tag FROM trades LATERAL VIEW explode(tags) AS tag WHERE id = 3;
--| 3	z

SELECT upper(unnest(tags)), unnest([7, 8, 9]) + id FROM trades WHERE id = 1;
--| X	8
--| Y	9
--| NULL	10

SELECT explode(tags), explode(array(7, 8)) FROM trades WHERE id = 1;
--| x	7
--| x	8
--| y	7
--| y	8

SELECT unnest(tags), count(*) OVER () FROM trades;
-- error: SemanticError: before or after unnest

SELECT id, range FROM range(10, 0, -6);
--| 10	10
--| 4	4

SELECT id, n FROM trades, generate_series(2, id) g (n) WHERE id < 4;
--| 2	2
--| 3	2
--| 3	3

SELECT * FROM generate_series(DATE '2024-01-31', DATE '2024-03-31', INTERVAL 1 MONTH);
--| 2024-01-31 00:00:00
--| 2024-02-29 00:00:00
--| 2024-03-31 00:00:00
