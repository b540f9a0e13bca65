-- COPY and to_json write each name as the query or the file did.

-- file: events.json
--| {"userId": 1, "Geo": {"cityName": "Oslo"}}

-- file: prices.csv
--| Zip Code,Unit Price ($)
--| a,2

COPY 'events.json' TO 'events.parquet';
COPY (SELECT *, 7 AS Code, {'innerKey': 1} AS "HTTP status" FROM 'events.parquet') TO 'out.json';
SELECT * FROM 'out.json' STORED AS TEXTFILE;
--| {"userId":1,"Geo":{"cityName":"Oslo"},"Code":7,"HTTP status":{"innerKey":1}}

COPY (SELECT *, 1 AS Part, 2 AS part FROM 'prices.csv') TO 'out.csv' WITH CSV HEADER DELIMITER ';';
SELECT * FROM 'out.csv' STORED AS TEXTFILE;
--| Zip Code;Unit Price ($);Part;part_2
--| a;2;1;2

COPY (SELECT userid AS UserID, geo, 5 AS Part FROM 'events.json') TO 'parts' (PARTITION_BY Part);
SELECT userid, geo.cityname, part FROM 'parts';
--| 1	Oslo	5

SELECT to_json(geo), to_json(struct(userId, 2 AS Two)), to_json(named_struct('aB', 1)),
  to_json(named_struct('Ab', 1)), to_json(from_json('{"xY": 1}', 'xY INT'))
FROM 'events.json';
--| {"cityName":"Oslo"}	{"userId":1,"Two":2}	{"aB":1}	{"Ab":1}	{"xY":1}

-- Names that differ only in letter case would read back as one.

-- file: cased.json
--| {"s": {"B": 1, "b": 2}}

COPY 'cased.json' TO 'cased.parquet';
SELECT s FROM 'cased.parquet';
--| {"b":1,"b_2":2}
