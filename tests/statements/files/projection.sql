-- file: alb/eu/2024/02/29/07/f
--| 1
-- file: alb/us/2024/03/01/08/f
--| 2
-- file: alb/asia/2024/03/01/08/f
--| 3
-- file: alb/us/2023/12/31/08/f
--| 4
-- file: alb/us/2024/02/30/08/f
--| 5
-- file: alb/us/2024/03/01/24/f
--| 6
-- file: alb/us/9000/01/01/00/f
--| 7

CREATE EXTERNAL TABLE alb (n INT) PARTITIONED BY (day STRING, region STRING, hr INT)
LOCATION 'alb' TBLPROPERTIES (
  'projection.enabled' = 'TRUE',
  'projection.region.type' = 'ENUM', 'projection.region.values' = 'eu, us,af',
  'projection.day.type' = 'date', 'projection.day.format' = 'yyyy/MM/dd',
  'projection.day.range' = '2024/01/01,NOW + 1 MONTH',
  'projection.hr.type' = 'integer', 'projection.hr.range' = '0,23', 'projection.hr.digits' = '2',
  'storage.location.template' = 'alb/${region}/${day}/${hr}/');

SELECT * FROM alb;
--| 1	2024/02/29	eu	7
--| 2	2024/03/01	us	8

SELECT n FROM alb WHERE day = '2023/12/31' OR region = 'af';

-- file: alb/af/2024/03/02/00/f
--| 8

SELECT n FROM alb WHERE day > '2024/03/01';
--| 8

ALTER TABLE alb ADD PARTITION (day = 'x', region = 'asia', hr = 8) LOCATION 'asia';
-- warning: ignores added partitions

ALTER TABLE alb SET TBLPROPERTIES ('projection.day.interval' = '2');

SELECT n FROM alb;
--| 2

INSERT INTO alb PARTITION (day = '2024/01/01', region = 'eu', hr = 1) VALUES (9);
-- error: SemanticError: would not find rows there

ALTER TABLE alb DROP PARTITION (hr = 8);
-- error: SemanticError: follow its projection

ALTER TABLE alb SET TBLPROPERTIES ('projection.hr.range' = '23');
-- error: SemanticError: projection.hr.range must be

ALTER TABLE alb SET TBLPROPERTIES ('storage.location.template' = '/alb/${day}/${hr}');
-- error: SemanticError: needs ${region}

ALTER TABLE alb SET TBLPROPERTIES ('projection.day.interval.unit' = 'FORTNIGHTS');
-- error: SemanticError: a unit from YEARS to MILLISECONDS

ALTER TABLE alb SET TBLPROPERTIES ('projection.region.values' = 'EU');

SELECT n FROM alb;
-- warning: has no partitions

ALTER TABLE alb SET TBLPROPERTIES ('projection.enabled' = 'false');

SELECT n FROM alb;
--| 3
-- warning: leaves out

-- With no template, folders are key=value. A range costs nothing, however long.
-- file: vast/at=2024-01-31 10%3A00%3A05/id=9000000000/who=ann/f
--| 1
-- file: vast/at=2024-01-31 10%3A00%3A05/id=9000000001/who=bob/f
--| 2

CREATE EXTERNAL TABLE vast (n INT) PARTITIONED BY (`at` TIMESTAMP, id BIGINT, who STRING)
LOCATION 'vast' TBLPROPERTIES (
  'projection.enabled' = 'true', 'projection.who.type' = 'injected',
  'projection.at.type' = 'date', 'projection.at.format' = 'yyyy-MM-dd HH:mm:ss',
  'projection.at.range' = 'NOW-3000YEARS,NOW', 'projection.at.interval.unit' = 'MILLISECONDS',
  'projection.id.type' = 'integer', 'projection.id.range' = '-10,9223372036854775807',
  'projection.id.interval' = '5');

INSERT INTO vast VALUES (3, '2020-01-01 00:00:00', -5, 'cy');

SELECT * FROM vast;
--| 1	2024-01-31 10:00:05	9000000000	ann
--| 3	2020-01-01 00:00:00	-5	cy

INSERT INTO vast VALUES (4, '2020-01-01 00:00:00', 1, 'cy');
-- error: SemanticError: would not find rows there

-- file: months/m-Feb24.d/f
--| 1
-- file: months/m-Apr24.d/f
--| 2

CREATE EXTERNAL TABLE months (n INT) PARTITIONED BY (m DATE) LOCATION 'months' TBLPROPERTIES (
  'projection.enabled' = 'true', 'projection.m.type' = 'date', 'projection.m.format' = 'MMMyy',
  'projection.m.range' = 'Oct23,Dec24', 'projection.m.interval' = '3',
  'storage.location.template' = 'months/m-${m}.d');

SELECT * FROM months;
--| 2	2024-04-01

CREATE EXTERNAL TABLE bad (n INT) PARTITIONED BY (k STRING) LOCATION 'months'
TBLPROPERTIES ('projection.enabled' = 'true');
-- error: SemanticError: needs the property projection.k.type
