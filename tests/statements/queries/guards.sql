-- An expression that can fail never meets a row that a filter, a join or a CASE excludes.

CREATE TABLE numbers (id INT, n INT);
INSERT INTO numbers VALUES (1, 3), (2, 2000000000), (3, NULL);
CREATE TABLE small (id INT);
INSERT INTO small VALUES (1), (3);

SELECT n * 2 FROM numbers;
-- error: DataError: n * 2

SELECT n * 2 FROM numbers WHERE n < 10;
--| 6

SELECT id FROM numbers WHERE n < 10 AND n * 2 > 0;
--| 1

SELECT id FROM numbers WHERE n > 10 OR n * 2 > 0;
--| 1
--| 2

SELECT id FROM (SELECT * FROM numbers WHERE n < 10) t WHERE n * 2 > 0;
--| 1

SELECT CASE WHEN n > 10 THEN 0 WHEN n * 2 > 0 THEN n * 3 ELSE -1 END, coalesce(n, n * 2) FROM numbers;
--| 9	3
--| 0	2000000000
--| -1	NULL

SELECT numbers.id FROM numbers JOIN small ON numbers.id = small.id WHERE n * 2 > 0;
--| 1

SELECT small.id, n FROM small LEFT JOIN numbers ON numbers.id = small.id AND n * 2 = small.id + 5;
--| 1	3
--| 3	NULL

SELECT if(id > 5, 2147483647 + 1, id) FROM small;
--| 1
--| 3

-- A failed write leaves the table as it was.
INSERT OVERWRITE TABLE small SELECT n * 2 FROM numbers;
-- error: DataError: n * 2

SELECT * FROM small;
--| 1
--| 3

-- A value that differs on each evaluation is computed once, however often it is used.
WITH noise AS (SELECT id, rand() AS r FROM numbers)
SELECT count(*) FROM noise a JOIN noise b ON a.id = b.id WHERE a.r = b.r;
--| 3

SELECT count(*) FROM (SELECT rand() AS r FROM numbers) t WHERE r - r = 0;
--| 3

SELECT count(DISTINCT rand()), count(DISTINCT uuid()) FROM numbers;
--| 3	3
