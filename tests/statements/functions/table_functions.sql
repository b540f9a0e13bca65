CREATE TABLE t (id INT, tags ARRAY<STRING>, attrs MAP<STRING, INT>);

INSERT INTO t
SELECT 1, array('a', NULL, 'b'), map('x', 1, 'y', 2)
UNION ALL SELECT 2, array(), map('z', 3)
UNION ALL SELECT 3, if(false, array('a'), NULL), if(false, map('a', 1), NULL);

SELECT explode(tags) FROM t;
--| a
--| NULL
--| b

SELECT explode(attrs) AS (k, v) FROM t ORDER BY v DESC LIMIT 2;
-- ordered
--| z	3
--| y	2

SELECT explode(array(min(id), max(id))) AS n FROM t;
--| 1
--| 3

SELECT id, e.* FROM t LATERAL VIEW OUTER posexplode(tags) e;
--| 1	0	a
--| 1	1	NULL
--| 1	2	b
--| 2	NULL	NULL
--| 3	NULL	NULL

SELECT id, pos, key, val FROM t LATERAL VIEW posexplode(attrs) e WHERE id < 3 AND val > 1;
--| 1	1	y	2
--| 2	0	z	3

-- A filter on the function's columns applies after OUTER has added its row.
SELECT id FROM t LATERAL VIEW OUTER explode(tags) e AS tag WHERE tag IS NULL;
--| 1
--| 2
--| 3

SELECT count(*) FROM t LATERAL VIEW explode(tags) a LATERAL VIEW explode(attrs) b;
--| 6

SELECT count(*) FROM t LATERAL VIEW explode(array(1, 2)) a;
--| 6

SELECT id FROM t LATERAL VIEW explode(array(1, 2)) a WHERE id > 3;

SELECT n FROM (SELECT 1) one
LATERAL VIEW explode(array(array(1, 2), array(3))) a AS inner_array
LATERAL VIEW explode(inner_array) b AS n;
--| 1
--| 2
--| 3

SELECT a.id, k, b.id FROM t a LATERAL VIEW explode(a.attrs) e AS k, v JOIN t b ON b.id = v;
--| 1	x	1
--| 1	y	2
--| 2	z	3

SELECT a.id, k FROM t a LEFT JOIN t b LATERAL VIEW explode(b.attrs) e AS k, v ON a.id = v + 1;
--| 1	NULL
--| 2	x
--| 3	y

SELECT id FROM t a
WHERE EXISTS (SELECT 1 FROM t b LATERAL VIEW explode(array(a.id, b.id)) e WHERE col = a.id + 2);
--| 1

WITH c AS (SELECT id, v FROM t LATERAL VIEW explode(attrs) e AS k, v)
SELECT sum(a.v * b.v) FROM c a JOIN c b ON a.id = b.id;
--| 18

SELECT inline(array(named_struct('n', 1, 's', 'a'), NULL));
--| 1	a
--| NULL	NULL

SELECT col1, col0 FROM t LATERAL VIEW stack(2, id, tags, id * 10) s WHERE id = 1;
--| ["a",null,"b"]	1
--| NULL	10

SELECT stack(2, 1, 'a', NULL);
--| 1	a
--| NULL	NULL

SELECT replicate_rows(3 - id, attrs, 'c') FROM t;
--| 2	{"x":1,"y":2}	c
--| 2	{"x":1,"y":2}	c
--| 1	{"z":3}	c

SELECT id, col1 FROM t LATERAL VIEW OUTER replicate_rows(nullif(id - 2, 0), 'c') r;
--| 1	NULL
--| 2	NULL
--| 3	c

SELECT json_tuple('{"a": 1.50, "b": true, "c": {"x": [1, 2]}, "d": null, "e.f": "g"}', 'a', 'b', 'c', 'd', 'e.f', 'A');
--| 1.5	true	{"x":[1,2]}	NULL	g	NULL

SELECT j.* FROM (VALUES ('{"a": 1}', 'a'), ('{"b": 2}', 'b'), ('[1]', 'a'), (NULL, 'a')) v (doc, k)
LATERAL VIEW json_tuple(doc, k, 'b') j;
--| 1	NULL
--| 2	2
--| NULL	NULL
--| NULL	NULL

SELECT id, v.* FROM t, LATERAL TABLE(VALUES ('same', id), ('half', id / 2)) AS v (what, n) WHERE id = 3;
--| 3	same	3.0
--| 3	half	1.5

SELECT id, col1 FROM t JOIN LATERAL TABLE(VALUES (id), (2)) v ON col1 > id;
--| 1	2

CREATE TABLE words (word STRING);

CREATE TABLE numbers (n INT);

FROM t
INSERT INTO words LATERAL VIEW explode(attrs) e SELECT key
INSERT INTO numbers SELECT pos LATERAL VIEW posexplode(tags) e WHERE val IS NOT NULL;

SELECT word FROM words UNION ALL SELECT CAST(n AS STRING) FROM numbers;
--| x
--| y
--| z
--| 0
--| 2

SELECT count(*), explode(tags) FROM t;
-- error: SemanticError: explode cannot be selected with an aggregate

SELECT explode(array(id)) FROM t GROUP BY id;
-- error: SemanticError: with GROUP BY

SELECT explode(tags) AS tag FROM t SORT BY tag;
-- error: SemanticError: with SORT BY

SELECT upper(explode(tags)) FROM t;
-- error: SemanticError: explode gives rows

SELECT explode(attrs) AS k FROM t;
-- error: SemanticError: the columns (key, value)

SELECT id AS (a, b) FROM t;
-- error: SemanticError: only a table function

SELECT explode(id) FROM t;
-- error: SemanticError: one array or one map

SELECT stack(2, 1, 2L);
-- error: SemanticError: mix int with bigint in col0

SELECT stack(id, 1) FROM t;
-- error: SemanticError: must be a constant

SELECT 1 FROM t LATERAL VIEW upper('a') e;
-- error: SemanticError: needs a table function

SELECT 1 FROM t LATERAL VIEW explod(tags) e;
-- error: SemanticError: did you mean 'explode'

SELECT 1 FROM t LATERAL VIEW explode(tags) t;
-- error: SemanticError: two tables are called 't'

SELECT 1 FROM t LATERAL VIEW explode(attrs) e AS k, k;
-- error: SemanticError: two columns are called 'k'

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT parse_url_tuple('http://a.b/p?k=v#r', 'host', 'HOST', 'QUERY:k', 'query:k', 'REF:x', 'QUERY:');
--| NULL	a.b	v	NULL	NULL	NULL
