-- Arrays, maps and structs, in columns and as constants.

CREATE TABLE nests AS
SELECT 'a' k, 0 i, array(3, NULL, 1) a, map('a', 1, 'b', 2) m,
  array(named_struct('x', 2, 'Y', 'p'), named_struct('x', 1, 'Y', 'q')) s
UNION ALL SELECT 'z', -1, array(7), map('y', 5), array(named_struct('x', 4, 'Y', 'r'))
UNION ALL SELECT NULL, NULL, NULL, NULL, NULL;

SELECT a[i], a[2], m[k], m['b'], array(5, 6)[i], map('a', 9)[k], s[0].x, s.y FROM nests;
--| 3	1	1	2	5	9	2	["p","q"]
--| NULL	NULL	NULL	NULL	NULL	NULL	4	["r"]
--| NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL

SELECT size(a), map_keys(m), map_values(m), array_contains(a, 1), array_contains(array(0), i) FROM nests;
--| 3	["a","b"]	[1,2]	true	true
--| 1	["y"]	[5]	false	false
--| NULL	[]	[]	false	false

SELECT sort_array(a), sort_array_by(s, 'y', 'DESC').x, map(k, 1, 'a', 2) FROM nests;
--| [null,1,3]	[1,2]	{"a":2}
--| [7]	[4]	{"z":1,"a":2}
--| NULL	NULL	{null:1,"a":2}

SELECT array(), map(), struct(NULL), sort_array(array(array(2), array(1, 3)));
--| []	{}	{"col1":null}	[[1,3],[2]]

SELECT named_struct('abc', 1).abd;
-- error: SemanticError: did you mean 'abc'?

SELECT named_struct(k, 1) FROM nests;
-- error: SemanticError: must be a constant

SELECT array_contains(array(1), '1');
-- error: SemanticError: its items' type

SELECT a['1'] FROM nests;
-- error: SemanticError: (array, int) or (map, key)

SELECT struct();
-- error: Unsupported: no fields
