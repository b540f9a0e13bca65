-- settings: default only
CREATE TABLE t STORED BY ICEBERG AS SELECT 1 AS id;
DELETE FROM t;

RESTORE TABLE t;
-- error: SemanticError: ALTER TABLE default.t EXECUTE rollback(id)
