CREATE TABLE old (id INT, v INT) CLUSTERED BY (id) SORTED BY (v DESC) INTO 3 BUCKETS
STORED AS TEXTFILE TBLPROPERTIES ('bucketing_version' = '1');
INSERT INTO old VALUES (0, 1), (1, 1), (4, NULL), (7, 3), (NULL, 2), (-1, 2);
CREATE VIEW placed AS SELECT regexp_extract(input__file__name, '/(\\d{6})_0_\\w+_\\d{5}$') AS bucket, id, v FROM old;
SELECT * FROM placed;
--| 000000	0	1
--| 000000	NULL	2
--| 000001	1	1
--| 000001	4	NULL
--| 000001	7	3
--| 000001	-1	2
SELECT v FROM placed WHERE bucket = '000001';
-- ordered
--| 3
--| 2
--| 1
--| NULL

UPDATE old SET v = 9 WHERE id = 4;
UPDATE old SET id = 2;
-- error: SemanticError: bucket column 'id' cannot be updated

-- Files are taken as they are only if their names give their buckets.
-- bytes: named/000002_0
--| 2\x015\n
-- bytes: other.txt
--| 10\x014\n3\x010\n
LOAD DATA LOCAL INPATH 'named' INTO TABLE old;
LOAD DATA LOCAL INPATH 'other.txt' INTO TABLE old;
ALTER TABLE old CONCATENATE;
SELECT count(DISTINCT input__file__name) FROM old;
--| 3
SELECT id FROM old WHERE input__file__name LIKE '%/000002_0';
--| 2
SELECT id FROM placed WHERE bucket = '000001';
-- ordered
--| 4
--| 10
--| 7
--| -1
--| 1

CREATE TABLE new (id INT, name STRING) PARTITIONED BY (day INT) CLUSTERED BY (id, name) INTO 4 BUCKETS;
INSERT INTO new SELECT pos, concat('n', pos), pos % 2 FROM (SELECT posexplode(split(space(199), ' '))) t;
SELECT count(*), count(DISTINCT input__file__name) FROM new
WHERE input__file__name LIKE concat('%/day=', day, '/00000', (murmur_hash(id, name) & 2147483647) % 4, '%');
--| 200	8
