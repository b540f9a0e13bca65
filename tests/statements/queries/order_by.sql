CREATE TABLE staff (id INT, name STRING, team STRING, pay DECIMAL(6,2));
INSERT INTO staff VALUES
  (1, 'ann', 'red', 10.5), (2, 'bob', 'red', 20), (3, 'cy', 'blue', 7.25), (4, 'di', NULL, NULL);

-- NULL is the smallest value unless the key says otherwise.
SELECT name FROM staff ORDER BY team, id DESC;
-- ordered
--| di
--| cy
--| bob
--| ann
SELECT name FROM staff ORDER BY pay DESC LIMIT 2, 5;
-- ordered
--| cy
--| di
SELECT name FROM staff ORDER BY pay DESC NULLS FIRST LIMIT 1;
--| di
SELECT name FROM staff ORDER BY (team NULLS LAST, id) LIMIT 1 OFFSET 1;
--| ann
SELECT name FROM staff ORDER BY (id + 1) % 4 LIMIT 1;
--| cy

-- An alias hides a column, and a number is a position.
SELECT -id AS id FROM staff ORDER BY id LIMIT 1;
--| -4
SELECT -id AS id FROM staff ORDER BY staff.id LIMIT 1;
--| -1
SELECT * FROM staff ORDER BY 4 DESC LIMIT 1;
--| 2	bob	red	20.00
SELECT id * 10 AS tens FROM staff ORDER BY pay - tens DESC LIMIT 1;
--| 10
SELECT team FROM staff GROUP BY team ORDER BY count(*) DESC LIMIT 1;
--| red
SELECT id FROM staff GROUP BY id, id - pay ORDER BY id - pay NULLS LAST LIMIT 1;
--| 2
SELECT DISTINCT id % 2 FROM staff s ORDER BY s.id % 2 DESC;
-- ordered
--| 1
--| 0

SELECT name FROM staff WHERE team = 'red' DISTRIBUTE BY team SORT BY pay DESC;
-- ordered
--| bob
--| ann
SELECT id % 2 AS parity FROM staff WHERE id < 3 CLUSTER BY parity;
--| 0
--| 1

SELECT DISTINCT team FROM staff ORDER BY id;
-- error: SemanticError: only what is selected can be ordered
SELECT id FROM staff ORDER BY 0;
-- error: SemanticError: position 0 is not in the select list
SELECT id FROM staff CLUSTER BY id SORT BY id;
-- error: SemanticError: CLUSTER BY and SORT BY cannot be used together
