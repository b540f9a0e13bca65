-- NULL and empty text stay apart through each way of writing CSV.

CREATE TABLE source AS SELECT * FROM (VALUES ('a', NULL, 1), (NULL, '', 2), ('', NULL, NULL), (NULL, NULL, NULL)) v (s, t, n);

CREATE TABLE named (s STRING, t VARCHAR(5), n INT) STORED AS CSV;
INSERT INTO named SELECT * FROM source;
SELECT concat('<', s, '>'), length(t), n FROM named;
--| <a>	NULL	1
--| NULL	0	2
--| <>	NULL	NULL
--| NULL	NULL	NULL

UPDATE named SET n = 7 WHERE n = 1;
DELETE FROM named WHERE n = 2;
ALTER TABLE named DROP COLUMN n;
SELECT length(s), length(t) FROM named;
--| 1	NULL
--| 0	NULL
--| NULL	NULL

CREATE TABLE positional (s STRING, t STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde';
INSERT INTO positional SELECT s, t FROM source;
INSERT INTO positional VALUES (NULL, NULL);
SELECT length(s), length(t) FROM positional;
--| 1	NULL
--| NULL	0
--| 0	NULL
--| NULL	NULL
--| NULL	NULL

COPY source TO 'all.csv';
SELECT length(s), length(t), n FROM 'all.csv';
--| 1	NULL	1
--| NULL	0	2
--| 0	NULL	NULL
--| NULL	NULL	NULL

COPY (SELECT s FROM source) TO 'one.tsv';
SELECT count(*), count(s), count_if(s = '') FROM 'one.tsv';
--| 4	2	1

-- A file that quotes only where it must has one spelling for both, which is empty text.

-- file: sheet.csv
--| name,note
--| "Smith, J",
--| ,
--| Jones,""

SELECT name, length(note) FROM 'sheet.csv';
--| Smith, J	0
--| Jones	0
