SET warre.dialect=trino;

SELECT a, contains(a, 4), array_max(a), array_join(a, '+'), a || 0, try(trim_array(a, 2))
FROM (VALUES ARRAY[4, 6, 5], ARRAY[6, NULL], ARRAY[], NULL) t(a);
--| [4,6,5]	true	6	4+6+5	[4,6,5,0]	[4]
--| [6,null]	NULL	NULL	6	[6,null,0]	[]
--| []	false	NULL		[0]	NULL
--| NULL	NULL	NULL	NULL	NULL	NULL

SELECT contains(ARRAY[nan()], nan()), array_max(ARRAY[nan(), 2]), array_join(ARRAY[true], ''),
  flatten(ARRAY[NULL, ARRAY[3]]);
--| false	2.0	true	[3]

SELECT element_at(ARRAY[1], n) FROM (VALUES 0) t(n);
-- error: DataError: a position from 1

SELECT slice(ARRAY[1], 1, -1);
-- error: DataError: a length of 0 or more

SELECT n, try(ngrams(ARRAY[5, 6, 7], n)), combinations(ARRAY[5, 6, 7], n)
FROM (VALUES 0, 2, 4) t(n);
--| 0	NULL	[[]]
--| 2	[[5,6],[6,7]]	[[5,6],[5,7],[6,7]]
--| 4	[[5,6,7]]	[]

SELECT b, contains_sequence(ARRAY[5, NULL, 7], b)
FROM (VALUES ARRAY[NULL, 7], ARRAY[5, 7], ARRAY[]) t(b);
--| [null,7]	true
--| [5,7]	false
--| []	true

SELECT array_sort(shuffle(sequence(1, 4))), shuffle(sequence(1, 40)) = sequence(1, 40),
  repeat(NULL, 2), array_histogram(ARRAY[3, NULL, 3]);
--| [1,2,3,4]	false	[null,null]	{3:2}

SELECT sequence(DATE '2031-12-31', DATE '2032-01-04', INTERVAL '2' DAY);
--| ["2031-12-31","2032-01-02","2032-01-04"]

SELECT sequence(0, 10000);
-- error: DataError: at most 10,000 items

SELECT k, try(map(k, ARRAY[1, 2])), map_keys(try(map_from_entries(zip(k, k))))
FROM (VALUES ARRAY['a', 'b'], ARRAY['a', 'a'], ARRAY['a', NULL], ARRAY['a']) t(k);
--| ["a","b"]	{"a":1,"b":2}	["a","b"]
--| ["a","a"]	NULL	NULL
--| ["a",null]	NULL	NULL
--| ["a"]	NULL	["a"]

SELECT transform_keys(map(ARRAY[1, 2], ARRAY[1, 2]), (k, v) -> 0);
-- error: DataError: comes twice

SELECT multimap_from_entries(ARRAY[('a', 1), ('b', 2), ('a', NULL)]),
  none_match(ARRAY[1, NULL], x -> x > 1);
--| {"a":[1,null],"b":[2]}	NULL

SELECT histogram(ARRAY[1]);
-- error: Unsupported: keys of array<int>
