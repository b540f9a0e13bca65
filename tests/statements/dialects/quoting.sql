-- settings: default only

CREATE TABLE q (c STRING, n INT);
INSERT INTO q VALUES ('US', 1), ("DE", 2), ("c", 3);

-- Double quotes around the name of a column

DELETE FROM q WHERE "c" <> 'US';
-- error: SemanticError: write `c` for the column, or 'c' for the text

DELETE FROM q WHERE "country" <> 'US';
-- error: SemanticError: "country" would be text, the same in every row

DELETE FROM q WHERE "country" IS NOT NULL;
-- error: SemanticError: unknown column 'country'

SELECT count(DISTINCT "contry") FROM (SELECT c AS country FROM q) t;
-- error: SemanticError: did you mean 'country'?

SELECT count(*) FROM (SELECT c AS country FROM q) t GROUP BY "contry";
-- error: SemanticError: did you mean 'country'?

SELECT named_struct("n", n) FROM q WHERE "US" = c AND "prod" = "prod" GROUP BY n, "all";
--| {"n":1}

SELECT named_struct("n", "c") FROM q;
-- error: SemanticError: could be a column or text

UPDATE q SET c = "N";
-- error: SemanticError: write `N` for the column

SELECT "c" "country" FROM q;
-- error: SemanticError: could be a column or text

SELECT count(DISTINCT "c") FROM q;
-- error: SemanticError: could be a column or text

SELECT n + 1 AS next FROM q ORDER BY "next";
-- error: SemanticError: could be a column or text

SELECT rank() OVER (PARTITION BY "c" ORDER BY n) FROM q;
-- error: SemanticError: could be a column or text

SELECT n FROM q WHERE EXISTS (SELECT 1 FROM (SELECT 'US' AS k) s WHERE k = "c");
-- error: SemanticError: could be a column or text

CREATE TABLE checked (c STRING CHECK ("c" <> ''));
-- error: SemanticError: could be a column or text

SELECT n FROM q WHERE c IN ("DE", 'c');
--| 2
--| 3

-- Doubled quotes and raw strings

SELECT 'O''Brien', '''', "a""b", 'a' 'b', 'a'"b", length(''), 'a\'''b', '""' /* '' */;
--| O'Brien	'	a"b	ab	ab	0	a''b	""

SELECT r'a\d\', R"\n'", r'it''s \w', length(r''), 'x' r'\y', 'r''s' WHERE false OR'a'='a';
--| a\d\	\n'	it's \w	0	x\y	r's

SELECT r'open;
-- error: ParseError: this quote is never closed

CREATE TABLE people (n INT COMMENT 'it''s') PARTITIONED BY (who STRING);
INSERT INTO people PARTITION (who = 'O''Brien') VALUES (1);

SELECT who FROM people;
--| O'Brien

SELECT TRANSFORM('a') USING 'sed ''s/a/b c/''' AS x;
--| b c

SELECT TRANSFORM('a') USING r"sed 's/a/b c/'" AS x;
--| b c

-- Backslashes in regexes

SELECT 'a1' RLIKE '\d', 'ad' REGEXP '\d', 'a1' RLIKE '\\d', 'a1' RLIKE '\\\d', 'ad' NOT RLIKE "\d";
--| true	false	true	true	true

SELECT 'my bot/1' RLIKE 'bot\b', 'both' RLIKE 'bot\b', 'ab' RLIKE 'b\Z', 'aa' RLIKE '(a)\1';
--| true	false	true	true

SELECT split('a.b', '\.'), split('a|b', '\|'), split('a\001b', '\001'), split('a\tb', '\t');
--| ["a","b"]	["a","b"]	["a","b"]	["a","b"]

SELECT regexp_extract('/i/12', '/(\d+)'), regexp_replace('a  1', '\s+', '\$'),
  str_to_map('a.1|b.2', '\|', '\.');
--| 12	a$1	{"a":"1","b":"2"}

SELECT n FROM q WHERE c RLIKE '^\w' || if(n = 1, '\w', '\d') || '$';
--| 1

SELECT '\d', regexp_replace('\d', '\d', 'x');
--| d	d

SELECT regexp_replace('a1', '(\d)', '<\1>');
-- error: SemanticError: write $1 for the group

CREATE TEMPORARY MACRO fits(s STRING, pattern STRING) s RLIKE pattern;

SELECT fits('1', '\d');
--| true

-- file: lines/a.log
--| ann 12

CREATE EXTERNAL TABLE lines (who STRING, n INT)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ('input.regex' = '(\S+)\b (\\d+)') LOCATION '{{dir}}/lines';

SELECT * FROM lines;
--| ann	12

ALTER TABLE lines SET SERDEPROPERTIES ('input.regex' = '\w(\w+) (\d)\d');

SELECT * FROM lines;
--| nn	1

-- Words that are no aliases

SELECT * FROM q POSITIONAL JOIN people;
-- error: ParseError: for an alias, write AS POSITIONAL

SELECT * FROM q LFET JOIN people USING (n);
-- error: ParseError: did you mean LEFT?

SELECT c ISNULL FROM q;
-- error: ParseError: use IS NULL

SELECT n + 2 weeks FROM q;
-- error: ParseError: use INTERVAL

SELECT asof.n offset, 1 week FROM q asof JOIN q AS anti JOIN people ON asof.n = 1 AND anti.n = 1;
--| 1	1

-- Hive's own meaning

SET warre.dialect=hive;

SELECT "c", 'O''Brien', 'ad' RLIKE '\d', 'bot' RLIKE 'bot\b' FROM q ASOF JOIN people WHERE c = 'US';
--| c	OBrien	true	false
