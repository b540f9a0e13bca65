CREATE TABLE t (a STRING, b INT, n INT);
INSERT INTO t VALUES ('x', 1, 10), ('x', 2, 10), (NULL, 1, 5);

SELECT a, b, GROUPING__ID, grouping(b, a), sum(n), count(DISTINCT n) FROM t GROUP BY a, b WITH CUBE;
--| x	1	0	0	10	1
--| x	2	0	0	10	1
--| NULL	1	0	0	5	1
--| x	NULL	1	2	20	1
--| NULL	NULL	1	2	5	1
--| NULL	1	2	1	15	2
--| NULL	2	2	1	10	1
--| NULL	NULL	3	3	25	2

-- An aggregate sees a key's value even in the sets that leave the key out.
SELECT b + 1, sum(b), sum(DISTINCT b), count(*) FILTER (WHERE n > 5) FROM t GROUP BY b + 1 WITH ROLLUP;
--| 2	2	1	1
--| 3	2	2	1
--| NULL	4	3	2

SELECT a, b FROM t GROUP BY a, b GROUPING SETS (t.a, (b), a) HAVING grouping(a) = 0;
--| x	NULL
--| NULL	NULL

SELECT 'all', count(*) FROM t GROUP BY ROLLUP ('all');
--| all	3
--| NULL	3

-- The empty set has a row even where there is no input.
SELECT a, count(*), count(DISTINCT b), max(n) FROM t WHERE n < 0 GROUP BY ROLLUP (a);
--| NULL	0	0	NULL

SELECT * FROM (SELECT a, sum(n) FROM t GROUP BY ROLLUP (a)) s WHERE a IS NULL;
--| NULL	5
--| NULL	25

SELECT b, grouping(b) AS level, rank() OVER (PARTITION BY grouping(b) ORDER BY sum(n))
FROM t GROUP BY ROLLUP (b) ORDER BY level DESC, CASE WHEN level = 0 THEN b END;
-- ordered
--| NULL	1	1
--| 1	0	2
--| 2	0	1

SELECT b, grouping(b), percentile(n, 0.5) FILTER (WHERE a = 'x') FROM t GROUP BY b;
--| 1	0	10.0
--| 2	0	10.0

SELECT a FROM t GROUP BY a GROUPING SETS (a, b);
-- error: SemanticError: must be in GROUP BY
SELECT a FROM t GROUP BY a GROUPING SETS (());
-- error: SemanticError: must have a key
SELECT grouping(b) FROM t GROUP BY ROLLUP (a);
-- error: SemanticError: must be a key of GROUP BY
SELECT GROUPING__ID FROM t;
-- error: SemanticError: needs GROUP BY
SELECT GROUPING__ID FROM t GROUP BY a;
-- error: SemanticError: needs GROUPING SETS, ROLLUP or CUBE
SELECT 1 FROM t GROUP BY CUBE (a, b, n, b + 1, b + 2, b + 3, b + 4, b + 5, b + 6, b + 7, b + 8, b + 9, -b);
-- error: SemanticError: at most 4,096 grouping sets
SELECT abs(n) FILTER (WHERE b = 1) FROM t;
-- error: Unsupported: FILTER
