CREATE TABLE staff (id INT, name STRING, team STRING, pay DECIMAL(6,2));
INSERT INTO staff VALUES
  (1, 'ann', 'red', 10.5), (2, 'bob', 'red', 20), (3, 'cy', 'blue', 7.25), (4, 'di', NULL, NULL);

SELECT team, count(*), count(pay), sum(pay) + 1 FROM staff GROUP BY team;
--| red	2	2	31.50
--| blue	1	1	8.25
--| NULL	1	0	NULL
SELECT (s.id % 2) * 10, max(name) FROM staff s GROUP BY (id % 2, 'constant');
--| 0	di
--| 10	cy
SELECT count(DISTINCT team), count(DISTINCT id % 2, team), sum(DISTINCT id DIV 2) FROM staff;
--| 2	3	3

-- With no rows there is one total, but no group.
SELECT count(*) FROM staff WHERE id < 0;
--| 0
SELECT count(*) FROM staff WHERE id < 0 GROUP BY 'all';

-- In HAVING a key wins over an alias, and an alias over any other column.
SELECT team, sum(pay) AS pay FROM staff GROUP BY team HAVING pay > 10 AND min(pay) < 11;
--| red	30.50
SELECT count(*) AS team FROM staff GROUP BY team HAVING team = 'red';
--| 2
SELECT id + 10 AS id FROM staff GROUP BY id + 10 HAVING id + 10 = 11 OR id = 12;
--| 11
--| 12
SELECT 'many' FROM staff HAVING count(*) > 3;
--| many

SELECT name, count(*) FROM staff GROUP BY team;
-- error: SemanticError: column 'name' must be in GROUP BY or inside an aggregate
SELECT *, count(*) FROM staff;
-- error: SemanticError: column 'id' must be in GROUP BY
SELECT id FROM staff WHERE sum(id) > 1;
-- error: SemanticError: filter groups with HAVING
SELECT max(sum(id)) FROM staff;
-- error: SemanticError: the aggregate sum cannot be used in another aggregate

SET hive.groupby.position.alias=false;
SELECT team, count(*) FROM staff GROUP BY 1;
-- error: SemanticError: SET hive.groupby.position.alias=true
SET hive.groupby.position.alias=true;
SELECT id > 1, count(*) FROM staff GROUP BY 1;
--| false	1
--| true	3
SELECT team, count(*) FROM staff GROUP BY 2;
-- error: SemanticError: GROUP BY cannot refer to an aggregate
SELECT team, count(*) FROM staff GROUP BY 3;
-- error: SemanticError: position 3 is not in the select list
