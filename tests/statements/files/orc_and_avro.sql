-- Every type comes back from ORC and from Avro as it went in.

CREATE TABLE source AS
SELECT true b, 1Y y, 2S s, 3 i, 4L l, CAST(1.5 AS FLOAT) f, 2.5D d, CAST(-12.34 AS DECIMAL(30,2)) n,
  'é' t, CAST('ab' AS CHAR(3)) c, CAST('abc' AS VARCHAR(3)) v, CAST('xy' AS BINARY) x,
  DATE '0001-01-01' day, TIMESTAMP '2020-03-08 02:30:00.000123' moment,
  array(named_struct('m', map('k', array(TIMESTAMP '1969-12-31 23:59:59.5', NULL)))) deep
UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL;

CREATE TABLE in_orc STORED AS ORC TBLPROPERTIES ('orc.compress' = 'ZSTD') AS SELECT * FROM source;
CREATE TABLE in_avro STORED AS AVRO AS SELECT * FROM in_orc;

SELECT * FROM in_avro;
--| true	1	2	3	4	1.5	2.5	-12.34	é	ab 	abc	xy	0001-01-01	2020-03-08 02:30:00.000123	[{"m":{"k":["1969-12-31 23:59:59.5",null]}}]
--| NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL	NULL

CREATE TABLE far_orc (t TIMESTAMP, m MAP<STRING, TIMESTAMP>) PARTITIONED BY (p INT) STORED AS ORC;
INSERT INTO far_orc PARTITION (p = 1)
SELECT TIMESTAMP '0001-01-01 00:00:00.25', map('k', TIMESTAMP '9999-12-31 23:59:59.999999');
CREATE TABLE far_avro STORED AS AVRO AS SELECT * FROM far_orc;
SELECT * FROM far_avro;
--| 0001-01-01 00:00:00.25	{"k":"9999-12-31 23:59:59.999999"}	1

SELECT p, count(*) FROM far_orc GROUP BY p;
--| 1	1

INSERT INTO far_orc PARTITION (p = 2) SELECT NULL, map(CAST(NULL AS STRING), t) FROM far_avro;
-- error: DataError: NULL key

INSERT INTO far_avro SELECT NULL, map(CAST(NULL AS STRING), t), 2 FROM far_avro;
-- error: DataError: a key of m is NULL

CREATE TABLE bad (m MAP<INT, INT>) STORED AS AVRO;
-- error: SemanticError: keys must be strings

CREATE TABLE bad (i INT) STORED AS ORC TBLPROPERTIES ('orc.compress' = 'LZO');
-- error: Unsupported: orc.compress=LZO

-- Old files follow a rename and a change of type.

CREATE TABLE changing (a INT, b DOUBLE) STORED AS ORC;
INSERT INTO changing VALUES (1, 2.5), (300, 1e10);
SET hive.metastore.disallow.incompatible.col.type.changes=false;
ALTER TABLE changing CHANGE a z TINYINT;
ALTER TABLE changing CHANGE b a INT;
ALTER TABLE changing ADD COLUMNS (b STRING);
SELECT z, a, b FROM changing;
--| 1	2	NULL
--| NULL	NULL	NULL

-- An Avro schema gives the columns, and defaults for those that old files lack.

CREATE TABLE cards STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{
  "type": "record", "name": "card", "fields": [
    {"name": "Suit", "type": {"type": "enum", "name": "suit", "symbols": ["HEARTS", "CLUBS"]}},
    {"name": "code", "type": ["null", {"type": "fixed", "name": "pair", "size": 2}]}]}');
INSERT INTO cards VALUES ('CLUBS', 'c7');

INSERT INTO cards VALUES ('CUPS', NULL);
-- error: DataError: must be one of HEARTS, CLUBS

INSERT INTO cards VALUES (NULL, NULL);
-- error: DataError: Suit is NULL

INSERT INTO cards VALUES ('CLUBS', 'c10');
-- error: DataError: 2 bytes long

ALTER TABLE cards ADD COLUMNS (owner STRING);
-- error: SemanticError: come from its Avro schema

ALTER TABLE cards SET TBLPROPERTIES ('avro.schema.literal' = '{
  "type": "record", "name": "card", "fields": [
    {"name": "tags", "type": {"type": "array", "items": "string"}, "default": ["new", "plain"]},
    {"name": "kind", "aliases": ["Suit"], "type": "string"},
    {"name": "seen", "type": {"type": "long", "logicalType": "timestamp-millis"}, "default": 1500}]}');
INSERT INTO cards SELECT array('old'), 'CUPS', TIMESTAMP '2024-07-01 12:00:00.125';
SELECT * FROM cards;
--| ["new","plain"]	CLUBS	1969-12-31 16:00:01.5
--| ["old"]	CUPS	2024-07-01 12:00:00.125

-- file: point.avsc
--| {"type": "record", "name": "point", "namespace": "geo", "fields": [
--|   {"name": "at", "type": {"type": "record", "name": "xy", "fields": [{"name": "X", "type": "int"}]}},
--|   {"name": "near", "type": ["null", "geo.xy"], "default": null}]}

CREATE TABLE points ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.avro.AvroSerDe'
WITH SERDEPROPERTIES ('avro.schema.url' = 'file://{{dir}}/point.avsc') STORED AS AVRO;
INSERT INTO points SELECT named_struct('x', 1), named_struct('x', 2);
SELECT * FROM points;
--| {"x":1}	{"x":2}

CREATE TABLE bad STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{"type": "record"');
-- error: SemanticError: avro.schema.literal is not the schema of an Avro record

CREATE TABLE bad STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{
  "type": "record", "name": "node", "fields": [{"name": "next", "type": ["null", "node"]}]}');
-- error: Unsupported: recursive

CREATE TABLE bad STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{
  "type": "record", "name": "r", "fields": [{"name": "u", "type": ["int", "string"]}]}');
-- error: Unsupported: union
