CREATE TABLE hosts AS SELECT explode(array('10.1.2.3', '11.0.0.0', '::ffff:10.9.9.9', '2001:DB8::1', '[::1]', '10.1.2.256', '-', NULL)) AS ip;

SELECT ip, ip_in_network(ip, '10.0.0.0/8'), ip_in_network(ip, '2001:db8::/32'), ip_network(ip, 20), ip_network(ip, 24, 48) FROM hosts;
--| -	NULL	NULL	NULL	NULL
--| 10.1.2.256	NULL	NULL	NULL	NULL
--| 10.1.2.3	true	false	10.1.0.0/20	10.1.2.0/24
--| 11.0.0.0	false	false	11.0.0.0/20	11.0.0.0/24
--| 2001:DB8::1	false	true	2001::/20	2001:db8::/48
--| ::ffff:10.9.9.9	true	false	10.9.0.0/20	10.9.9.0/24
--| NULL	NULL	NULL	NULL	NULL
--| [::1]	false	false	::/20	::/48

SELECT net, count(*) FROM hosts JOIN (VALUES ('10.1.2.3'), ('0.0.0.0/0'), ('::/0'), ('junk')) n (net) ON ip_in_network(ip, net) GROUP BY net;
--| 0.0.0.0/0	3
--| 10.1.2.3	1
--| ::/0	2

SELECT ip_network('10.1.2.3', 0), ip_network('10.1.2.3', 64), ip_network('10.1.2.3', NULL);
--| 0.0.0.0/0	10.1.2.3/32	NULL

SELECT ip_in_network(ip, '10.0.0.0/33') FROM hosts;
-- error: SemanticError: ip_in_network cannot use '10.0.0.0/33': write a network as '10.0.0.0/8' or '2001:db8::/32'

SELECT parse_user_agent(agent) FROM (VALUES
  ('Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36'),
  ('Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1'),
  ('Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)'),
  ('curl/8.5.0'), ('-'), (NULL)
) t (agent);
--| NULL
--| {"browser":"Chrome","browser_version":"126.0","system":"Windows","system_version":"10","device":null,"is_bot":false}
--| {"browser":"Googlebot","browser_version":"2.1","system":null,"system_version":null,"device":null,"is_bot":true}
--| {"browser":"Mobile Safari","browser_version":"17.5","system":"iOS","system_version":"17.5","device":"iPhone","is_bot":false}
--| {"browser":"curl","browser_version":"8.5","system":null,"system_version":null,"device":null,"is_bot":true}
--| {"browser":null,"browser_version":null,"system":null,"system_version":null,"device":null,"is_bot":false}

SELECT message_template(m), count(*) FROM (VALUES
  ('timeout after 30ms on 10.0.0.5:443'), ('timeout after 1.5ms on 192.168.10.200:80'),
  ('timeout after 7ms on fe80::1'),
  ('no order 550e8400-e29b-41d4-a716-446655440000 for ann@example.com'),
  ('no order ABCDEFAB-1234-4abc-8def-00000000000a for b2@mail.example.org'),
  ('commit 9fceb02 at 2024-05-17T10:30:00Z'), ('commit 1234567 at 2023-01-01 00:00:00.123'),
  ('commit deadbeef at 2024-05-17'),
  ('block blk_-160899968 of worker-3'), ('block blk_7503483334 of worker-12'),
  ('std::vector failed'), (NULL)
) t (m) GROUP BY 1;
--| NULL	1
--| block blk_<n> of worker-<n>	2
--| commit <n> at <time>	3
--| no order <id> for <email>	2
--| std::vector failed	1
--| timeout after <n>ms on <ip>	3

SELECT time_bucket(INTERVAL 5 MINUTES, t), time_bucket(INTERVAL '7 days', t), time_bucket(INTERVAL 3 MONTHS, t) FROM (VALUES (TIMESTAMP '2024-05-17 10:34:59.9'), (TIMESTAMP '1969-12-31 23:59:00'), (NULL)) v (t);
--| 1969-12-31 23:55:00	1969-12-29 00:00:00	1969-10-01 00:00:00
--| 2024-05-17 10:30:00	2024-05-13 00:00:00	2024-04-01 00:00:00
--| NULL	NULL	NULL

SELECT time_bucket(INTERVAL 1 HOUR, '2024-05-17 10:04:00', '2024-01-01 00:15:00'), time_bucket(INTERVAL 1 MONTH, '2024-05-10 10:00:00', '2024-01-15 09:00:00'), time_bucket(INTERVAL 1 DAY, DATE '2024-05-17');
--| 2024-05-17 09:15:00	2024-04-15 09:00:00	2024-05-17

-- The hour that clocks show twice is two buckets, and its day is one.
SELECT count(DISTINCT time_bucket(INTERVAL 1 HOUR, t)), count(DISTINCT date_trunc('hour', t)), count(DISTINCT time_bucket(INTERVAL 1 DAY, t)), min(date_trunc('day', t)) FROM (VALUES (timestamp_seconds(1730622600)), (timestamp_seconds(1730626200))) v (t);
--| 2	2	1	2024-11-03 00:00:00

SELECT time_bucket(INTERVAL 0 MINUTES, now());
-- error: SemanticError: time_bucket needs an interval that is longer than zero

SELECT time_bucket('5 minutes', TIMESTAMP '2024-05-17 10:34:59');
--| 2024-05-17 10:30:00

SELECT time_bucket(now(), INTERVAL 5 MINUTES);
-- error: SemanticError: time_bucket takes (interval, timestamp, [timestamp]), but was given (timestamp with local time zone, interval_day_time)
