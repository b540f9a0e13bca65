SET warre.dialect=trino;

SELECT g, array_agg(x ORDER BY x DESC), array_agg(x ORDER BY x) FILTER (WHERE x > 4), max(x, 2),
  avg(x * 1.0), reduce_agg(x, 1, (a, b) -> a * b, (a, b) -> a * b)
FROM (VALUES ('a', 3), ('a', 3), ('a', 4), ('a', 8), ('a', NULL), ('b', NULL), ('c', 5)) t(g, x)
GROUP BY g;
--| b	[null]	NULL	NULL	NULL	NULL
--| a	[8,4,3,3,null]	[8]	[8,4]	4.5	288
--| c	[5]	[5]	[5]	5.0	5

SELECT g, histogram(x), map_agg(x, g ORDER BY x), multimap_agg(g, x ORDER BY x),
  map_union(map(ARRAY[g], ARRAY[x]) ORDER BY x)
FROM (VALUES ('a', 3), ('a', 3), ('a', 4), ('a', 8), ('a', NULL), ('b', NULL), ('c', 5)) t(g, x)
GROUP BY g;
--| b	NULL	NULL	{"b":[null]}	{"b":null}
--| c	{5:1}	{5:"c"}	{"c":[5]}	{"c":5}
--| a	{3:2,4:1,8:1}	{3:"a",4:"a",8:"a"}	{"a":[3,3,4,8,null]}	{"a":3}

SELECT g, round(variance(x), 3), round(skewness(x), 3), round(kurtosis(x), 3),
  round(geometric_mean(x), 3), to_hex(checksum(x))
FROM (VALUES ('a', 3), ('a', 3), ('a', 4), ('a', 8), ('a', NULL), ('b', NULL), ('c', 5)) t(g, x)
GROUP BY g;
--| c	NULL	NULL	NULL	5.0	2B31E6AFC8C9D324
--| a	5.667	1.027	3.135	4.12	84F94DF6EEE704BE
--| b	NULL	NULL	NULL	NULL	87CAEB85B179379E

SELECT g, approx_percentile(x, ARRAY[0.2, 0.75]), approx_percentile(x, 1, 0.5),
  approx_most_frequent(2, g, 5), numeric_histogram(3, x * 1e0)
FROM (VALUES ('a', 3), ('a', 3), ('a', 4), ('a', 8), ('a', NULL), ('b', NULL), ('c', 5)) t(g, x)
GROUP BY g;
--| b	NULL	NULL	{"b":1}	NULL
--| c	[5,5]	5	{"c":1}	{5.0:1.0}
--| a	[3,8]	4	{"a":5}	{3.0:2.0,4.0:1.0,8.0:1.0}

SELECT max(x), max_by(i, x) FROM (VALUES (1, nan()), (2, -3e0)) t(i, x);
--| -3.0	2

SELECT array_agg(x), histogram(x), checksum(x)
FROM (VALUES ('a', 3), ('a', 3), ('a', 4), ('a', 8), ('a', NULL), ('b', NULL), ('c', 5)) t(g,
  x) WHERE g = 'none';
--| NULL	NULL	NULL

SELECT i, lag(x, 1, 0.5) OVER w, lead(x) IGNORE NULLS OVER w, row_number() OVER w * 2000000000,
  array_agg(x) OVER w
FROM (VALUES (1, 5), (2, NULL), (3, 7)) t(i, x)
WINDOW w AS (ORDER BY i);
--| 1	0.5	7	2000000000	[5]
--| 2	5.0	7	4000000000	[5,null]
--| 3	NULL	NULL	6000000000	[5,null,7]

SELECT lag(x, x) OVER (ORDER BY x) FROM (VALUES 1) t(x);
-- error: Unsupported: varies by row
