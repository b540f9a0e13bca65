CREATE TABLE staff (id INT, boss INT, name STRING, team STRING, pay INT);
INSERT INTO staff VALUES
  (1, NULL, 'Ann', 'a', 10), (2, 1, 'Bob', 'a', 20), (3, 1, 'cy', 'b', NULL),
  (4, 2, 'Di', NULL, 5), (5, 4, 'Ed', 'b', 20);

WITH RECURSIVE chain AS (
  SELECT id, 0 AS depth, name AS path FROM staff WHERE boss IS NULL
  UNION ALL
  SELECT s.id, depth + 1, path || '/' || s.name FROM staff s JOIN chain ON s.boss = chain.id
)
SELECT depth, path FROM chain;
--| 0	Ann
--| 1	Ann/Bob
--| 1	Ann/cy
--| 2	Ann/Bob/Di
--| 3	Ann/Bob/Di/Ed

-- A filter or a choice of columns outside does not reach the rounds.
WITH RECURSIVE f (a, b) AS (VALUES (0, 1) UNION ALL SELECT b, a + b FROM f WHERE b < 20)
SELECT a FROM f WHERE a > 4;
--| 5
--| 8
--| 13

-- Without ALL, a cycle ends, also through NULL.
WITH RECURSIVE t (n, k) AS (SELECT 1, CAST(NULL AS INT) UNION SELECT (n + 1) % 3, k FROM t)
SELECT * FROM t;
--| 1	NULL
--| 2	NULL
--| 0	NULL

WITH RECURSIVE t AS (SELECT 2 AS id UNION SELECT id FROM staff WHERE boss IN (SELECT id FROM t))
SELECT * FROM t;
--| 2
--| 4
--| 5

-- A column takes the type that holds every round.
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n * 3000000000 FROM t WHERE n < 2) SELECT * FROM t;
--| 1
--| 3000000000

WITH RECURSIVE t (n) AS (SELECT 1 WHERE false UNION ALL SELECT n + 1 FROM t) SELECT count(*) FROM t;
--| 0

CREATE VIEW three AS
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT * FROM t;

CREATE TABLE pairs AS SELECT a.n AS a, b.n AS b FROM three a JOIN three b ON a.n < b.n;

SELECT * FROM pairs;
--| 1	2
--| 1	3
--| 2	3

-- LIMIT ends a recursion that would not end.
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t)
SELECT n * 10 FROM t WHERE n % 2 = 0 LIMIT 2 OFFSET 1;
--| 40
--| 60

SET warre.recursion.limit=3;

WITH RECURSIVE t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT max(n) FROM t;
--| 3

WITH RECURSIVE t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 4) SELECT max(n) FROM t;
-- error: DataError: still gives new rows after 3 rounds

WITH RECURSIVE t (n) AS (SELECT n + 1 FROM t) SELECT * FROM t;
-- error: SemanticError: must be the UNION

WITH RECURSIVE t (n) MAX RECURSION LEVEL 5 AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 4)
SELECT max(n) FROM t;
--| 4

WITH t (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t WHERE n < 4) SELECT * FROM t;
-- error: SemanticError: only after WITH RECURSIVE

-- A round is compared with each earlier one that it repeats, and NULL repeats NULL.

SET warre.recursion.limit=20;
WITH RECURSIVE walk (n, note, zero) AS (
  SELECT 0, CAST(NULL AS STRING), 0.0D
  UNION
  SELECT next, note, -zero FROM walk LATERAL VIEW explode(array((n + 1) % 12, n DIV 2, 0)) e AS next
)
SELECT count(*), sum(n) FROM walk;
--| 12	66
