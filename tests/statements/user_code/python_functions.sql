-- file: t/rows
--| 0
--| 4
--| \N
-- file: code/udfs.py
--| from dataclasses import dataclass
--| from decimal import Decimal
--| @dataclass
--| class Split:
--|     head: str
--|     rest: list[str]
--| def inverse(n: int) -> float: return 1 / n
--| def spell(n: int | None, other: str = "many") -> str: return {None: "none", 0: "zero"}.get(n, other)
--| def split(text: str) -> Split: return Split(text.split()[0], text.split()[1:])
--| def flip(pairs: dict[str, int]) -> dict[int, str]: return {v: k for k, v in pairs.items()}
--| def digits(number: Decimal) -> str: return str(number)
--| def one() -> int: return 1
--| def wrong(n: int) -> int: return [n]

CREATE EXTERNAL TABLE t (n INT) LOCATION '{{dir}}/t';

CREATE TEMPORARY FUNCTION inverse AS 'udfs.inverse' USING FILE 'code/udfs.py';
CREATE TEMPORARY FUNCTION spell AS 'udfs.spell';
CREATE TEMPORARY FUNCTION split_words AS 'udfs.split';
CREATE TEMPORARY FUNCTION flip AS 'udfs.flip';
CREATE TEMPORARY FUNCTION digits AS 'udfs.digits';
CREATE TEMPORARY FUNCTION one AS 'udfs.one';
CREATE TEMPORARY FUNCTION wrong AS 'udfs.wrong';

SELECT if(n <> 0, inverse(n), -1), SPELL(n), spell(n, 'some'), one() FROM t;
--| -1.0	zero	zero	1
--| 0.25	many	some	1
--| -1.0	none	none	1

SELECT spell(n * 0), count(*) FROM t GROUP BY spell(n * 0);
--| zero	2
--| none	1

SELECT split_words('a b c'), flip(map('a', 1)), digits(cast(1.5 AS DECIMAL(4,2))), inverse(NULL);
--| {"head":"a","rest":["b","c"]}	{1:"a"}	1.50	NULL

SELECT inverse(n) FROM t;
-- error: UserCodeError: inverse(n=0) raised ZeroDivisionError

SELECT wrong(4);
-- error: UserCodeError: wrong(n=4) returned [4], which is of type list

SELECT inverse(1, 2);
-- error: SemanticError: inverse takes (bigint), but was given (int, int)

CREATE TEMPORARY FUNCTION java AS 'org.apache.hadoop.hive.ql.udf.UDFHex';
-- error: Unsupported: Java class

DROP TEMPORARY FUNCTION inverse;

SELECT inverse(1);
-- error: SemanticError: unknown function

DROP TEMPORARY FUNCTION inverse;
-- warning: nothing was dropped: unknown function 'inverse'
SET hive.exec.drop.ignorenonexistent=false;
DROP TEMPORARY FUNCTION IF EXISTS inverse;

DROP TEMPORARY FUNCTION inverse;
-- error: SemanticError: unknown function

DROP TEMPORARY FUNCTION concat;
-- error: SemanticError: built in
