-- Cutting, padding and searching text: each case with constants, and then with values that vary by row.

SELECT substr(a, b, c), n FROM (VALUES
  (1, 'héllo', 2, 3),
  (2, 'héllo', -2, 9),
  (3, 'abc', -4, 2),
  (4, 'abc', 0, 1),
  (5, 'abc', 2, -1),
  (6, 'abc', 4, 1),
  (7, '', 1, 1),
  (8, NULL, NULL, NULL)) t (n, a, b, c);
--| éll	1
--| lo	2
--| 	3
--| a	4
--| 	5
--| 	6
--| 	7
--| NULL	8

SELECT
  substr('héllo', 2),
  substr('héllo', -2),
  substr('abc', -4), '.';
--| éllo	lo		.

SELECT substr(a, b), n FROM (VALUES
  (1, 'héllo', 2),
  (2, 'héllo', -2),
  (3, 'abc', -4),
  (4, NULL, NULL)) t (n, a, b);
--| éllo	1
--| lo	2
--| 	3
--| NULL	4

SELECT substring_index(a, b, c), n FROM (VALUES
  (1, 'a.b.c', '.', 2),
  (2, 'a.b.c', '.', -2),
  (3, 'a.b', '.', 0),
  (4, 'a.b', '', 1),
  (5, 'a.b', 'x', -1),
  (6, NULL, NULL, NULL)) t (n, a, b, c);
--| a.b	1
--| b.c	2
--| 	3
--| 	4
--| a.b	5
--| NULL	6

SELECT
  concat_ws('-', 'a', 'b'),
  concat_ws('', 'a', 'b'),
  concat_ws('-', '', 'b'), '.';
--| a-b	ab	-b	.

SELECT concat_ws(a, b, c), n FROM (VALUES
  (1, '-', 'a', 'b'),
  (2, '', 'a', 'b'),
  (3, '-', '', 'b'),
  (4, NULL, NULL, NULL)) t (n, a, b, c);
--| a-b	1
--| ab	2
--| -b	3
--| NULL	4

SELECT lpad(a, b, c), n FROM (VALUES
  (1, 'é', 4, 'xy'),
  (2, 'abc', 2, 'x'),
  (3, 'a', 3, ''),
  (4, 'a', 0, 'x'),
  (5, NULL, NULL, NULL)) t (n, a, b, c);
--| xyxé	1
--| ab	2
--| NULL	3
--| 	4
--| NULL	5

SELECT
  rpad('é', 4, 'xy'),
  rpad('abc', 2, 'x'), '.';
--| éxyx	ab	.

SELECT rpad(a, b, c), n FROM (VALUES
  (1, 'é', 4, 'xy'),
  (2, 'abc', 2, 'x'),
  (3, NULL, NULL, NULL)) t (n, a, b, c);
--| éxyx	1
--| ab	2
--| NULL	3

SELECT repeat(a, b), n FROM (VALUES
  (1, 'ab', 2),
  (2, 'a', -1),
  (3, NULL, NULL)) t (n, a, b);
--| abab	1
--| 	2
--| NULL	3

SELECT
  replace('a.b', '.', '$0'),
  replace('abc', '', 'x'),
  replace('aaa', 'aa', 'b'), '.';
--| a$0b	xaxbxcx	ba	.

SELECT replace(a, b, c), n FROM (VALUES
  (1, 'a.b', '.', '$0'),
  (2, 'abc', '', 'x'),
  (3, 'aaa', 'aa', 'b'),
  (4, NULL, NULL, NULL)) t (n, a, b, c);
--| a$0b	1
--| xaxbxcx	2
--| ba	3
--| NULL	4

SELECT
  translate('abcd', 'aba', '123'),
  translate('abc', '', 'x'),
  translate('éa', 'é', ''), '.';
--| 12cd	abc	a	.

SELECT translate(a, b, c), n FROM (VALUES
  (1, 'abcd', 'aba', '123'),
  (2, 'abc', '', 'x'),
  (3, 'éa', 'é', ''),
  (4, NULL, NULL, NULL)) t (n, a, b, c);
--| 12cd	1
--| abc	2
--| a	3
--| NULL	4

SELECT
  initcap('aB-cD  e_f'),
  initcap(''),
  initcap('éa ÉB'), '.';
--| Ab-cd  E_f		Éa Éb	.

SELECT initcap(a), n FROM (VALUES
  (1, 'aB-cD  e_f'),
  (2, ''),
  (3, 'éa ÉB'),
  (4, NULL)) t (n, a);
--| Ab-cd  E_f	1
--| 	2
--| Éa Éb	3
--| NULL	4

SELECT
  reverse('abé'), '.';
--| éba	.

SELECT reverse(a), n FROM (VALUES
  (1, 'abé'),
  (2, NULL)) t (n, a);
--| éba	1
--| NULL	2

SELECT
  ascii('é'),
  ascii(''),
  ascii('A'), '.';
--| 233	0	65	.

SELECT ascii(a), n FROM (VALUES
  (1, 'é'),
  (2, ''),
  (3, 'A'),
  (4, NULL)) t (n, a);
--| 233	1
--| 0	2
--| 65	3
--| NULL	4

SELECT
  chr(65),
  chr(321),
  chr(-1),
  chr(233), '.';
--| A	Ł		é	.

SELECT chr(a), n FROM (VALUES
  (1, 65),
  (2, 321),
  (3, -1),
  (4, 233),
  (5, NULL)) t (n, a);
--| A	1
--| Ł	2
--| 	3
--| é	4
--| NULL	5

SELECT
  trim(' a '),
  trim('  '), '.';
--| a		.

SELECT trim(a), n FROM (VALUES
  (1, ' a '),
  (2, '  '),
  (3, NULL)) t (n, a);
--| a	1
--| 	2
--| NULL	3

SELECT
  instr('héllo', 'l'),
  instr('a', ''),
  instr('a', 'b'),
  instr('a.b', '.'), '.';
--| 3	1	0	2	.

SELECT instr(a, b), n FROM (VALUES
  (1, 'héllo', 'l'),
  (2, 'a', ''),
  (3, 'a', 'b'),
  (4, 'a.b', '.'),
  (5, NULL, NULL)) t (n, a, b);
--| 3	1
--| 1	2
--| 0	3
--| 2	4
--| NULL	5

SELECT locate(a, b, c), n FROM (VALUES
  (1, 'l', 'héllo', 4),
  (2, 'a', 'aa', 0),
  (3, 'a', 'aa', 3),
  (4, '', 'abc', 2),
  (5, '', 'abc', 5),
  (6, 'a', 'aa', -1),
  (7, NULL, NULL, NULL)) t (n, a, b, c);
--| 4	1
--| 0	2
--| 0	3
--| 1	4
--| 0	5
--| 0	6
--| NULL	7

SELECT find_in_set(a, b), n FROM (VALUES
  (1, 'b', 'é,b'),
  (2, '', ''),
  (3, 'a,', 'a,'),
  (4, 'c', 'a,b'),
  (5, '', 'a,'),
  (6, NULL, NULL)) t (n, a, b);
--| 2	1
--| 1	2
--| 0	3
--| 0	4
--| 2	5
--| NULL	6

SELECT
  field('b', 'a', 'b'),
  field('c', 'a', 'b'), '.';
--| 2	0	.

SELECT field(a, b, c), n FROM (VALUES
  (1, 'b', 'a', 'b'),
  (2, 'c', 'a', 'b'),
  (3, NULL, NULL, NULL)) t (n, a, b, c);
--| 2	1
--| 0	2
--| 0	3

SELECT elt(a, b, c), n FROM (VALUES
  (1, 2, 'a', 'b'),
  (2, 3, 'a', 'b'),
  (3, 0, 'a', 'b'),
  (4, NULL, NULL, NULL)) t (n, a, b, c);
--| b	1
--| NULL	2
--| NULL	3
--| NULL	4

SELECT
  levenshtein('kitten', 'sitting'),
  levenshtein('', 'é'), '.';
--| 3	1	.

SELECT levenshtein(a, b), n FROM (VALUES
  (1, 'kitten', 'sitting'),
  (2, '', 'é'),
  (3, NULL, NULL)) t (n, a, b);
--| 3	1
--| 1	2
--| NULL	3

SELECT
  soundex('Ashcraft'),
  soundex('é'),
  soundex('Tymczak'),
  soundex('Pfister'),
  soundex('Honeyman'),
  soundex('White'),
  soundex(''), '.';
--| A261	NULL	T522	P236	H555	W300		.

SELECT soundex(a), n FROM (VALUES
  (1, 'Ashcraft'),
  (2, 'é'),
  (3, 'Tymczak'),
  (4, 'Pfister'),
  (5, 'Honeyman'),
  (6, 'White'),
  (7, ''),
  (8, NULL)) t (n, a);
--| A261	1
--| NULL	2
--| T522	3
--| P236	4
--| H555	5
--| W300	6
--| 	7
--| NULL	8

SELECT concat(true, 'x', 1.50), concat('a', NULL), concat(binary('a'), binary('b')),
  substr(binary('abc'), -2, 1), reverse('e\u0301x') = 'x\u0301e', concat_ws(',', array('a', NULL), NULL, 'b');
--| truex1.5	NULL	ab	b	true	a,null,b

SELECT mask('aB1-é'), mask(-123), mask(DATE '2016-04-20', -1, -1, -1, -1, -1, 1, -1, -1), mask(1.5),
  mask('aB1-', '*', -1, '0', ':'), mask_last_n('ab'), mask_show_last_n('ab'), mask_first_n(12345, 2, -1, -1, -1, -1, 9);
--| xXn-x	-111	2016-04-01	NULL	a*0:	xx	ab	99345

SELECT repeat('ab', 2000000000);
-- error: DataError: more than 100,000,000 characters

SELECT concat_ws(',', array(1));
-- error: SemanticError: concat_ws takes

-- Hive's answers, for arguments that the default dialect refuses or reads otherwise.
SET warre.dialect=hive;

SELECT
  substr('héllo', 2, 3),
  substr('héllo', -2, 9),
  substr('abc', -4, 2),
  substr('abc', 0, 1),
  substr('abc', 2, -1),
  substr('abc', 4, 1),
  substr('', 1, 1), '.';
--| éll	lo		a				.

SELECT
  substring_index('a.b.c', '.', 2),
  substring_index('a.b.c', '.', -2),
  substring_index('a.b', '.', 0),
  substring_index('a.b', '', 1),
  substring_index('a.b', 'x', -1), '.';
--| a.b	b.c			a.b	.

SELECT
  lpad('é', 4, 'xy'),
  lpad('abc', 2, 'x'),
  lpad('a', 3, ''),
  lpad('a', 0, 'x'), '.';
--| xyxé	ab	NULL		.

SELECT
  repeat('ab', 2),
  repeat('a', -1), '.';
--| abab		.

SELECT
  locate('l', 'héllo', 4),
  locate('a', 'aa', 0),
  locate('a', 'aa', 3),
  locate('', 'abc', 2),
  locate('', 'abc', 5),
  locate('a', 'aa', -1), '.';
--| 4	0	0	1	0	0	.

SELECT
  find_in_set('b', 'é,b'),
  find_in_set('', ''),
  find_in_set('a,', 'a,'),
  find_in_set('c', 'a,b'),
  find_in_set('', 'a,'), '.';
--| 2	1	0	0	2	.

SELECT
  elt(2, 'a', 'b'),
  elt(3, 'a', 'b'),
  elt(0, 'a', 'b'), '.';
--| b	NULL	NULL	.
