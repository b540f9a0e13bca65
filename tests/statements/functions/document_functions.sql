-- URLs, JSON and XML: each case with constants, and then with values that vary by row.

SELECT parse_url(a, b, c), n FROM (VALUES
  (1, 'http://h/?a=1&ba=2', 'QUERY', 'a'),
  (2, 'http://h/?ba=2', 'QUERY', 'a'),
  (3, 'http://h/?a=1', 'PATH', 'a'),
  (4, NULL, NULL, NULL)) t (n, a, b, c);
--| 1	1
--| NULL	2
--| NULL	3
--| NULL	4

SELECT get_json_object(a, b), n FROM (VALUES
  (1, '{"a":[{"b":1.50},{"b":1e3},{"c":2}]}', '$.a.b'),
  (2, '{"a":[1]}', '$.a[*]'),
  (3, '{"a":null}', '$.a'),
  (4, '[1,2]', '$[1]'),
  (5, '{"a":1} x', '$.a'),
  (6, '{"a b":true}', '$.a b'),
  (7, '{"a":"é/\\n"}', '$'),
  (8, '{"a":[[1,2],[3]]}', '$.a[*][0]'),
  (9, '{"a":{"z":1,"b":[]}}', '$.a'),
  (10, '{"a":1e10}', '$.a'),
  (11, '{"a":"1.50"}', '$.a'),
  (12, '{"a":123456789012345678901234}', '$.a'),
  (13, '{"a":1', '$.a'),
  (14, '{"a":1}', 'a'),
  (15, '{"a":"null"}', '$.a'),
  (16, '{"a":[1,null]}', '$.a[1]'),
  (17, '{"a":""}', '$.a'),
  (18, '{"1":2}', '$.1'),
  (19, '{"a":1,"a":2}', '$.a'),
  (20, NULL, NULL)) t (n, a, b);
--| [1.5,1000.0]	1
--| 1	2
--| NULL	3
--| 2	4
--| 1	5
--| true	6
--| {"a":"é/\n"}	7
--| [1,3]	8
--| {"z":1,"b":[]}	9
--| 1.0E10	10
--| 1.50	11
--| 123456789012345678901234	12
--| NULL	13
--| NULL	14
--| null	15
--| NULL	16
--| 	17
--| 2	18
--| 2	19
--| NULL	20

SELECT
  xpath('<a><b id="1">x</b><b id="2"/></a>', '//@id'),
  xpath('<a><b/></a>', 'a/b'), '.';
--| ["1","2"]	[]	.

SELECT xpath(a, b), n FROM (VALUES
  (1, '<a><b id="1">x</b><b id="2"/></a>', '//@id'),
  (2, '<a><b/></a>', 'a/b'),
  (3, NULL, NULL)) t (n, a, b);
--| ["1","2"]	1
--| []	2
--| NULL	3

SELECT
  xpath_string('<a><b>x</b>y</a>', 'a'),
  xpath_string('<a/>', 'b'),
  xpath_string('', 'a'), '.';
--| xy		NULL	.

SELECT xpath_string(a, b), n FROM (VALUES
  (1, '<a><b>x</b>y</a>', 'a'),
  (2, '<a/>', 'b'),
  (3, '', 'a'),
  (4, NULL, NULL)) t (n, a, b);
--| xy	1
--| 	2
--| NULL	3
--| NULL	4

SELECT
  xpath_int('<a>x</a>', 'a'),
  xpath_int('<a>7.9</a>', '/a'), '.';
--| 0	7	.

SELECT xpath_int(a, b), n FROM (VALUES
  (1, '<a>x</a>', 'a'),
  (2, '<a>7.9</a>', '/a'),
  (3, NULL, NULL)) t (n, a, b);
--| 0	1
--| 7	2
--| NULL	3

SELECT get_json_object('[1, 2]', '$'), get_json_object('1', '$');
--| [1,2]	NULL

SELECT xpath_string('<a>', 'a');
-- error: DataError: is not XML

-- file: secret.txt
--| secret

SELECT xpath_string('<!DOCTYPE a [<!ENTITY e SYSTEM "{{dir}}/secret.txt">]><a>&e;</a>', 'a');
-- error: DataError: Entity 'e' not defined

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT
  parse_url('HTTP://u:p@Host:80?a=1#r', 'PROTOCOL'),
  parse_url('http://u:p@Host:80?a=1#r', 'HOST'),
  parse_url('http://u:p@Host:80?a=1#r', 'AUTHORITY'),
  parse_url('http://u:p@h/', 'USERINFO'),
  parse_url('http://h?a=1', 'PATH'),
  parse_url('http://h/p?a=1?b', 'QUERY'),
  parse_url('http://h/p', 'QUERY'),
  parse_url('http://h/p?x#r', 'FILE'),
  parse_url('foo://h/', 'HOST'),
  parse_url('http://h:x/', 'HOST'),
  parse_url('file:/a', 'HOST'),
  parse_url('/a/b', 'PATH'),
  parse_url('http://[::1]:8/', 'HOST'),
  parse_url('http://h#r', 'REF'),
  parse_url('http://h/', 'host'), '.';
--| http	Host	u:p@Host:80	u:p		a=1?b	NULL	/p?x	NULL	NULL		NULL	[::1]	r	NULL	.

SELECT parse_url(a, b), n FROM (VALUES
  (1, 'HTTP://u:p@Host:80?a=1#r', 'PROTOCOL'),
  (2, 'http://u:p@Host:80?a=1#r', 'HOST'),
  (3, 'http://u:p@Host:80?a=1#r', 'AUTHORITY'),
  (4, 'http://u:p@h/', 'USERINFO'),
  (5, 'http://h?a=1', 'PATH'),
  (6, 'http://h/p?a=1?b', 'QUERY'),
  (7, 'http://h/p', 'QUERY'),
  (8, 'http://h/p?x#r', 'FILE'),
  (9, 'foo://h/', 'HOST'),
  (10, 'http://h:x/', 'HOST'),
  (11, 'file:/a', 'HOST'),
  (12, '/a/b', 'PATH'),
  (13, 'http://[::1]:8/', 'HOST'),
  (14, 'http://h#r', 'REF'),
  (15, 'http://h/', 'host'),
  (16, NULL, NULL)) t (n, a, b);
--| http	1
--| Host	2
--| u:p@Host:80	3
--| u:p	4
--| 	5
--| a=1?b	6
--| NULL	7
--| /p?x	8
--| NULL	9
--| NULL	10
--| 	11
--| NULL	12
--| [::1]	13
--| r	14
--| NULL	15
--| NULL	16

SELECT
  parse_url('http://h/?a=1&ba=2', 'QUERY', 'a'),
  parse_url('http://h/?ba=2', 'QUERY', 'a'),
  parse_url('http://h/?a=1', 'PATH', 'a'), '.';
--| 1	NULL	NULL	.

SELECT
  get_json_object('{"a":[{"b":1.50},{"b":1e3},{"c":2}]}', '$.a.b'),
  get_json_object('{"a":[1]}', '$.a[*]'),
  get_json_object('{"a":null}', '$.a'),
  get_json_object('[1,2]', '$[1]'),
  get_json_object('{"a":1} x', '$.a'),
  get_json_object('{"a b":true}', '$.a b'),
  get_json_object('{"a":"é/\\n"}', '$'),
  get_json_object('{"a":[[1,2],[3]]}', '$.a[*][0]'),
  get_json_object('{"a":{"z":1,"b":[]}}', '$.a'),
  get_json_object('{"a":1e10}', '$.a'),
  get_json_object('{"a":"1.50"}', '$.a'),
  get_json_object('{"a":123456789012345678901234}', '$.a'),
  get_json_object('{"a":1', '$.a'),
  get_json_object('{"a":1}', 'a'),
  get_json_object('{"a":"null"}', '$.a'),
  get_json_object('{"a":[1,null]}', '$.a[1]'),
  get_json_object('{"a":""}', '$.a'),
  get_json_object('{"1":2}', '$.1'),
  get_json_object('{"a":1,"a":2}', '$.a'), '.';
--| [1.5,1000.0]	1	NULL	2	1	true	{"a":"é/\n"}	[1,3]	{"z":1,"b":[]}	1.0E10	1.50	123456789012345678901234	NULL	NULL	null	NULL		2	2	.
