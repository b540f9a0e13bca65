-- Subqueries in expressions, with SQL's NULL logic.

CREATE TABLE people (id INT, team STRING, pay INT);
INSERT INTO people VALUES (1, 'a', 10), (2, 'a', 30), (3, 'b', 20), (4, NULL, NULL);
CREATE TABLE badges (person INT, level INT);
INSERT INTO badges VALUES (1, 1), (1, 2), (3, NULL), (NULL, 5);

SELECT id FROM people WHERE id IN (SELECT person FROM badges);
--| 1
--| 3

-- A NULL among the rows leaves every miss unknown.
SELECT id FROM people WHERE id NOT IN (SELECT person FROM badges);

SELECT id FROM people WHERE pay NOT IN (SELECT person * 10 FROM badges WHERE person IS NOT NULL);
--| 3

-- Nothing is in an empty set, not even NULL.
SELECT id, pay IN (SELECT level FROM badges WHERE level > 9), id IN (SELECT level FROM badges) FROM people;
--| 1	false	true
--| 2	false	true
--| 3	false	NULL
--| 4	false	NULL

SELECT id FROM people WHERE 2 NOT IN (SELECT level FROM badges WHERE person = id);
--| 2
--| 4

SELECT id FROM people WHERE (id, pay) IN (SELECT person, level * 10 FROM badges);
--| 1

SELECT id FROM people p WHERE NOT EXISTS (SELECT * FROM people q WHERE q.team = p.team AND q.pay > p.pay);
--| 2
--| 3
--| 4

SELECT id FROM people WHERE pay = 30 OR EXISTS (SELECT 1 FROM badges WHERE person > id);
--| 1
--| 2

-- A count over no rows is 0, and other aggregates are NULL.
SELECT id, (SELECT count(*) + 1 FROM badges WHERE person = id), (SELECT max(level) FROM badges WHERE person < id)
FROM people;
--| 1	3	NULL
--| 2	1	2
--| 3	2	2
--| 4	1	2

SELECT id FROM people WHERE 0 IN (SELECT count(*) FROM badges WHERE person = id);
--| 2
--| 4

SELECT team FROM people GROUP BY team
HAVING sum(pay) > (SELECT avg(pay) FROM people) AND EXISTS (SELECT 1 FROM badges WHERE person = min(id));
--| a

-- The inner query reads the outermost.
SELECT id FROM people p WHERE EXISTS (
  SELECT 1 FROM badges b WHERE b.person = p.id AND b.level * 10 IN (SELECT pay FROM people q WHERE q.team = p.team));
--| 1

SELECT id, level FROM people LEFT JOIN badges ON person = id AND level = (SELECT min(level) FROM badges) WHERE id < 3;
--| 1	1
--| 2	NULL

SELECT id, (SELECT level FROM badges WHERE person = id ORDER BY level DESC LIMIT 1) FROM people WHERE id < 3;
--| 1	2
--| 2	NULL

SELECT (SELECT level FROM badges WHERE person = id) FROM people;
-- error: DataError: more than one row

-- Only the outer rows that reach it must have a single one.
SELECT (SELECT level FROM badges WHERE person = id) FROM people WHERE id = 2;
--| NULL

SELECT id FROM people WHERE id IN (SELECT * FROM badges);
-- error: SemanticError: gives 2 columns, but must give 1

SELECT team, (SELECT max(level) FROM badges WHERE person = id) FROM people GROUP BY team;
-- error: SemanticError: must be in GROUP BY

SELECT id FROM people WHERE EXISTS (SELECT 1 FROM badges WHERE levle = id);
-- error: SemanticError: did you mean 'level'?

SET warre.dialect=hive;

-- Text that is no number compares as NULL, in a subquery as in a list.
SELECT 1 NOT IN (SELECT 'one'), 1 NOT IN ('one'), 1 NOT IN (SELECT '2');
--| NULL	NULL	true
