CREATE TABLE staff (id INT, name STRING, team STRING, pay DECIMAL(6,2));
INSERT INTO staff VALUES
  (1, 'ann', 'red', 10.5), (2, 'bob', 'red', 20), (3, 'cy', 'blue', 7.25), (4, 'di', NULL, NULL);

SELECT *, S.Name FROM staff s WHERE id = 1;
--| 1	ann	red	10.50	ann
SELECT default.staff.name FROM default.staff WHERE staff.pay > 15;
--| bob
FROM staff SELECT DISTINCT team;
--| red
--| blue
--| NULL
SELECT `_c1`, total FROM (SELECT id, id * 2, id + 1 AS total FROM staff) t WHERE id = 4;
--| 8	5
SELECT b FROM (SELECT id, name FROM staff) t (a, b) WHERE a = 3;
--| cy
SELECT array(t.*) FROM (SELECT 1 a, 2 b) t;
--| [1,2]
SELECT id FROM staff WHERE NULL;

SELECT nmae FROM staff;
-- error: SemanticError: unknown column 'nmae'; did you mean 'name'?
SELECT staf.id FROM staff;
-- error: SemanticError: did you mean 'staff'?
SELECT staff.* FROM staff s;
-- error: SemanticError: unknown table or alias 'staff'
SELECT a FROM (SELECT 1 a, 2 a) t;
-- error: SemanticError: column 'a' is ambiguous
SELECT id FROM staff WHERE name;
-- error: SemanticError: WHERE needs a boolean condition, but this is string
SELECT *;
-- error: SemanticError: * needs a FROM clause

SET hive.support.quoted.identifiers=none;
SELECT `(id|pay)?+.+` FROM staff WHERE id = 1;
--| ann	red

-- Over a bare table, the CAST of a column takes the column's name, if no other item has it.
CREATE TABLE sizes (n INT, m INT);
INSERT INTO sizes VALUES (9, 1), (10, 2);

SELECT CAST(n AS STRING) FROM sizes WHERE m > 0 ORDER BY n;
-- ordered
--| 9
--| 10

SELECT n, m, `_c2` FROM (SELECT string(sizes.n), double(m), double(n) FROM sizes) t;
--| 9	1.0	9.0
--| 10	2.0	10.0

SELECT CAST(n AS STRING), * FROM sizes ORDER BY n;
-- ordered
--| 9	9	1
--| 10	10	2

SELECT CAST(n AS STRING) FROM (SELECT * FROM sizes) t ORDER BY n;
-- ordered
--| 9
--| 10
