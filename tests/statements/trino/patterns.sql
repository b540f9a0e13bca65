SET warre.dialect=trino;

SELECT regexp_replace('k=v', '(?<the_key>\w)=', '${the_key}:');
--| k:v

SELECT s, regexp_extract(s, 'id=(\d+)'), regexp_extract(s, 'id=(\d+)', 1), regexp_count(s, '\d')
FROM (VALUES 'id=42', 'none', NULL) t(s);
--| id=42	id=42	42	2
--| none	NULL	NULL	0
--| NULL	NULL	NULL	NULL

SELECT regexp_extract_all('a1', '([a-z])|(\d)', 2), regexp_split('a1b', '\d*'),
  regexp_split('1a', '\d');
--| [null,"1"]	["","a","","b",""]	["","a"]

SELECT regexp_extract('1été', '[[:alpha:]]+'), regexp_like('{"k":1}', '{"k"'),
  regexp_like('É', '(?i)é');
--| été	true	true

SELECT regexp_position('a-b-c', '-'), regexp_position('a-b-c', '-', 1, 2),
  regexp_position('a-b-c', '-', 5);
--| 2	4	-1

SELECT s, regexp_replace(s, '(\d+)(x)?', g -> g[1] || unit || g[2]), regexp_replace(s, '\d')
FROM (VALUES ('1x 22x', 'k'), ('3', 'k'), ('a', NULL)) t(s, unit);
--| 1x 22x	1kx 22kx	x x
--| 3	NULL	
--| a	a	a

SELECT u, url_extract_protocol(u), url_extract_host(u), url_extract_port(u), url_extract_path(u),
  url_extract_query(u), url_extract_fragment(u) IS NULL
FROM (VALUES 'https://me@hive.test:81/a%20b+c?x=1#y', '/find?q', 'http://a_b/c', 'mailto:a@b?c',
  'not a url') t(u);
--| https://me@hive.test:81/a%20b+c?x=1#y	https	hive.test	81	/a b+c	x=1	false
--| /find?q			NULL	/find	q	false
--| http://a_b/c	http		NULL	/c		false
--| mailto:a@b?c	mailto		NULL			false
--| not a url	NULL	NULL	NULL	NULL	NULL	true

SELECT k, url_extract_parameter('/p?a=1+2%26&b&a=3', k) = '',
  url_extract_parameter('/p?a=1+2%26&b&a=3', k) LIKE '1 2&'
FROM (VALUES 'a', 'b', 'c') t(k);
--| a	false	true
--| b	true	false
--| c	NULL	NULL

SELECT url_decode('100%');
-- error: DataError: two hexadecimal digits
