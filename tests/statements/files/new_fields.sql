-- Fields that appear after CREATE: the warning, the refusal to rewrite, and REFRESH COLUMNS.
-- With the optimizer off every column is read, which gives more warnings.
-- settings: default only

-- file: events/day=1/a.json
--| {"id": 1, "level": "info", "req": {"path": "/"}, "user_id": "ann", "day": 1, "n": 1}

CREATE EXTERNAL TABLE events STORED AS JSON LOCATION '{{dir}}/events';

SELECT count(*) FROM events;
--| 1

-- file: events/day=2/b.json
--| {"id": 2.5, "severity": "error", "req": {"path": "/a", "ms": 7}, "user-id": "bob", "n": null}
--| {"id": 3}

SELECT count(level) FROM events;
--| 1
-- warning: default.events has no column for the fields 'severity', 'user-id', as in {{dir}}/events/day=2/b.json

SELECT count(req.path) FROM events;
--| 2
-- warning: 'ms'

ALTER TABLE events REFRESH COLUMNS;

SELECT id, severity, req.ms, user_id, user_id_2, n + 1 FROM events;
--| 1.0	NULL	NULL	ann	NULL	2
--| 2.5	error	7	NULL	bob	NULL
--| 3.0	NULL	NULL	NULL	NULL	NULL

-- A file is rewritten only if the table carries all its fields.

-- file: people/a.json
--| {"id": 1}
--| {"id": 2}
-- file: people/b.json
--| {"id": 3}
--| {"id": 4, "note": "keep me"}

CREATE EXTERNAL TABLE people (id INT) STORED AS JSON LOCATION '{{dir}}/people'
TBLPROPERTIES ('text.ignore.extra.fields' = 'true');

DELETE FROM people WHERE id = 3;
-- error: DataError: b.json, since default.people has no column for the field 'note'

UPDATE people SET id = 0 WHERE id = 3;
-- error: DataError: REFRESH COLUMNS

MERGE INTO people USING (SELECT 3 AS id) s ON people.id = s.id WHEN MATCHED THEN DELETE;
-- error: DataError: 'note'

DELETE FROM people WHERE id = 1;
-- warning: trash

ALTER TABLE people REFRESH COLUMNS;

DELETE FROM people WHERE id = 3;
-- warning: trash

SELECT * FROM people;
--| 2	NULL
--| 4	keep me

-- CSV

-- file: sales/a.csv
--| Shop Id,Day,Total,
--| 1,2024-01-31,5,

CREATE EXTERNAL TABLE sales (shopid INT, day DATE, total DECIMAL(8, 2)) STORED AS CSV
LOCATION '{{dir}}/sales';

-- file: sales/b.csv
--| Shop Id,Region,Day,Total
--| x2,north,2024-02-01 10:00:00,7.5

DELETE FROM sales WHERE total = 7.5;
-- error: DataError: cannot rewrite
-- warning: 'region'
-- warning: could not be read

ALTER TABLE sales REFRESH COLUMNS;

SELECT shopid, day, total, nullif(region, '') FROM sales;
--| 1	2024-01-31 00:00:00	5.00	NULL
--| x2	2024-02-01 10:00:00	7.50	north

-- A changed log format

-- file: web/a.log
--| 192.0.2.1 200

CREATE EXTERNAL TABLE web STORED AS LOG LOCATION '{{dir}}/web'
TBLPROPERTIES ('log.format' = '$remote_addr $status');

-- file: web/a.log
--| 200 example.com

ALTER TABLE web SET TBLPROPERTIES ('log.format' = '$status $http_host');
-- warning: until ALTER TABLE default.web REFRESH COLUMNS

ALTER TABLE web REFRESH COLUMNS;
-- warning: no longer has

SELECT * FROM web;
--| 200	example.com

ALTER TABLE web SET TBLPROPERTIES ('log.format' = 'nonsense');
-- error: SemanticError: there is no log format

CREATE TABLE plain (s STRING) STORED AS TEXTFILE;

ALTER TABLE plain REFRESH COLUMNS;
-- error: SemanticError: do not name their columns

-- logfmt

-- file: pairs/a.log
--| ts=2024-01-31T10:00:00Z level=info n=1

CREATE EXTERNAL TABLE pairs STORED AS LOG LOCATION '{{dir}}/pairs';

-- file: pairs/b.log
--| ts=2024-01-31T10:00:01Z Log.Level=error n=2 msg="a b=c"

SELECT count(level) FROM pairs;
--| 1
-- warning: the fields 'Log.Level', 'msg', as in

ALTER TABLE pairs REFRESH COLUMNS;

SELECT n + 1, log_level, msg FROM pairs;
--| 2	NULL	NULL
--| 3	error	a b=c

-- A JSON log whose level was renamed

-- file: service/a.log
--| {"time": "2024-01-31T10:00:00Z", "level": "info", "msg": "up"}

CREATE EXTERNAL TABLE service STORED AS LOG LOCATION '{{dir}}/service';

-- file: service/b.log
--| {"time": "2024-01-31T10:00:01Z", "severity": "error", "msg": "down"}

SELECT count(level) FROM service;
--| 1
-- warning: the field 'severity'

ALTER TABLE service REFRESH COLUMNS;

SELECT level, message FROM service;
--| info	up
--| error	down

-- file: prices/a.csv
--| id,price
--| 1,2.5

CREATE EXTERNAL TABLE prices STORED AS CSV LOCATION '{{dir}}/prices';

-- file: prices/b.csv
--| id,discount
--| 2,0.1

SELECT id, price FROM prices;
--| 1	2.5
--| 2	NULL
-- warning: 'discount'

ALTER TABLE prices REFRESH COLUMNS;

SELECT id, price, discount FROM prices;
--| 1	2.5	NULL
--| 2	NULL	0.1

-- file: titled/a.csv
--| Sales in March
--| id,name
--| 1,a

CREATE EXTERNAL TABLE titled STORED AS CSV LOCATION '{{dir}}/titled';

UPDATE titled SET name = 'b';
-- error: DataError: 'Sales in March' above its header
