CREATE TABLE t (id INT, note STRING, tags ARRAY<STRING>, day DATE);
INSERT INTO t VALUES (1, '007', array('a'), '2025-03-01'), (2, 'a,"b"', NULL, '2025-03-02'), (3, NULL, NULL, NULL);

COPY t TO 'out/t.parquet';
SELECT id, note, tags, day FROM 'out/t.parquet';
--| 1	007	["a"]	2025-03-01
--| 2	a,"b"	NULL	2025-03-02
--| 3	NULL	NULL	NULL
COPY (SELECT id, note, '' AS blank, tags FROM t ORDER BY id DESC) TO 'out/t.csv';
SELECT line FROM 'out/t.csv' STORED AS TEXTFILE;
--| "id","note","blank","tags"
--| 3,,"",
--| 2,"a,""b""","",
--| 1,007,"","[""a""]"
COPY (SELECT id, note, tags FROM t WHERE id = 1) TO 'out/t.json.gz';
SELECT line FROM 'out/t.json.gz' STORED AS TEXTFILE;
--| {"id":1,"note":"007","tags":["a"]}
COPY (SELECT id, id, ')' FROM t WHERE id = 1) TO 'out/bare' (FORMAT csv, HEADER false, DELIMITER '|');
SELECT line FROM 'out/bare' STORED AS TEXTFILE;
--| 1|1|)
COPY (SELECT id, day FROM t WHERE id > 9) TO 'out/none.parquet';
SELECT count(id), count(day) FROM 'out/none.parquet';
--| 0	0

-- A spreadsheet would run these.
COPY (SELECT '=1+1' AS s, -1 AS n) TO 'out/formula.csv';
-- warning: would run as a formula
COPY (SELECT '=1+1' AS s, -1 AS n) TO 'out/formula-as-is.csv' (ESCAPE_FORMULAS false);
SELECT s, n FROM 'out/formula*';
--| '=1+1	-1
--| =1+1	-1
COPY (SELECT 1 AS `=f(1)`) TO 'out/heading.csv';
-- warning: would run as a formula
SELECT line FROM 'out/heading.csv' STORED AS TEXTFILE;
--| '=f(1)
--| 1

-- Nothing is replaced unasked, or by a statement that fails.
COPY (SELECT 9 AS id) TO 'out/t.parquet';
-- error: StorageError: already exists; add (OVERWRITE)
COPY (SELECT id * 2147483647 AS id FROM t) TO 'out/t.parquet' (OVERWRITE);
-- error: DataError: overflow
COPY (SELECT id * 2147483647 AS id FROM t) TO 'failed/t.csv';
-- error: DataError: overflow
SELECT * FROM 'failed';
-- error: StorageError: there is no file or folder
COPY (SELECT sum(id) AS total FROM 'out/t.parquet') TO 'out/t.parquet' (OVERWRITE);
SELECT total FROM 'out/t.parquet';
--| 6
-- file: theirs.csv
--| n
--| 1
COPY (SELECT 2 AS n) TO 'theirs.csv' (OVERWRITE);
-- warning: stay until PURGE TRASH

COPY (SELECT day, id FROM t) TO 'days' (PARTITION_BY day);
SELECT id, day FROM 'days';
--| 1	2025-03-01
--| 2	2025-03-02
--| 3	NULL
COPY t TO 'days' (PARTITION_BY (id));
-- error: StorageError: already exists
COPY (SELECT '../up' AS place, 1 AS n) TO 'days' (PARTITION_BY place, FORMAT json, OVERWRITE);
SELECT n, place FROM 'days';
--| 1	../up
COPY t TO 'out' (PARTITION_BY id, OVERWRITE);
-- error: StorageError: which is no partition
COPY t TO 'out' (FORMAT csv, OVERWRITE);
-- error: StorageError: is not a file
COPY t TO 'warehouse/t/more.parquet';
-- error: StorageError: in the folder of table default.t

COPY t TO '{{bucket}}/t.parquet';
COPY t TO '{{bucket}}/t.parquet';
-- error: StorageError: already exists
COPY (SELECT 5 AS id) TO '{{bucket}}/t.parquet' (OVERWRITE);
SELECT id FROM '{{bucket}}/t.parquet';
--| 5

COPY t TO 'out/t.xlsx';
-- error: SemanticError: shows no format
COPY t TO 'x' (PARTITION_BY dya);
-- error: SemanticError: unknown column 'dya'
COPY t TO 'new/' (FORMAT csv);
-- error: SemanticError: is a folder
COPY t FROM 'out/t.csv';
-- error: ParseError: INSERT INTO table SELECT
