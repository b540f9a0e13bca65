-- Clocks in Los Angeles showed 01:00 to 02:00 twice on 3 November 2024.
CREATE TABLE hits (id INT, ts TIMESTAMP WITH LOCAL TIME ZONE);

INSERT INTO hits VALUES (1, '2024-11-03T08:30:00Z'), (2, '2024-11-03 01:30 -08:00'),
  (3, '2024-11-03 22:45');

SELECT ts, hour(ts), to_date(ts), unix_timestamp(ts), CAST(ts AS BIGINT) FROM hits;
--| 2024-11-03 01:30:00	1	2024-11-03	1730622600	1730622600
--| 2024-11-03 01:30:00	1	2024-11-03	1730626200	1730626200
--| 2024-11-03 22:45:00	22	2024-11-03	1730702700	1730702700

SELECT date_format(floor_hour(ts), 'HH:mm Z'), count(*) FROM hits GROUP BY floor_hour(ts);
--| 01:00 -0700	1
--| 01:00 -0800	1
--| 22:00 -0800	1

SELECT max(ts) - min(ts), min(ts) + INTERVAL 1 HOUR, max(ts) - INTERVAL 1 MONTH,
  floor_day(max(ts)), count(DISTINCT ts), CAST(avg(ts) AS BIGINT) FROM hits;
--| 0 22:15:00.000000000	2024-11-03 01:30:00	2024-10-03 22:45:00	2024-11-03 00:00:00	3	1730650500

SELECT from_utc_timestamp(ts, 'Europe/Paris'), to_utc_timestamp(ts, 'America/Los_Angeles'),
  date_format(ts, "yyyy-MM-dd'T'HH:mm:ss'Z'") FROM hits WHERE id = 2;
--| 2024-11-03 10:30:00	2024-11-03 09:30:00	2024-11-03T09:30:00Z

SELECT concat(ts, '!'), printf('%s', ts), array(ts), substr(ts, 1, 13), date_add(ts, 1),
  datediff(ts, '2024-11-01'), last_day(ts), trunc(ts, 'MM'), add_months(ts, 1),
  nullif(ts, '2024-11-03 22:45'), coalesce(ts, DATE '2020-01-01') FROM hits WHERE id = 3;
--| 2024-11-03 22:45:00!	2024-11-03 22:45:00	["2024-11-03 22:45:00"]	2024-11-03 22	2024-11-04	2	2024-11-30	2024-11-01	2024-12-03	NULL	2024-11-03 22:45:00

SELECT id FROM hits WHERE ts > '2024-11-03 01:45-07:00' AND ts < DATE '2024-11-04'
  AND ts <> TIMESTAMP '2024-11-03 22:45';
--| 2

SELECT id, count(*) OVER (ORDER BY ts RANGE 1800 PRECEDING) FROM hits;
--| 1	1
--| 2	1
--| 3	1

SELECT TRANSFORM (ts, ts, '2024-11-04T06:45Z') USING 'cat'
  AS (seen STRING, back TIMESTAMP WITH LOCAL TIME ZONE, zoned TIMESTAMP) FROM hits WHERE id = 3;
--| 2024-11-03 22:45:00	2024-11-03 22:45:00	2024-11-03 22:45:00

CREATE TABLE hourly (id INT) PARTITIONED BY (hr TIMESTAMP);

INSERT INTO hourly SELECT id, floor_hour(ts) FROM hits WHERE id = 3;

SELECT * FROM hourly;
--| 3	2024-11-03 22:00:00

-- An instant that lands in a plain TIMESTAMP takes the session's zone.
CREATE TABLE clocks (ts TIMESTAMP, seen TIMESTAMP DEFAULT current_timestamp);

SET hive.test.currenttimestamp=2024-11-03 23:00:00;

INSERT INTO clocks (ts) SELECT ts FROM hits WHERE id = 3;

SELECT c.*, id FROM clocks c JOIN hits h ON c.ts = h.ts
WHERE c.ts > current_timestamp - INTERVAL 20 MINUTES AND h.ts > current_timestamp - INTERVAL 1 HOUR;
--| 2024-11-03 22:45:00	2024-11-03 23:00:00	3

SET TIME ZONE 'Asia/Kolkata';

SELECT ts, floor_hour(ts), day(ts) FROM hits WHERE id = 3;
--| 2024-11-04 12:15:00	2024-11-04 12:00:00	4
