-- LIKE and regular expressions: each case with constants, and then with values that vary by row.

SELECT
  'a%' LIKE 'a\\%',
  'ab' LIKE 'a\\%',
  'a\\b' LIKE 'a\\b',
  'abc' LIKE 'a_c',
  'abc' LIKE '%b%',
  'abc' LIKE '%c',
  'abc' LIKE 'a%',
  'abc' LIKE 'a%c',
  'a.c' LIKE 'a.c',
  'abc' LIKE 'a.c',
  '' LIKE '%',
  '' LIKE '_',
  'a\\x%' LIKE 'a\\x\\%',
  'abc' LIKE '%%',
  'a-b#c' LIKE 'a-_#%',
  'a\\%' LIKE 'a\\\\%',
  'ab' LIKE '_%_', '.';
--| true	false	true	true	true	true	true	true	true	false	true	false	true	true	true	true	true	.

SELECT a LIKE b, n FROM (VALUES
  (1, 'a%', 'a\\%'),
  (2, 'ab', 'a\\%'),
  (3, 'a\\b', 'a\\b'),
  (4, 'abc', 'a_c'),
  (5, 'abc', '%b%'),
  (6, 'abc', '%c'),
  (7, 'abc', 'a%'),
  (8, 'abc', 'a%c'),
  (9, 'a.c', 'a.c'),
  (10, 'abc', 'a.c'),
  (11, '', '%'),
  (12, '', '_'),
  (13, 'a\\x%', 'a\\x\\%'),
  (14, 'abc', '%%'),
  (15, 'a-b#c', 'a-_#%'),
  (16, 'a\\%', 'a\\\\%'),
  (17, 'ab', '_%_'),
  (18, NULL, NULL)) t (n, a, b);
--| true	1
--| false	2
--| true	3
--| true	4
--| true	5
--| true	6
--| true	7
--| true	8
--| true	9
--| false	10
--| true	11
--| false	12
--| true	13
--| true	14
--| true	15
--| true	16
--| true	17
--| NULL	18

SELECT a RLIKE b, n FROM (VALUES
  (1, 'abc', '^a.c$'),
  (2, 'a', ''),
  (3, 'ab', 'a(?!b)'),
  (4, 'a1', '\\d'),
  (5, NULL, NULL)) t (n, a, b);
--| true	1
--| false	2
--| false	3
--| true	4
--| NULL	5

SELECT
  regexp_extract('a1', '([a-z])(\\d)', 2),
  regexp_extract('a', '(b)?a', 1),
  regexp_extract('a', '(b)', 1),
  regexp_extract('xa1', 'a\\d$', 0),
  regexp_extract('ab', '(?<=a)(b)', 1), '.';
--| 1	NULL		a1	b	.

SELECT regexp_extract(a, b, c), n FROM (VALUES
  (1, 'a1', '([a-z])(\\d)', 2),
  (2, 'a', '(b)?a', 1),
  (3, 'a', '(b)', 1),
  (4, 'xa1', 'a\\d$', 0),
  (5, 'ab', '(?<=a)(b)', 1),
  (6, NULL, NULL, NULL)) t (n, a, b, c);
--| 1	1
--| NULL	2
--| 	3
--| a1	4
--| b	5
--| NULL	6

SELECT
  regexp_replace('aXb', 'X*', '-'),
  regexp_replace('a.b', '\\.', '\\$'),
  regexp_replace('ab', '(a)(b)', '$2$1'),
  regexp_replace('a  b', '\\s+', ''), '.';
--| -a--b-	a$b	ba	ab	.

SELECT regexp_replace(a, b, c), n FROM (VALUES
  (1, 'aXb', 'X*', '-'),
  (2, 'a.b', '\\.', '\\$'),
  (3, 'ab', '(a)(b)', '$2$1'),
  (4, 'a  b', '\\s+', ''),
  (5, NULL, NULL, NULL)) t (n, a, b, c);
--| -a--b-	1
--| a$b	2
--| ba	3
--| ab	4
--| NULL	5

SELECT split(a, b), n FROM (VALUES
  (1, 'a,b,,', ','),
  (2, 'abc', ''),
  (3, '', ','),
  (4, 'a1b', '\\d'),
  (5, 'a.b', '.'),
  (6, NULL, NULL)) t (n, a, b);
--| ["a","b","",""]	1
--| ["a","b","c",""]	2
--| [""]	3
--| ["a","b"]	4
--| ["","","",""]	5
--| NULL	6

SELECT
  str_to_map('a:1,b,a:2:3,', ',', ':'),
  str_to_map('', ',', ':'),
  str_to_map('ab,cd', ',', ''),
  str_to_map('a=1& b= 2', '& *', '= *'),
  str_to_map(',', ',', ':'), '.';
--| {"a":"2:3","b":null}	{"":null}	{"a":"b","c":"d"}	{"a":"1","b":"2"}	{}	.

SELECT str_to_map(a, b, c), n FROM (VALUES
  (1, 'a:1,b,a:2:3,', ',', ':'),
  (2, '', ',', ':'),
  (3, 'ab,cd', ',', ''),
  (4, 'a=1& b= 2', '& *', '= *'),
  (5, ',', ',', ':'),
  (6, NULL, NULL, NULL)) t (n, a, b, c);
--| {"a":"2:3","b":null}	1
--| {"":null}	2
--| {"a":"b","c":"d"}	3
--| {"a":"1","b":"2"}	4
--| {}	5
--| NULL	6

SELECT a RLIKE b FROM (VALUES ('a', 'a'), ('a', '(')) t (a, b);
-- error: DataError: a '(' is never closed

SELECT if(b = '(', NULL, a RLIKE b) FROM (VALUES ('a', 'a'), ('a', '(')) t (a, b);
--| true
--| NULL

SELECT regexp_extract('a', 'a');
-- error: SemanticError: has no group 1

SELECT sentences('I\'m a U.S. guy, well-known! It costs 3.5 dollars. ok?');
--| [["I'm","a","U.S","guy","well-known"],["It","costs","3.5","dollars","ok"]]

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT
  'abc' RLIKE '^a.c$',
  'a' RLIKE '',
  'ab' RLIKE 'a(?!b)',
  'a1' RLIKE '\\d', '.';
--| true	false	false	true	.

SELECT
  split('a,b,,', ','),
  split('abc', ''),
  split('', ','),
  split('a1b', '\\d'),
  split('a.b', '.'), '.';
--| ["a","b","",""]	["a","b","c",""]	[""]	["a","b"]	["","","",""]	.
