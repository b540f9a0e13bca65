-- Joins and subqueries whose pairs are found without trying every one.

CREATE TABLE a AS SELECT id, nullif(id % 10, 9) AS x, nullif(id % 7, 6) AS y FROM range(40);
CREATE TABLE b AS SELECT id, nullif(id % 20, 19) AS x, nullif(id % 3, 2) AS y FROM range(30);
CREATE VIEW pairs AS SELECT a.id AS i, b.id AS j, a.x AS ax, a.y AS ay, b.x AS bx, b.y AS by_
FROM a CROSS JOIN b;

-- A pair that meets both alternatives comes once.
SELECT count(*) = (SELECT sum(if(ax = bx OR ay = by_, 1, 0)) FROM pairs)
FROM a JOIN b ON a.x = b.x OR a.y = b.y;
--| true

SELECT count(*) = (SELECT sum(if(ax IN (bx, bx * 2) AND i < j, 1, 0)) FROM pairs)
FROM a, b WHERE a.x IN (b.x, b.x * 2) AND a.id < b.id;
--| true

SELECT a.id, b.id FROM a FULL JOIN b ON a.id = b.id + 38 OR (a.id = b.id - 29 AND a.x = 0)
WHERE a.id > 36 OR b.id > 27;
--| 37	NULL
--| 38	0
--| 39	1
--| 0	29
--| NULL	28

SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.x = b.x OR a.y = b.y) ORDER BY id;
-- ordered
--| 9
--| 19
--| 39

-- A key that overflows is an error only for a pair that gets so far.
SELECT count(*) FROM a JOIN b
ON a.id = b.id OR (b.id = 0 AND a.id = b.id + 9223372036854775807);
--| 30

-- This spelling of <=> is a key too.
SELECT count(*) FROM a JOIN b ON a.x = b.x OR (b.x IS NULL AND a.x IS NULL);
--| 76

SELECT count(*) FROM a JOIN b ON a.x = b.x OR (a.y IS NULL AND b.x IS NULL);
--| 77

-- ANY and ALL need only the extreme of their rows, and whether one is NULL.
SELECT n, n > ALL (SELECT id FROM b), n > ALL (SELECT x FROM b), n <= ANY (SELECT x FROM b),
  n < ALL (SELECT x FROM b WHERE id < 0)
FROM VALUES (18), (30), (NULL) t(n);
--| 18	false	false	true	true
--| 30	true	NULL	NULL	true
--| NULL	NULL	NULL	NULL	true

SELECT p, q, (p, q) NOT IN (SELECT * FROM VALUES (1, 1), (2, NULL) s(x, y))
FROM VALUES (1, 1), (1, 2), (2, 5), (3, NULL), (1, NULL), (NULL, 7) t(p, q);
--| 1	1	false
--| 1	2	true
--| 2	5	NULL
--| 3	NULL	true
--| 1	NULL	NULL
--| NULL	7	NULL

-- A left join that gives no column still counts if it can repeat a row.
SELECT count(*) FROM a LEFT JOIN (SELECT x, count(*) FROM b GROUP BY x) t ON a.x = t.x;
--| 40

SELECT count(*) FROM a LEFT JOIN (SELECT x, y FROM b GROUP BY x, y) t ON a.x = t.x;
--| 76

SELECT count(*), count(DISTINCT x) FROM (SELECT DISTINCT x FROM b WHERE id < 19 LIMIT 3, 12) t;
--| 12	12

SELECT DISTINCT y FROM b LIMIT 5;
--| 0
--| 1
--| NULL

-- Against one row, a join is a filter.
SELECT id FROM a LEFT ANTI JOIN (SELECT max(y) AS most FROM b) t ON a.x > most WHERE id < 10;
--| 0
--| 1
--| 9

SELECT id FROM a LEFT SEMI JOIN (SELECT max(y) AS most FROM b) t ON a.x <= most WHERE id < 10;
--| 0
--| 1
