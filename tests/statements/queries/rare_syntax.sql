SELECT s, s LIKE '%!%' ESCAPE '!', s NOT LIKE p ESCAPE '!'
FROM (VALUES ('5%', '_!%'), ('a!', 'a!!'), ('a_b', 'a!_'), ('a', NULL)) v (s, p);
--| 5%	true	false
--| a!	false	false
--| a_b	false	true
--| a	false	NULL

SELECT 'a\\b' LIKE 'a\\%' ESCAPE '!';
--| true

SELECT 'a' LIKE 'a!' ESCAPE '!';
-- error: SemanticError: ends with its escape character

SELECT 'a' LIKE 'a' ESCAPE '';
-- error: SemanticError: one character

SELECT TRANSFORM ('a') RECORDWRITER 'org.apache.hadoop.hive.ql.exec.TextRecordWriter'
USING 'cat' AS s RECORDREADER 'org.apache.hadoop.hive.ql.exec.TextRecordReader';
--| a

SELECT TRANSFORM ('a') USING 'cat' AS s RECORDREADER 'org.example.Reader';
-- error: Unsupported: org.example.Reader

SELECT default.upper('a');
-- error: SemanticError: 'default.upper'

SELECT 1 LIMIT 99999999999999999999;
-- error: ParseError: too large

SHOW USERS;
-- error: ParseError: DATABASES, SCHEMAS, TABLES

MAKE TABLE t;
-- error: ParseError: a statement such as SELECT
