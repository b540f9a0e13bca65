-- bytes: t/a.txt
--| title\none\r\ntwo\r\nthree\rfour

-- file: t/b.txt.gz
--| title
--| five
--| six

CREATE EXTERNAL TABLE t (word STRING) STORED AS TEXTFILE LOCATION '{{dir}}/t'
TBLPROPERTIES ('skip.header.line.count' = '1');

SELECT *, BLOCK__OFFSET__INSIDE__FILE FROM t WHERE word <> 'one';
--| two	11
--| three	16
--| four	22
--| five	6
--| six	11

SELECT x.INPUT__FILE__NAME, count(*) FROM t x GROUP BY x.INPUT__FILE__NAME;
--| file:{{dir}}/t/a.txt	4
--| file:{{dir}}/t/b.txt.gz	2

SELECT t.* FROM t WHERE INPUT__FILE__NAME LIKE '%.gz';
--| five
--| six

CREATE TABLE p (n INT) PARTITIONED BY (day STRING);

INSERT INTO p PARTITION (day = 'mon') VALUES (7), (8);

SELECT n, BLOCK__OFFSET__INSIDE__FILE, INPUT__FILE__NAME LIKE '%/day=mon/%' FROM p WHERE n > 7;
--| 8	1	true

SELECT INPUT__FILE__NAME FROM (SELECT * FROM t) s;
-- error: SemanticError: input__file__name

SELECT INPUT__FILE__NAME FROM t, p;
-- error: SemanticError: ambiguous

SELECT ROW__OFFSET__INSIDE__BLOCK FROM t;
-- error: Unsupported: ROW__OFFSET__INSIDE__BLOCK
