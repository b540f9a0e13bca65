-- A parser's aware datetime is an instant, and a naive one is a clock in the session's zone.

-- file: clocks.py
--| from datetime import datetime
--| def parse(line: str) -> tuple:
--|     moment = datetime.fromisoformat(line)
--|     return moment, moment if moment.tzinfo else None

-- file: times/a.txt
--| 2024-11-03T09:30:00Z
--| 2024-11-03T12:00:00

ADD FILE clocks.py;
CREATE EXTERNAL TABLE times (clock TIMESTAMP, instant TIMESTAMP WITH LOCAL TIME ZONE)
ROW FORMAT SERDE 'python:clocks.parse' LOCATION '{{dir}}/times';

SELECT clock, from_utc_timestamp(instant, 'UTC') FROM times;
--| 2024-11-03 01:30:00	2024-11-03 09:30:00
--| 2024-11-03 12:00:00	NULL

SET TIME ZONE 'Asia/Kolkata';
SELECT clock, from_utc_timestamp(instant, 'UTC') FROM times;
--| 2024-11-03 15:00:00	2024-11-03 09:30:00
--| 2024-11-03 12:00:00	NULL
