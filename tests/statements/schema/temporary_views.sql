CREATE TEMP TABLE notes USING parquet AS SELECT 1 AS n;
CREATE VIEW shown AS SELECT 'lasting' AS kind;

-- A temporary view hides a lasting one, and may read temporary tables.
CREATE OR REPLACE TEMP VIEW shown AS SELECT n FROM notes;
CREATE OR REPLACE TEMPORARY VIEW shown AS SELECT n + 1 AS n FROM notes;
SELECT * FROM shown;
--| 2

CREATE TEMP VIEW shown AS SELECT 3;
-- error: SemanticError: already exists

CREATE TEMP VIEW IF NOT EXISTS shown AS SELECT 3;
ALTER VIEW shown AS SELECT n + 3 AS n FROM notes;
SELECT * FROM shown;
--| 4

SHOW CREATE TABLE shown;
-- contains: CREATE TEMPORARY VIEW

CREATE VIEW other AS SELECT * FROM shown;
-- error: SemanticError: which is a temporary view

CREATE OR REPLACE TEMP VIEW notes AS SELECT 1;
-- error: SemanticError: is a temporary table, not a view

DROP VIEW shown;
SELECT * FROM shown;
--| lasting

DESCRIBE SELECT n, n / 2 AS half FROM notes;
--| n	int	
--| half	double	

DESC QUERY FROM notes;
--| n	int	
