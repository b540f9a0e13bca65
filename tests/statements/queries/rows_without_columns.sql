-- Rows count even where nothing reads their columns.

CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS id;

SELECT rand() < 2 FROM (SELECT explode(array(1, 2, 3)) x) a;
--| true
--| true
--| true

SELECT length(uuid()) FROM (SELECT TRANSFORM(id) USING 'cat' AS x FROM t) a LIMIT 2;
--| 36
--| 36

SELECT count(*) FROM (SELECT a.id FROM t a LEFT JOIN t b ON a.id > b.id) j WHERE rand() < 2;
--| 4

SELECT row_number() OVER () FROM t a FULL JOIN t b ON a.id > b.id + 1;
--| 1
--| 2
--| 3
--| 4
--| 5

CREATE TABLE ids AS SELECT uuid() AS id FROM (SELECT id FROM t GROUP BY id WITH ROLLUP) a;

SELECT count(DISTINCT id) FROM ids;
--| 4

-- A test of constants holds for every row.

SELECT id, c FROM t LATERAL VIEW OUTER explode(if(1 IN (2, 3), array(id), NULL)) e AS c;
--| 1	NULL
--| 2	NULL
--| 3	NULL

SELECT id, c FROM t LATERAL VIEW explode(if(2 IN (1 + 1, 3), array(id), NULL)) e AS c;
--| 1	1
--| 2	2
--| 3	3
