-- file: book/one
--| the bee and the hive
--| the end
-- file: book/two
--| a bee
-- file: words.py
--| import sys
--| for line in sys.stdin:
--|     for word in line.split(): print(word, 1, sep="\t")
-- file: total.py
--| import itertools, sys
--| rows = (line.split() for line in sys.stdin)
--| for word, group in itertools.groupby(rows, lambda row: row[0]):
--|     print(word, sum(int(n) for _, n in group), sep="\t")

CREATE EXTERNAL TABLE book (line STRING) LOCATION '{{dir}}/book';
ADD FILES words.py total.py;
ADD FILE file://{{dir}}/words.py;

LIST FILES;
--| {{dir}}/words.py
--| {{dir}}/total.py

FROM (FROM book MAP line USING 'python words.py' AS word, n CLUSTER BY word) mapped
REDUCE word, n USING 'total.py' AS (word STRING, n INT);
--| a	1
--| and	1
--| bee	2
--| end	1
--| hive	1
--| the	3

SELECT TRANSFORM ('a', NULL, 'b') USING 'cat';
--| a	\N	b

SELECT TRANSFORM ('a') USING 'cat';
--| a	NULL

SELECT TRANSFORM ('a', 'b', 'c') USING 'cat' AS (x, y);
--| a	b
-- warning: more fields

SELECT TRANSFORM ('a.b') USING 'sed s/\./X/' AS x;
--| aXb

SELECT TRANSFORM (
  array(1, 2), map('a', 1), named_struct('x', 'p\tq'), cast('hi' AS BINARY), NULL, true, 1e10
) USING 'tr \t ~' AS x;
--| [1,2]~{"a":1}~{"x":"p\tq"}~hi~\N~true~1.0E10

SELECT TRANSFORM ('[1,2]', '1\0022', 'a\0031', 'aGk=', 'x') USING 'cat'
AS (a ARRAY<INT>, b ARRAY<INT>, c MAP<STRING,INT>, d BINARY, e INT, f STRING);
--| [null]	[1,2]	{"a":1}	hi	NULL	NULL
-- warning: the value of a is not a valid array<int>

SELECT TRANSFORM (array(1, 2), cast('hi' AS BINARY))
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY ':'
USING 'cat' AS x;
--| 1:2,aGk=

SELECT TRANSFORM (line, line) USING 'cat' AS (x, y) FROM (SELECT 'a\tb' AS line) tabbed;
-- error: DataError: regexp_replace

SELECT count(*) FROM (SELECT TRANSFORM (line) USING 'yes' AS x FROM book LIMIT 2) endless;
--| 2

CREATE TABLE copied (line STRING);

INSERT INTO copied SELECT TRANSFORM (line) USING 'cat; echo oops >&2; exit 3' AS line FROM book;
-- error: UserCodeError: oops

SELECT count(*) FROM copied;
--| 0

DELETE FILE words.py;

LIST FILES;
--| {{dir}}/total.py

ADD FILE absent.py;
-- error: StorageError: absent.py

ADD JAR /usr/lib/hive/lib/hive-contrib.jar;
-- warning: ignored

ADD ARCHIVE tools.tgz;
-- error: StorageError: no such file
