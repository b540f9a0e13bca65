SET warre.dialect=trino;

SELECT n, substr('honey', n), substr('honey', n, 2) FROM (VALUES 0, 2, -2, -9, NULL) t(n);
--| 0		
--| 2	oney	on
--| -2	ey	ey
--| -9		
--| NULL	NULL	NULL

SELECT upper('straße'), lower('ΟΔΟΣ'), length(trim(chr(9) || 'a' || chr(160))),
  length(CAST('a' AS CHAR(4)));
--| STRAßE	οδοσ	2	4

SELECT concat_ws('-', 'a', NULL, 'b'), concat_ws('-', ARRAY['a', NULL]),
  CAST('a' AS CHAR(2)) || 'b';
--| a-b	a	a b

SELECT n, try(strpos('ababa', 'aba', n)) FROM (VALUES 1, 2, 3, -1, 0) t(n);
--| 1	1
--| 2	3
--| 3	0
--| -1	3
--| 0	NULL

SELECT split('a.b.c', '.'), split('a.b.c', '.', 2), split_part('a.b', '.', 3),
  split_part('hive', '', 2);
--| ["a","b","c"]	["a","b.c"]	NULL	i

SELECT split(s, d) FROM (VALUES ('a', '')) t(s, d);
-- error: DataError: delimiter that is not empty

SELECT s, try(split_to_map(s, '&', '=')), try(split_to_multimap(s, '&', '='))
FROM (VALUES 'a=1&', 'a=1&a=2', 'a', 'a=1=2') t(s);
--| a=1&	{"a":"1"}	{"a":["1"]}
--| a=1&a=2	NULL	{"a":["1","2"]}
--| a	NULL	NULL
--| a=1=2	NULL	NULL

SELECT lpad('7', 4, 'ab'), rpad('honey', 2, '-'), try(lpad('7', 4, '')), reverse('né');
--| aba7	ho	NULL	én

SELECT lpad('7', -1, '0');
-- error: DataError: a length of 0 or more

SELECT hamming_distance('wax', 'tax'), levenshtein_distance('wax', 'waxen'), luhn_check('4242'),
  word_stem('Bienen', 'de');
--| 1	2	true	Bien

SELECT chr(-1);
-- error: DataError: a Unicode number

SELECT n, format('%03d|%s', n, n > 0), format('%,d|%5s', n, n) FROM (VALUES -7, 1234, NULL) t(n);
--| -7	-07|false	-7|   -7
--| 1234	1234|true	1,234| 1234
--| NULL	null|null	null| null

SELECT format('%s', TIMESTAMP '2031-05-06 07:08:00'),
  format('%1$s %1$tz %1$tl%1$tp', TIMESTAMP '2031-05-06 17:08:09 Europe/Oslo');
--| 2031-05-06T07:08	2031-05-06T17:08:09+02:00[Europe/Oslo] +0200 5pm

SELECT format_number(999), format_number(45678), format_number(-2500000), parse_data_size('0.5MB');
--| 999	45.7K	-2.5M	524288

SELECT if(n > 1, fail('too many'), n) FROM (VALUES 1, 2) t(n);
-- error: DataError: too many

SELECT substr('honey', 2, 9000000000), substr('a=b', strpos('a=b', '=') + 1);
--| oney	b
