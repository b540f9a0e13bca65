CREATE TABLE t AS
SELECT 1 AS id, array(3, 1, NULL, 3) AS a, array(1, 5) AS b, 2 AS n, map('x', 1, 'y', 2) AS m
UNION ALL SELECT 2, slice(array(1), 2, 1), array(2), -1, map('x', 3)
UNION ALL SELECT 3, NULL, NULL, NULL, NULL;

SELECT id, transform(a, x -> x + n), transform(a, (x, i) -> i * id), transform(a, x -> 'c') FROM t;
--| 1	[5,3,null,5]	[0,1,2,3]	["c","c","c","c"]
--| 2	[]	[]	[]
--| 3	NULL	NULL	NULL

SELECT id, filter(a, x -> x > n), exists(a, x -> x > 3), forall(b, x -> x > 1) FROM t;
--| 1	[3,3]	NULL	false
--| 2	[]	false	true
--| 3	NULL	NULL	NULL

SELECT id, aggregate(a, 0, (total, x) -> total + coalesce(x, n), total -> total * 10) FROM t;
--| 1	90
--| 2	0
--| 3	NULL

SELECT aggregate(array(1.5, 2.25), 0, (total, x) -> total + x), reduce(array('a', 'b'), '', (s, x) -> x || s);
--| 3.75	ba

SELECT id, zip_with(a, b, (x, y) -> x + y), array_sort(a), array_sort(b, (x, y) -> y - x) FROM t;
--| 1	[4,6,null,null]	[1,3,3,null]	[5,1]
--| 2	[null]	[]	[2]
--| 3	NULL	NULL	NULL

SELECT id, map_filter(m, (k, v) -> v >= n), transform_keys(m, (k, v) -> k || id), transform_values(m, (k, v) -> v * n) FROM t;
--| 1	{"y":2}	{"x1":1,"y1":2}	{"x":2,"y":4}
--| 2	{"x":3}	{"x2":3}	{"x":-3}
--| 3	NULL	NULL	NULL

SELECT id, map_zip_with(m, map('y', 9), (k, v, w) -> coalesce(v, 0) + coalesce(w, 0)) FROM t;
--| 1	{"x":1,"y":11}
--| 2	{"x":3,"y":9}
--| 3	NULL

SELECT transform([1, 2], lambda x, i: x + i), filter([1, 2], lambda -> lambda > 1);
--| [1,3]	[2]

-- A parameter hides a column, a table and the parameter of a lambda around it.
SELECT transform(b, n -> n + id), transform(array(struct(7)), t -> t.col1) FROM t WHERE id = 1;
--| [2,6]	[7]

SELECT transform(b, x -> filter(a, y -> y > x)), transform(b, x -> transform(a, x -> x)) FROM t WHERE id = 1;
--| [[3,3],[]]	[[3,1,null,3],[3,1,null,3]]

-- Lambdas that differ only in their bodies stay apart.
SELECT transform(b, x -> x + 1), transform(b, x -> x + 2), transform(b, x -> x + n), transform(b, x -> x + id) FROM t WHERE id = 1;
--| [2,6]	[3,7]	[3,7]	[2,6]

SELECT filter(b, x -> x > 1), count(*) FROM t GROUP BY filter(b, y -> y > 1);
--| NULL	1
--| [2]	1
--| [5]	1

SELECT transform(array_agg(id ORDER BY id), x -> x + count(*)) FROM t;
--| [4,5,6]

SELECT id FROM t WHERE exists(b, x -> x > (SELECT max(id) FROM t)) AND EXISTS (SELECT 1);
--| 1

SELECT size(array_distinct(transform(sequence(1, 20), x -> rand()))) FROM t WHERE id = 1;
--| 20

CREATE VIEW doubled AS SELECT id, transform(b, x -> x * 2) AS b FROM t;

SELECT b FROM doubled WHERE id = 1;
--| [2,10]

-- A body does not fail on a row or an item that is excluded.
SELECT if(id = 2, transform(b, x -> x + 2147483645), NULL) FROM t;
--| NULL
--| NULL
--| [2147483647]

SELECT transform(b, x -> if(x < 3, x + 2147483645, 0)) FROM t WHERE id = 1;
--| [2147483646,0]

SELECT transform(b, x -> x + 2147483645) FROM t;
-- error: DataError: x + 2147483645 overflows int; cast an operand to a wider type, or SET warre.overflow=hive for Hive's wrapped value

SELECT filter(a, 1) FROM t;
-- error: SemanticError: argument 2 of filter must be a lambda: (x) -> ... or (x, y) -> ...

SELECT transform(a, (x, y, z) -> x) FROM t;
-- error: SemanticError: argument 2 of transform must be a lambda: (x) -> ... or (x, y) -> ...

SELECT transform(a, (x, x) -> x) FROM t;
-- error: SemanticError: a lambda's parameters need different names, unlike ('x', 'x')

SELECT filter(a, x -> x + 1) FROM t;
-- error: SemanticError: this lambda must give boolean, but it gives int

SELECT upper(n -> '$.a') FROM t;
-- error: SemanticError: upper takes no lambda; for a JSON path, use get_json_object

SELECT max(x -> x) FROM t;
-- error: SemanticError: this function takes no lambda

SELECT transform(b, x -> (SELECT max(id) FROM t u WHERE u.id = x)) FROM t;
-- error: Unsupported: a Python function or a subquery cannot read a lambda's parameter; make rows of the items with LATERAL VIEW explode

SELECT transform(array(1), x -> x + n) FROM t GROUP BY id;
-- error: SemanticError: column 'n' must be in GROUP BY or inside an aggregate
