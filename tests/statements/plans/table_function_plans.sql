-- settings: default only

CREATE TABLE t (id INT, tags ARRAY<STRING>, note STRING);

EXPLAIN SELECT tag FROM t LATERAL VIEW OUTER explode(tags) e AS tag WHERE id = 1 AND tag <> 'a';
-- contains: Generate outer explode(tags) as [tag]
-- contains: [id, tags] where id = 1
-- lacks: note
