CREATE TABLE t (id INT, k STRING, n INT, m DECIMAL(5,2));
INSERT INTO t VALUES (1, 'a', 1, 1.5), (2, 'a', 2, NULL), (3, 'a', 2, 2.25), (4, 'a', 4, 1.5),
  (5, 'b', NULL, NULL), (6, 'b', NULL, 3), (7, 'b', 7, NULL);

SELECT id, row_number() OVER (w ORDER BY n, id), rank() OVER w, dense_rank() OVER w,
  round(percent_rank() OVER w, 2), round(cume_dist() OVER w, 2), ntile(3) OVER (w ORDER BY id)
FROM t WINDOW w AS (PARTITION BY k ORDER BY n);
--| 1	1	1	1	0.0	0.25	1
--| 2	2	2	2	0.33	0.75	1
--| 3	3	2	2	0.33	0.75	2
--| 4	4	4	3	1.0	1.0	3
--| 5	1	1	1	0.0	0.67	1
--| 6	2	1	1	0.0	0.67	2
--| 7	3	3	2	1.0	1.0	3

-- A default stands in past the partition's end, and never for a NULL value.
SELECT id, lag(n, 1, -id) OVER w, lead(n, 2) OVER w, first_value(m) IGNORE NULLS OVER w,
  last_value(m, TRUE) OVER w, last_value(m) OVER w
FROM t WHERE k = 'b' WINDOW v AS (DISTRIBUTE BY k SORT BY id), w AS v;
--| 5	-5	7	NULL	NULL	NULL
--| 6	NULL	NULL	3.00	3.00	3.00
--| 7	NULL	NULL	3.00	3.00	NULL

-- With an order the frame ends at the row's last peer, and without one it is the partition.
SELECT id, sum(n) OVER (ORDER BY n), sum(n) OVER (), avg(m) OVER (ORDER BY id ROWS 1 PRECEDING),
  count(DISTINCT m) OVER (ORDER BY id), count(*) FILTER (WHERE n > 1) OVER (ORDER BY id),
  collect_list(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 5 FOLLOWING)
FROM t WHERE k = 'a';
--| 1	1	9	1.500000	1	0	[2,3,4]
--| 2	5	9	1.500000	1	1	[3,4]
--| 3	5	9	2.250000	2	2	[4]
--| 4	9	9	1.875000	2	3	[]

-- A RANGE takes in the rows at exactly its distance, and a NULL is near only other NULLs.
SELECT id, count(*) OVER (w RANGE BETWEEN 5 PRECEDING AND 1 PRECEDING),
  count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING),
  sum(n) OVER (ORDER BY n RANGE BETWEEN 1 FOLLOWING AND 1.5 FOLLOWING)
FROM t WHERE id NOT IN (3, 7) WINDOW w AS (ORDER BY n DESC);
--| 1	2	2	2
--| 2	1	3	NULL
--| 4	0	4	NULL
--| 5	2	2	NULL
--| 6	2	2	NULL

SELECT x, count(*) OVER (ORDER BY x RANGE 1 PRECEDING), count(*) OVER (ORDER BY x RANGE 0.1 PRECEDING)
FROM (VALUES (0.5), (2.4), (2.5)) v (x);
--| 0.5	1	1
--| 2.4	1	1
--| 2.5	2	2

SELECT n, count(*) OVER (ORDER BY at RANGE INTERVAL 2 MINUTES PRECEDING),
  count(*) OVER (ORDER BY day RANGE BETWEEN INTERVAL '2' DAY PRECEDING AND CURRENT ROW)
FROM (
  SELECT n, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL (n) MINUTE AS at, DATE '2024-01-01' + n AS day
  FROM t WHERE id IN (1, 2, 4, 7)
) v;
--| 1	1	1
--| 2	2	2
--| 4	2	2
--| 7	1	1

SELECT count(*) OVER (ORDER BY k RANGE 1 PRECEDING) FROM t;
-- error: SemanticError: cast the key to a number, DATE or TIMESTAMP
SELECT count(*) OVER (RANGE 1 PRECEDING) FROM t;
-- error: SemanticError: needs an ORDER BY key
SELECT count(*) OVER (ORDER BY n RANGE INTERVAL 1 DAY PRECEDING) FROM t;
-- error: SemanticError: RANGE measures by a constant

-- An infinity or a large value leaves no trace once it is out of the frame.
SELECT id, sum(x) OVER w, max(x) OVER (ORDER BY id), percentile(id, 0.5) OVER w
FROM (VALUES (1, 1e30), (2, double('Infinity')), (3, 1D), (4, 2D), (5, double('NaN'))) v (id, x)
WINDOW w AS (ORDER BY id ROWS 1 PRECEDING);
--| 1	1.0E30	1.0E30	1.0
--| 2	Infinity	Infinity	1.5
--| 3	Infinity	Infinity	2.5
--| 4	3.0	Infinity	3.5
--| 5	NaN	NaN	4.5

SELECT id, lag(array(id)) OVER w, max(struct(n)) OVER w, min(id > 1) OVER w, max(NULL) OVER w,
  sum(CAST(id AS DECIMAL(38,2))) OVER (w ROWS 1 PRECEDING), rank() OVER (ORDER BY array(n))
FROM t WHERE id < 3 WINDOW w AS (PARTITION BY array(k) ORDER BY id);
--| 1	NULL	{"col1":1}	false	NULL	1.00	1
--| 2	[1]	{"col1":2}	false	NULL	3.00	2

SELECT id, sum(n - lag(n, 1)) OVER (ORDER BY id) FROM t WHERE k = 'a';
--| 1	NULL
--| 2	1
--| 3	1
--| 4	3

SELECT k, sum(sum(n)) OVER (ORDER BY k) FROM t GROUP BY k ORDER BY rank() OVER (ORDER BY count(*));
-- ordered
--| b	16
--| a	9

SELECT DISTINCT k, count(*) OVER (PARTITION BY k) FROM t;
--| a	4
--| b	3

-- Only a filter on the partition keys may run before the window.
SELECT * FROM (SELECT k, id, count(*) OVER (PARTITION BY k) c FROM t) s WHERE k = 'a' AND id = 1;
--| a	1	4

SELECT row_number() OVER (), count(*) OVER ();
--| 1	1

SELECT count(*) FROM (SELECT rank() OVER (ORDER BY n) FROM t) s;
--| 7

SELECT sum(n) OVER (ORDER BY id) FROM t WHERE id < 0;

SELECT rank() FROM t;
-- error: SemanticError: rank needs an OVER clause
SELECT id FROM t WHERE rank() OVER (ORDER BY id) = 1;
-- error: SemanticError: cannot be used in WHERE
SELECT k, rank() OVER (ORDER BY k) r FROM t GROUP BY k HAVING r = 1;
-- error: SemanticError: HAVING cannot refer to a window function
SELECT sum(rank() OVER (ORDER BY id)) OVER () FROM t;
-- error: SemanticError: in the argument of another
SELECT sum(lead(n)) FROM t;
-- error: SemanticError: cannot be used in another aggregate
SELECT sum(n) OVER () FROM t GROUP BY k;
-- error: SemanticError: 'n' must be in GROUP BY
SELECT abs(n) OVER () FROM t;
-- error: SemanticError: this is neither
SELECT lag(n, -1) OVER (ORDER BY id) FROM t;
-- error: SemanticError: must be 0 or more
SELECT ntile(n) OVER (ORDER BY id) FROM t;
-- error: SemanticError: must be a constant
SELECT sum(n) OVER w FROM t;
-- error: SemanticError: window
SELECT sum(n) OVER w FROM t WINDOW w AS (ORDER BY n), w AS (ORDER BY id);
-- error: SemanticError: defined twice
SELECT sum(n) OVER w FROM t WINDOW w AS v, v AS w;
-- error: SemanticError: in terms of itself
SELECT sum(n) OVER (ORDER BY id ROWS UNBOUNDED FOLLOWING) FROM t;
-- error: SemanticError: cannot start at UNBOUNDED FOLLOWING
SELECT sum(n) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM t;
-- error: SemanticError: starts after it ends
SELECT sum(n) OVER (ORDER BY id ROWS n PRECEDING) FROM t;
-- error: SemanticError: a whole number
SELECT sum(n) OVER (ORDER BY id, n RANGE 1 PRECEDING) FROM t;
-- error: SemanticError: only one ORDER BY key
SELECT sum(n) OVER (ORDER BY array(n) RANGE 1 PRECEDING) FROM t;
-- error: SemanticError: cannot measure
SELECT x, sum(x) OVER (ORDER BY x GROUPS 1 PRECEDING) FROM (VALUES 1, 1, 5, 9) v(x);
--| 1	2
--| 1	2
--| 5	7
--| 9	14

SELECT sum(n) OVER (PARTITION BY id GROUPS 1 PRECEDING) FROM t;
-- error: SemanticError: GROUPS needs ORDER BY

SET warre.dialect=hive;

-- In Hive, the near end of a RANGE leaves out the rows at exactly its distance.
SELECT id, count(*) OVER (w RANGE BETWEEN 5 PRECEDING AND 1 PRECEDING),
  count(*) OVER (w RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING),
  count(*) OVER (ORDER BY n RANGE BETWEEN 5 PRECEDING AND 1 PRECEDING),
  count(*) OVER (ORDER BY k RANGE 1 PRECEDING)
FROM t WHERE id NOT IN (3, 7) WINDOW w AS (ORDER BY n DESC);
--| 1	1	2	0	3
--| 2	1	2	0	3
--| 4	0	4	2	3
--| 5	2	0	0	2
--| 6	2	0	0	2

-- Hive drops the fraction of a distance between decimals.
SELECT x, count(*) OVER (ORDER BY x RANGE 1 PRECEDING) FROM (VALUES (0.5), (2.4), (2.5)) v (x);
--| 0.5	1
--| 2.4	2
--| 2.5	2
