-- Printing by a template, and digests: each case with constants, and then with values that vary by row.

SELECT
  format_number(1234.5, 0),
  format_number(0.125, 2),
  format_number(-0.001, 2),
  format_number(1234567.891, 1), '.';
--| 1,234	0.12	-0.00	1,234,567.9	.

SELECT format_number(a, b), n FROM (VALUES
  (1, 1234.5, 0),
  (2, 0.125, 2),
  (3, -0.001, 2),
  (4, 1234567.891, 1),
  (5, NULL, NULL)) t (n, a, b);
--| 1,234	1
--| 0.12	2
--| -0.00	3
--| 1,234,567.9	4
--| NULL	5

SELECT
  format_number(1234.567, '$#,##0.00'),
  format_number(0.5, '#.##'),
  format_number(-0.256, '0.0%'),
  format_number(1234.5, '0.00E0'),
  format_number(12345.0, '##0.#E0'),
  format_number(0.5, '#.00'),
  format_number(5.0, '000'), '.';
--| $1,234.57	0.5	-25.6%	1.23E3	12.34E3	.50	005	.

SELECT format_number(a, b), n FROM (VALUES
  (1, 1234.567, '$#,##0.00'),
  (2, 0.5, '#.##'),
  (3, -0.256, '0.0%'),
  (4, 1234.5, '0.00E0'),
  (5, 12345.0, '##0.#E0'),
  (6, 0.5, '#.00'),
  (7, 5.0, '000'),
  (8, NULL, NULL)) t (n, a, b);
--| $1,234.57	1
--| 0.5	2
--| -25.6%	3
--| 1.23E3	4
--| 12.34E3	5
--| .50	6
--| 005	7
--| NULL	8

SELECT
  printf('%5d:%-4s:', 42, 'a'),
  printf('%2$s %1$x', -1, 'a'),
  printf('%,d %S%%', 1234567, 'a'),
  printf('%+05d %.1s', 3, 'ab'), '.';
--|    42:a   :	a ffffffff	1,234,567 A%	+0003 a	.

SELECT printf(a, b, c), n FROM (VALUES
  (1, '%5d:%-4s:', 42, 'a'),
  (2, '%2$s %1$x', -1, 'a'),
  (3, '%,d %S%%', 1234567, 'a'),
  (4, '%+05d %.1s', 3, 'ab'),
  (5, NULL, NULL, NULL)) t (n, a, b, c);
--|    42:a   :	1
--| a ffffffff	2
--| 1,234,567 A%	3
--| +0003 a	4
--| NULL	5

SELECT
  printf('%.2f', cast(2.675 as double)),
  printf('%e', cast(1234.5 as double)),
  printf('%g', cast(1.5 as double)),
  printf('%(,.1f', cast(-1234.56 as double)),
  printf('%s', cast(1e10 as double)),
  printf('%.0f', cast(0.5 as double)), '.';
--| 2.68	1.234500e+03	1.50000	(1,234.6)	1.0E10	1	.

SELECT printf(a, b), n FROM (VALUES
  (1, '%.2f', cast(2.675 as double)),
  (2, '%e', cast(1234.5 as double)),
  (3, '%g', cast(1.5 as double)),
  (4, '%(,.1f', cast(-1234.56 as double)),
  (5, '%s', cast(1e10 as double)),
  (6, '%.0f', cast(0.5 as double)),
  (7, NULL, NULL)) t (n, a, b);
--| 2.68	1
--| 1.234500e+03	2
--| 1.50000	3
--| (1,234.6)	4
--| 1.0E10	5
--| 1	6
--| NULL	7

SELECT
  md5('é'),
  md5(''), '.';
--| 66ddcd97cfdeabb2f6fb8a999b4bc76f	d41d8cd98f00b204e9800998ecf8427e	.

SELECT md5(a), n FROM (VALUES
  (1, 'é'),
  (2, ''),
  (3, NULL)) t (n, a);
--| 66ddcd97cfdeabb2f6fb8a999b4bc76f	1
--| d41d8cd98f00b204e9800998ecf8427e	2
--| NULL	3

SELECT
  crc32('é'), '.';
--| 235179326	.

SELECT crc32(a), n FROM (VALUES
  (1, 'é'),
  (2, NULL)) t (n, a);
--| 235179326	1
--| NULL	2

SELECT sha2(a, b), n FROM (VALUES
  (1, 'a', 224),
  (2, 'a', 1),
  (3, NULL, NULL)) t (n, a, b);
--| abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5	1
--| 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8	2
--| NULL	3

SELECT encode('é', 'US-ASCII');
-- error: DataError: cannot write 'é'

SELECT decode(binary('a'), 'rot13');
-- error: SemanticError: unknown character set

SELECT aes_decrypt(binary('a'), '1234567890123456');
-- error: DataError: this key did not encrypt

SELECT printf('%d', 'a');
-- error: DataError: cannot print the value 'a'

SELECT format_number(1, -1);
-- error: SemanticError: 0 or more places

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT
  sha2('a', 224),
  sha2('a', 1), '.';
--| abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5	86f7e437faa5a7fce15d1ddcb9eaeaea377667b8	.

SELECT unbase64('YQ'), unbase64('Y Q=x'), hex(encode('aé', 'UTF-16')), decode(unhex('0061'), 'UTF-16'),
  aes_encrypt('a', 'short'), printf('%s %d %tF', NULL, NULL, TIMESTAMP '2020-01-02 03:04:05');
--| a	a	FEFF006100E9	a	NULL	null null 2020-01-02
