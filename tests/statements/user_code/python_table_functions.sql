-- file: rows.py
--| from collections.abc import Iterator
--| from dataclasses import dataclass
--| from datetime import date, timedelta
--|
--| import warre
--|
--|
--| def words(text: str) -> Iterator[str]:
--|     yield from text.split()
--|
--|
--| def numbered(text: str | None) -> Iterator[tuple[int, str]]:
--|     yield from enumerate(("nothing" if text is None else text).split())
--|
--|
--| @dataclass
--| class Day:
--|     day: date
--|     so_far: list[int]
--|
--|
--| def days(count: int = 2) -> Iterator[Day]:
--|     row = Day(date(2024, 2, 28), [])
--|     for n in range(count):
--|         row.so_far.append(n)
--|         yield row
--|         row.day += timedelta(1)
--|
--|
--| @warre.udtf(returns="struct<letter:string,code:int>")
--| def letters(word: str):
--|     return [{"letter": letter, "code": ord(letter)} for letter in word]
--|
--|
--| def shout(text: str) -> str:
--|     return text.upper()

CREATE TEMPORARY FUNCTION words AS 'rows.words';
CREATE TEMPORARY FUNCTION numbered AS 'rows.numbered';
CREATE TEMPORARY FUNCTION days AS 'rows.days';
CREATE TEMPORARY FUNCTION letters AS 'rows.letters';
CREATE TEMPORARY FUNCTION shout AS 'rows.shout';
CREATE TABLE t (id INT, text STRING);
INSERT INTO t VALUES (1, 'to be'), (2, '');
INSERT INTO t VALUES (3, NULL), (4, 'a');

SELECT words(text) FROM t;
--| to
--| be
--| a

SELECT word, place FROM (SELECT numbered('x y') AS (place, word)) s;
--| x	0
--| y	1

-- Each row is the value as it was when it was yielded.
SELECT day, so_far FROM (SELECT days()) s;
--| 2024-02-28	[0]
--| 2024-02-29	[0,1]

SELECT id, word FROM t LATERAL VIEW words(text) w AS word;
--| 1	to
--| 1	be
--| 4	a

SELECT id, word FROM t LATERAL VIEW OUTER words(text) w AS word;
--| 1	to
--| 1	be
--| 2	NULL
--| 3	NULL
--| 4	a

SELECT id, col1, col2 FROM t LATERAL VIEW OUTER numbered(text) w WHERE id > 1;
--| 2	NULL	NULL
--| 3	0	nothing
--| 4	0	a

SELECT id, d.* FROM t LATERAL VIEW OUTER days(id - 1) d WHERE id < 3;
--| 1	NULL	NULL
--| 2	2024-02-28	[0]

SELECT word, shout(letter), code
FROM t LATERAL VIEW words(shout(text)) w AS word LATERAL VIEW letters(word) l WHERE code < 80;
--| TO	O	79
--| BE	B	66
--| BE	E	69
--| A	A	65

SELECT count(*) FROM t LATERAL VIEW days(3) d;
--| 12

SELECT words(text) FROM t WHERE id > 9;

SELECT words(NULL);

SELECT id, words(text) FROM t;
--| 1	to
--| 1	be
--| 4	a

SELECT * FROM t LATERAL VIEW numbered(text) w AS only_one;
-- error: SemanticError: numbered

SELECT * FROM t LATERAL VIEW shout(text) w AS loud;
-- error: SemanticError: needs a table function

SELECT * FROM words('to be');
--| to
--| be

SELECT * FROM t('skip.header.line.count'='1');
-- error: Unsupported: a list of table properties
