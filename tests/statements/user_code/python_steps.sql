-- file: book/one
--| the bee and the hive
--| the end
-- file: book/two
--| a bee
-- file: steps.py
--| import itertools, os, warre
--| def words(line):
--|     warre.increment_counter("lines")
--|     print("not a row")
--|     for word in line.split():
--|         yield word, 1
--| def total(word, counts):
--|     yield word, sum(counts)
--| def listed(key, rows):
--|     return repr(key), repr(list(rows))
--| def first(key, rows):
--|     return key, next(rows)
--| def shown(*values):
--|     return repr(values)
--| def endless(n):
--|     yield from itertools.count(n)
--| def growing(n):
--|     items = []
--|     for at in range(n):
--|         items.append(at)
--|         yield at, items
--| class Prefixed:
--|     def __init__(self): self.prefix = "#"
--|     def __call__(self, n): return {"Tag": self.prefix + str(n)}
--| def inverse(n):
--|     yield 1 / n
--| def crash(n):
--|     os._exit(7)
--| LIMIT = 3

CREATE EXTERNAL TABLE book (line STRING) LOCATION '{{dir}}/book';
CREATE TABLE t (k STRING, j INT, v INT);
INSERT INTO t VALUES ('a', 1, 2), ('a', 1, 3), ('a', 2, 1), (NULL, 1, 5), (NULL, 1, NULL), ('b', 1, 0);
ADD FILE steps.py;

FROM (FROM book MAP line USING 'python:steps.words' AS (word STRING, n INT) CLUSTER BY word) mapped
REDUCE word, n USING 'python:steps.total' AS (word STRING, n INT);
--| a	1
--| and	1
--| bee	2
--| end	1
--| hive	1
--| the	3

SHOW COUNTERS;
--| lines	3

-- A constant key sends every row to one call.
FROM (SELECT v, 'all' AS whole FROM t WHERE v > 2 DISTRIBUTE BY whole SORT BY v DESC) s
REDUCE v, whole USING 'python:steps.listed';
--| 'all'	[5, 3]

-- With no DISTRIBUTE BY the first argument is the key, and NULL is a key like any other.
FROM t REDUCE k, v USING 'python:steps.listed';
--| None	[None, 5]
--| 'a'	[1, 2, 3]
--| 'b'	[0]

FROM (SELECT * FROM t DISTRIBUTE BY k SORT BY v DESC) s REDUCE k, j, v USING 'python:steps.listed';
--| None	[(1, 5), (1, None)]
--| 'a'	[(1, 3), (1, 2), (2, 1)]
--| 'b'	[(1, 0)]

FROM (SELECT * FROM t WHERE k = 'a' DISTRIBUTE BY k, j) s REDUCE v, k, j USING 'python:steps.listed';
--| ('a', 1)	[2, 3]
--| ('a', 2)	[1]

FROM t REDUCE array(j), map(k, 1)['a'], named_struct('v', v > 1) USING 'python:steps.listed' WHERE k = 'a';
--| [1]	[(1, {'v': True}), (1, {'v': True})]
--| [2]	[(1, {'v': False})]

FROM t REDUCE map('j', j), v USING 'python:steps.listed' WHERE k = 'a';
--| {'j': 1}	[2, 3]
--| {'j': 2}	[1]

FROM t REDUCE k, k USING 'python:steps.listed' WHERE k = 'b';
--| 'b'	['b']

FROM t REDUCE k USING 'python:steps.listed' WHERE k = 'a';
--| 'a'	[(), (), ()]

FROM t REDUCE k, v USING 'python:steps.first' AS (k STRING, v INT) WHERE k IS NOT NULL;
--| a	1
--| b	0

FROM t REDUCE k, v USING 'python:steps.listed' WHERE v > 100;

FROM (SELECT * FROM t DISTRIBUTE BY j) s REDUCE k, v USING 'python:steps.listed';
-- error: SemanticError: not among its arguments

SELECT TRANSFORM ('a\tb', NULL, 1.50, DATE '2020-01-02', array(1)) USING 'python:steps.shown' AS s;
--| ('a\tb', None, Decimal('1.5'), datetime.date(2020, 1, 2), [1])

SELECT TRANSFORM (5) USING 'python:steps.endless' AS (n INT) LIMIT 2;
--| 5
--| 6

SELECT TRANSFORM (2) USING 'python:steps.growing' AS (n INT, items ARRAY<INT>);
--| 0	[0]
--| 1	[0,1]

SELECT TRANSFORM (2) USING 'python:steps.Prefixed' AS (other INT, tag STRING);
--| NULL	#2

SELECT count(*) FROM (SELECT TRANSFORM (line) USING 'python:steps.words' AS (w STRING, n INT) FROM book) w;
--| 9

CREATE TABLE inverses AS SELECT TRANSFORM (v) USING 'python:steps.inverse' AS (x DOUBLE) FROM t WHERE k = 'b';
-- error: UserCodeError: mapper steps.inverse(0) raised ZeroDivisionError

INSERT INTO t SELECT TRANSFORM (v) USING 'python:steps.crash' AS (k STRING, j INT, v INT) FROM t;
-- error: UserCodeError: exited with status 7

INSERT INTO t SELECT TRANSFORM (k, j, v) USING 'cat; exec >&-; sleep 0.1; exit 3' AS (k STRING, j INT, v INT) FROM t;
-- error: UserCodeError: exited with status 3

SELECT count(*) FROM t;
--| 6

SELECT TRANSFORM ('x') USING 'python:steps.words' AS (word STRING, n DATE);
-- error: UserCodeError: gave 1, which is of type int, but its column n is declared as date (SQL date)

SELECT TRANSFORM ('x') USING 'python:steps.words' AS (a, b, c);
-- error: UserCodeError: gave ('x', 1), which is not a row of (a, b, c)

SELECT TRANSFORM ('x', 'y') USING 'python:steps.words';
-- error: SemanticError: one argument for each of its 2 columns

SELECT TRANSFORM ('x') USING 'python:steps.LIMIT';
-- error: SemanticError: not a function

SELECT TRANSFORM ('x') USING 'python:steps.wrods';
-- error: SemanticError: did you mean 'words'?

-- file: steps.py
--| def shown(*values):
--|     return "edited"

SELECT TRANSFORM (1) USING 'python:steps.shown' AS s;
--| edited
