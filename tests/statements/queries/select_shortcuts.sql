CREATE TABLE staff (id INT, boss INT, name STRING, team STRING, pay INT);
INSERT INTO staff VALUES
  (1, NULL, 'Ann', 'a', 10), (2, 1, 'Bob', 'a', 20), (3, 1, 'cy', 'b', NULL),
  (4, 2, 'Di', NULL, 5), (5, 4, 'Ed', 'b', 20);

SELECT upper(team) AS u, count(*) AS c FROM staff GROUP BY u HAVING c > 1;
--| B	2
--| A	2

-- A column wins over an alias.
SELECT pay % 5 AS pay, count(*) FROM staff WHERE pay > 5 GROUP BY pay;
--| 0	2
--| 0	1

SELECT team, pay > 10, count(*) FROM staff WHERE team = 'a' GROUP BY ALL;
--| a	true	1
--| a	false	1

SELECT upper(team) AS u, count(*) FROM staff WHERE team = 'a' GROUP BY ROLLUP (u);
--| A	2
--| NULL	2

SELECT team, sum(pay) AS total, total * 2, rank() OVER (ORDER BY total) FROM staff GROUP BY ALL;
--| NULL	5	10	1
--| b	20	40	2
--| a	30	60	3

SELECT min(a = b) FROM (SELECT rand() AS a, a AS b FROM staff);
--| true

SELECT pay * 2 AS twice FROM staff WHERE twice < 15;
--| 10

SELECT name FROM staff QUALIFY row_number() OVER (PARTITION BY team ORDER BY id DESC) = 1;
--| Bob
--| Ed
--| Di

SELECT team, rank() OVER (ORDER BY sum(pay) DESC) AS r FROM staff GROUP BY team QUALIFY r = 1;
--| a	1

SELECT name FROM staff QUALIFY id = 1;
-- error: SemanticError: QUALIFY needs a window function

SELECT DISTINCT ON (team) team, id FROM staff ORDER BY team, id DESC;
--| NULL	4
--| a	2
--| b	5

SELECT * EXCEPT (boss, team) REPLACE (pay * 2 AS pay) FROM staff WHERE id = 1;
--| 1	Ann	20

CREATE VIEW nested AS
SELECT 1 AS id, named_struct('a', 1, 'b', named_struct('c', 2, 'd', 3)) AS s UNION ALL SELECT 2, NULL;

SELECT s.* FROM nested;
--| 1	{"c":2,"d":3}
--| NULL	NULL

SELECT * EXCEPT (s.a, nested.s.b.c) FROM nested;
--| 1	{"b":{"d":3}}
--| 2	NULL

SELECT * EXCEPT (s.z) FROM nested;
-- error: SemanticError: unknown field 'z'

SELECT name FROM staff WHERE name ILIKE 'a%' OR name ILIKE ANY ('C_', 'x');
--| Ann
--| cy

SELECT '1'::INT + 1, 12::VARCHAR, ['1', NULL,]::INT8[], ARRAY[[1], []], TRY_CAST(300 AS TINYINT);
--| 2	12	[1,null]	[[1],[]]	NULL

SELECT coalesce([id], []), CASE WHEN id = 1 THEN [id] ELSE [NULL] END, [] FROM staff WHERE id < 3;
--| [1]	[1]	[]
--| [2]	[null]	[]

SELECT id, name, FROM staff WHERE id IN (1, 2,) GROUP BY id, name, ORDER BY id FETCH FIRST ROW ONLY;
--| 1	Ann

SELECT id FROM staff ORDER BY pay DESC FETCH FIRST 1 ROW WITH TIES;
--| 5
--| 2

CREATE TABLE commas (a VARCHAR, b INT,);

INSERT INTO commas VALUES ('x', 1,), ('y', 2),;

SELECT * FROM commas;
--| x	1
--| y	2
