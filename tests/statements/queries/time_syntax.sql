CREATE TABLE events (id INT, ts TIMESTAMP, n INT);
INSERT INTO events VALUES
  (1, '2024-02-29 12:00:00', 5), (2, '2024-03-30 23:00:00', NULL), (3, '2024-03-31 01:00:00', 7),
  (4, '2024-04-30 02:00:00', NULL), (5, NULL, 9);

SELECT ts - INTERVAL '7 days', ts + INTERVAL '1 hour 30 minutes', ts + '1 day 01:30'::INTERVAL
FROM events WHERE id = 1;
--| 2024-02-22 12:00:00	2024-02-29 13:30:00	2024-03-01 13:30:00

SELECT id * INTERVAL 1 DAY, INTERVAL 1 DAY / 7, INTERVAL 1 MONTH * 1.5, INTERVAL 1 DAY / 0
FROM events WHERE id = 2;
--| 2 00:00:00.000000000	0 03:25:42.857143000	0-2	NULL

SELECT INTERVAL 1 DAY * INTERVAL 1 DAY;
-- error: SemanticError: an interval and a number

SELECT ts AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo', extract(epoch FROM ts AT TIME ZONE 'UTC'),
  extract(doy FROM ts), extract(isodow FROM ts)
FROM events WHERE id = 1;
--| 2024-02-29 21:00:00	1.709208E9	60	4

SELECT id, lag(n) IGNORE NULLS OVER w, lead(n, 2, 0 IGNORE NULLS) OVER w,
  last_value(n IGNORE NULLS) OVER w
FROM events WINDOW w AS (ORDER BY id);
--| 1	NULL	9	5
--| 2	5	9	5
--| 3	5	0	7
--| 4	7	0	7
--| 5	7	0	9

SELECT id, sum(id) OVER (ORDER BY ts RANGE INTERVAL '2 hours' PRECEDING) FROM events;
--| 5	5
--| 1	1
--| 2	2
--| 3	5
--| 4	4

SELECT id, sum(id) OVER (ORDER BY ts RANGE INTERVAL 1 MONTH PRECEDING),
  sum(id) OVER (ORDER BY date(ts) DESC RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND INTERVAL 1 DAY PRECEDING)
FROM events;
--| 4	9	NULL
--| 3	6	4
--| 2	2	7
--| 1	1	NULL
--| 5	5	5

-- At a month's end, a later row's frame can start earlier.
SELECT hour(ts), count(DISTINCT ts) OVER (
  ORDER BY ts RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND INTERVAL 20 DAYS PRECEDING)
FROM (SELECT ts FROM events WHERE id < 4 UNION ALL SELECT TIMESTAMP '2024-03-30 02:00:00');
--| 12	0
--| 2	1
--| 23	0
--| 1	1
