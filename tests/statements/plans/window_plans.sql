-- settings: default only
CREATE TABLE t (k STRING, n INT, unused INT);
INSERT INTO t VALUES ('a', 1, 0);

-- Calls with one partitioning and order share a sort, and one that nothing reads is dropped.
EXPLAIN SELECT r, s FROM (
  SELECT k, rank() OVER w r, sum(n) OVER (w ROWS 2 PRECEDING) s, max(unused) OVER () m
  FROM t WINDOW w AS (PARTITION BY k ORDER BY n)
) x;
-- contains: Window [rank(), sum(n) ROWS BETWEEN 2 PRECEDING AND CURRENT ROW] partition by [k] order by [n]
-- lacks: unused

EXPLAIN SELECT * FROM (SELECT k, rank() OVER (PARTITION BY k ORDER BY n) FROM t) x WHERE k = 'a';
-- contains: [k, n] where k = 'a'

EXPLAIN SELECT k, n, count(*) FROM t GROUP BY k, ROLLUP (n) HAVING k = 'a';
-- contains: by grouping sets (k, n), (k)
-- contains: [k, n] where k = 'a'
