-- Operators bind as in Hive.
SELECT 6 ^ 7 * 2, 4 | 1 & 2, 1 + 2 || 3, -2 ^ 3, 7 DIV 2 * 2, 10 - 3 - 2, ~1 + 1;
--| 2	4	33	-3	6	5	-1
SELECT NOT 1 = 2, !true, 1 < 2 = true, true = 1 IN (1, 2), true OR true AND false;
--| true	false	true	true	true
SELECT 1 + NULL IS NULL, true = NULL IS NULL, 1 > NULL IS NOT TRUE, 1 IS DISTINCT FROM NULL;
--| true	true	true	true
SELECT 2 BETWEEN 1 AND 3 AND 5 NOT BETWEEN 1 AND 3, 2 NOT IN (1, NULL), 'ab' NOT LIKE 'a%';
--| true	NULL	false
SELECT 'ab' LIKE ANY ('x%', '%b'), 'ab' LIKE ALL ('x%', '%b'), 'ab' REGEXP '^a', (1, 'a') IN ((1, 'a'));
--| true	false	true	true

SELECT 1.0, 1.50, .5, 1e2, 1.5D, 1e3BD, 0.1 + 0.2, -128Y, 9223372036854775808;
--| 1	1.5	0.5	100.0	1.5	1000	0.3	-128	9223372036854775808
SELECT 'a' "b" 'c', 'it\'s', '\u00e9\101', _UTF-8 0xC3A9;
--| abc	it's	éA	é
SELECT 'it''s', "it's";
--| it's	it's
SELECT DATE '2024-2-29', TIMESTAMP '2024-02-29 01:02:03.5';
--| 2024-02-29	2024-02-29 01:02:03.5
SELECT INTERVAL '1-2' YEAR TO MONTH, INTERVAL (2 * 7) MONTHS, INTERVAL '-1 2:3:4.5' DAY TO SECOND;
--| 1-2	1-2	-1 02:03:04.500000000
SELECT CAST(DATE '2024-01-31' + 30 days AS DATE), EXTRACT(MONTH FROM DATE '2024-03-01');
--| 2024-03-01	3

SELECT CAST('abcdef' AS VARCHAR(3)), CAST(1.256 AS DECIMAL(4, 2)), int('3'), substring('abcd' FROM 2 FOR 2);
--| abc	1.26	3	bc
SELECT CASE 2 WHEN 1 THEN 'one' WHEN 2 THEN 'two' END, CASE WHEN false THEN 1 END;
--| two	NULL
SELECT t.s.a, s.b[1], t.end FROM (SELECT named_struct('a', 1, 'b', array(5, 6)) s, 2 `end`) t;
--| 1	6	2
