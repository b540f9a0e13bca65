CREATE TABLE notes (id INT, body STRING, pattern STRING);

INSERT INTO notes VALUES
  (1, 'We keep bees. We keep hens. We sell honey.', 'We%'), (2, 'We keep bees', NULL), (3, NULL, '%');

SELECT ngrams(sentences(body), 2, 2), context_ngrams(split(body, ' '), array('We', NULL), 5) FROM notes;
--| [{"ngram":["We","keep"],"estfrequency":3.0},{"ngram":["keep","bees"],"estfrequency":2.0}]	[{"ngram":["keep"],"estfrequency":3.0},{"ngram":["sell"],"estfrequency":1.0}]

SELECT id, ngrams(sentences(body), 3, 1) FROM notes GROUP BY id;
--| 1	[{"ngram":["We","keep","bees"],"estfrequency":1.0}]
--| 2	[{"ngram":["We","keep","bees"],"estfrequency":1.0}]
--| 3	NULL

SELECT ngrams(sentences(body), 1, 1) FROM notes WHERE id > 3;
--| NULL

SELECT ngrams(sentences(body), 0, 1) FROM notes;
-- error: SemanticError: argument 2 of ngrams must be at least 1

SELECT context_ngrams(sentences(body), array('We'), 1) FROM notes;
-- error: SemanticError: needs a NULL

SELECT id, body LIKE ANY ('%bees', pattern), body NOT LIKE ALL ('%hens', pattern) FROM notes;
--| 1	true	true
--| 2	NULL	NULL
--| 3	NULL	NULL

SELECT INTERVAL (-id) DAY, INTERVAL (id / 2) SECOND, INTERVAL (id / 2) MONTH,
  INTERVAL (id || '-1') YEAR TO MONTH
FROM notes WHERE id < 3;
--| -1 00:00:00.000000000	0 00:00:00.500000000	NULL	1-1
--| -2 00:00:00.000000000	0 00:00:01.000000000	0-1	2-1

SELECT if(id = 1, assert_true(pattern = 'We%'), NULL) FROM notes;
--| NULL
--| NULL
--| NULL

SELECT assert_true(pattern <> '') FROM notes;
-- error: DataError: failed

SELECT 1.25 * 4, least(1.0, 13.2), CAST(1.5 AS DECIMAL(9, 3)), id * 1.25 FROM notes ORDER BY id DESC LIMIT 1;
--| 5	1	1.5	3.75

CREATE TABLE prices AS SELECT CAST(1.5 AS DECIMAL(9, 3)) AS price;

SELECT price FROM prices;
--| 1.500

SELECT CAST('2014-09-01 09:44.23' AS TIMESTAMP), CAST('2014-09-01x' AS TIMESTAMP);
--| NULL	NULL

SET hive.int.timestamp.conversion.in.seconds=true;

SELECT CAST(90 AS TIMESTAMP), CAST(true AS TIMESTAMP);
--| 1969-12-31 16:01:30	1969-12-31 16:00:01

SELECT reflect('java.lang.Math', 'abs', -1);
-- error: Unsupported: the function reflect is not supported

SELECT avg(price), avg(price * CAST(2 AS DECIMAL(9, 3))) FROM prices;
--| 1.500000000000000000000000000	3.000000000000000000000000000

SELECT avg(body), avg(if(id = 1, '3', body)), hash(TIMESTAMP '1969-12-31 16:00:01') FROM notes;
--| 0.0	3.0	1073741824

SELECT avg(CAST(repeat('9', 37) AS DECIMAL(38, 0)));
-- error: DataError: overflows decimal(38,6)

SELECT printf('%a %.1a %a %h %h %h %s', 256.125D, -1.999D, 0D, 'hi', 50, 1.5D, binary('ab')), md5(1);
--| 0x1.002p8 -0x1.0p1 0x0.0p0 d01 32 3ff80000 61 62	c4ca4238a0b923820dcc509a6f75849b

-- bytes: lists/flags.txt
--| \xef\xbb\xbft\r\n0\r\nTRUE\r\n

ADD FILE {{dir}}/lists/flags.txt;

SELECT in_file('t', 'flags.txt'), in_file('T', 'lists/flags.txt'), in_file(NULL, 'flags.txt');
--| true	false	NULL

SELECT in_file('t', 'absent.txt');
-- error: SemanticError: in_file cannot read 'absent.txt'

CREATE EXTERNAL TABLE flags (flag BOOLEAN) LOCATION '{{dir}}/lists';

SET hive.lazysimple.extended_boolean_literal=true;

SELECT flag FROM flags;
--| true
--| false
--| true

SELECT avg(price) OVER () FROM prices;
--| 1.5000000
