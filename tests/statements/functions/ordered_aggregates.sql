CREATE TABLE t AS SELECT * FROM (VALUES
  ('a', 1, 'x', 5), ('a', 2, NULL, 7), ('a', 3, 'z', NULL), ('a', 4, 'x', 1), ('b', 5, NULL, NULL)
) v (g, id, s, n);

SELECT g, array_agg(s ORDER BY id DESC), string_agg(s, '-' ORDER BY n NULLS LAST), group_concat(id ORDER BY s DESC, id) FROM t GROUP BY g;
--| a	["x","z","x"]	x-x-z	3,1,4,2
--| b	[]	NULL	5

SELECT listagg(s, '|') WITHIN GROUP (ORDER BY id), string_agg(DISTINCT s, ',' ORDER BY s DESC), collect_set(s ORDER BY id DESC), sum(n ORDER BY id) FROM t;
--| x|z|x	z,x	["x","z"]	13

SELECT g, first(s ORDER BY n DESC), first(s IGNORE NULLS ORDER BY n DESC), last(n ORDER BY id), nth_value(s, 2 ORDER BY id) FROM t GROUP BY g;
--| a	NULL	x	1	NULL
--| b	NULL	NULL	NULL	NULL

SELECT array_agg(id ORDER BY id DESC) FILTER (WHERE n > 1), first(s ORDER BY id) FILTER (WHERE id > 1), max_by(s, id) FILTER (WHERE id < 3) FROM t;
--| [2,1]	NULL	NULL

SELECT array_agg(id ORDER BY id), string_agg(s ORDER BY id), first(s ORDER BY id), max_by(s, id), median(n), mode(s), count_if(n > 1), bool_and(n > 1), bit_or(n), approx_count_distinct(s), approx_percentile(n, 0.5) FROM t WHERE id > 9;
--| []	NULL	NULL	NULL	NULL	NULL	0	NULL	NULL	0	NULL

SELECT g, array_agg(id ORDER BY id DESC), approx_count_distinct(s), approx_percentile(n, 1) FROM t GROUP BY ROLLUP (g);
--| NULL	[5,4,3,2,1]	2	7
--| a	[4,3,2,1]	2	7
--| b	[5]	0	NULL

SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY id DESC), mode() WITHIN GROUP (ORDER BY id DESC) FROM t;
--| 6.0	3.0	5

-- max_by keeps a NULL value, and leaves out a NULL key.
SELECT g, max_by(s, n), min_by(id, n), max_by(id, s || id), max_by(id, n, 2), min_by(s, id, 2) FROM t GROUP BY g;
--| a	NULL	4	3	[2,1]	["x",null]
--| b	NULL	NULL	NULL	NULL	[null]

SELECT g, count_if(n > 1), bool_and(n > 1), bool_or(n > 1), bit_xor(n), median(n), mode(s), any_value(g), try_sum(n) FROM t GROUP BY g;
--| a	2	false	true	3	5.0	x	a	13
--| b	0	NULL	NULL	NULL	NULL	NULL	b	NULL

SELECT median(t), approx_percentile(t, 0.5) FROM (VALUES (TIMESTAMP '2024-01-01 00:00:00'), (TIMESTAMP '2024-01-02 00:00:00')) v (t);
--| 2024-01-01 12:00:00	2024-01-01 00:00:00

SELECT sum(d), avg(d), median(d), percentile(d, array(0.25)), avg(m) FROM (SELECT make_dt_interval(0, n) AS d, make_ym_interval(n) AS m FROM t);
--| 0 13:00:00.000000000	0 04:20:00.000000000	0 05:00:00.000000000	[0 03:00:00.000000000]	4-4

SELECT id, nth_value(s, 2) OVER w, nth_value(s, 2) IGNORE NULLS OVER w, last(n, true) OVER w, string_agg(s) OVER w, max_by(id, n) OVER w FROM t WINDOW w AS (ORDER BY id);
--| 1	NULL	NULL	5	x	1
--| 2	NULL	NULL	7	x	2
--| 3	NULL	z	7	xz	2
--| 4	NULL	z	1	xzx	2
--| 5	NULL	z	1	xzx	2

SELECT id, array_agg(id ORDER BY id DESC) OVER (PARTITION BY g) FROM t WHERE id > 2;
--| 3	[4,3]
--| 4	[4,3]
--| 5	[5]

SELECT array_agg(DISTINCT s ORDER BY id) FROM t;
-- error: SemanticError: with DISTINCT, an aggregate can be ordered only by its arguments

SELECT array_agg(s ORDER BY 1) FROM t;
-- error: SemanticError: inside an aggregate, ORDER BY takes a value of each row, and no position

SELECT upper(s ORDER BY id) FROM t;
-- error: SemanticError: ORDER BY is for aggregate functions, and upper is not one

SELECT percentile_cont(n, 0.5) WITHIN GROUP (ORDER BY n) FROM t;
-- error: SemanticError: write percentile_cont(0.5) WITHIN GROUP (ORDER BY x)

SELECT approx_percentile(n, 95) FROM t;
-- error: SemanticError: approx_percentile takes fractions from 0 to 1, not 95.0
