CREATE TABLE staff (id INT, name STRING, team STRING, pay DECIMAL(6,2));
INSERT INTO staff VALUES
  (1, 'ann', 'red', 10.5), (2, 'bob', 'red', 20), (3, 'cy', 'blue', 7.25), (4, 'di', NULL, NULL);

WITH red AS (SELECT id FROM staff WHERE team = 'red')
SELECT a.id, b.id FROM red a JOIN red b ON a.id < b.id;
--| 1	2
WITH first AS (SELECT n + 1 AS m FROM second), second (n) AS (SELECT 1) SELECT m FROM first;
--| 2
WITH staff AS (SELECT name FROM staff WHERE id = 1) SELECT * FROM staff;
--| ann
WITH t AS (SELECT 1 n) SELECT * FROM t, (WITH t AS (SELECT n + 1 n FROM t) SELECT * FROM t) u;
--| 1	2
WITH a AS (SELECT * FROM b), b AS (SELECT * FROM a) SELECT * FROM a;
-- error: SemanticError: 'a' is defined in terms of itself
WITH totals AS (SELECT 1) SELECT * FROM total;
-- error: SemanticError: did you mean 'totals'?

-- The first branch names the columns, and the widest gives their type.
SELECT 1 AS n UNION ALL SELECT 2.5 UNION ALL SELECT NULL ORDER BY n DESC LIMIT 2;
-- ordered
--| 2.5
--| 1.0
SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2;
--| 1
--| 2
--| 2
(SELECT id FROM staff ORDER BY id LIMIT 1) UNION ALL (FROM staff SELECT max(id)) ORDER BY 1 DESC;
-- ordered
--| 4
--| 1
SELECT 1 UNION ALL SELECT 1, 2;
-- error: SemanticError: this branch of the UNION has 2 columns, but the first has 1
SELECT '2020-02-12' AS d UNION ALL SELECT DATE '2022-02-14' UNION ALL SELECT '2021-01-01';
--| 2020-02-12
--| 2022-02-14
--| 2021-01-01
SELECT * FROM (VALUES (DATE '2022-02-14'), ('2020-02-12 10:30:00')) t;
--| 2022-02-14 00:00:00
--| 2020-02-12 10:30:00
SELECT DATE '2022-02-14' EXCEPT SELECT '2022-02-14';
SELECT DATE '2022-02-14' UNION ALL SELECT '2020-02-30';
-- error: SemanticError: column 1 is string in this branch of the UNION, but date before it
SELECT 1 UNION ALL SELECT 'a';
-- error: SemanticError: column 1 is string in this branch of the UNION, but int before it

VALUES (1, 'a'), (2.5D, NULL) ORDER BY col1;
-- ordered
--| 1.0	a
--| 2.5	NULL
SELECT sum(n) FROM (VALUES (1), (2)) t (n);
--| 3
