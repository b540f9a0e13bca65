-- settings: default only
SET hive.test.currenttimestamp=2025-03-01 00:30:00;
SET hivevar:least=3;
CREATE TABLE t (n INT, dt STRING);

CREATE SCHEDULED QUERY a CRON '0 */10 * * * ? *' DEFINED AS INSERT INTO t VALUES (${least}, '${scheduled_date}');
CREATE SCHEDULED QUERY b EVERY 2 DAYS AT '2:15' DISABLED AS SELECT 1;
CREATE SCHEDULED QUERY IF NOT EXISTS b EVERY MINUTE AS SELECT 2;
SHOW SCHEDULED QUERIES;
--| a	CRON '0 */10 * * * ? *'	2025-03-01 00:40:00	NULL	INSERT INTO t VALUES (3, '${scheduled_date}')
--| b	EVERY 2 DAYS AT '02:15:00'	disabled	NULL	SELECT 1

ALTER SCHEDULED QUERY b EVERY HOUR OFFSET BY '0:07:30';
ALTER SCHEDULED QUERY b ENABLE;
ALTER SCHEDULED QUERY b DEFINED AS SELECT n FROM t;
SELECT schedule_name, enabled, catch_up, next_execution, time_zone FROM information_schema.scheduled_queries;
--| a	true	ALL	2025-03-01 00:40:00	America/Los_Angeles
--| b	true	LATEST	2025-03-01 01:07:30	America/Los_Angeles

ALTER SCHEDULED QUERY b BACKFILL FROM '2025-02-28 22:00' TO '2025-02-28';
SELECT scheduled_time, cause, state, elapsed FROM information_schema.scheduled_executions;
--| 2025-02-28 22:07:30	backfill	INITED	NULL
--| 2025-02-28 23:07:30	backfill	INITED	NULL

-- Disabling a schedule calls off the runs that wait.
ALTER SCHEDULED QUERY b DISABLE;
SELECT state FROM information_schema.scheduled_executions;

CREATE OR REPLACE SCHEDULED QUERY b EVERY 5 SECONDS AS SELECT 5;
DROP SCHEDULED QUERY a;
DROP SCHEDULED QUERY IF EXISTS a;
SELECT query FROM information_schema.scheduled_queries;
--| SELECT 5

CREATE SCHEDULED QUERY b EVERY DAY AS SELECT 1;
-- error: SemanticError: already exists
DROP SCHEDULED QUERY a;
-- error: SemanticError: scheduled query
CREATE SCHEDULED QUERY c AS SELECT 1;
-- error: ParseError: expected CRON or EVERY
CREATE SCHEDULED QUERY c EVERY 0 SECONDS AS SELECT 1;
-- error: ParseError: a number from 1 to 9999
CREATE SCHEDULED QUERY c EVERY DAY AS;
-- error: ParseError: expected a statement
CREATE SCHEDULED QUERY c CRON '0 0 0 30 2 ?' AS SELECT 1;
-- error: SemanticError: no time that is yet to come
CREATE SCHEDULED QUERY c EVERY DAY AS SELECT * FROM missing;
-- error: SemanticError: missing
CREATE SCHEDULED QUERY c EVERY DAY AS SELECT '${scheduled_tim}';
-- error: SemanticError: is not set
ALTER SCHEDULED QUERY b BACKFILL FROM '2025-01-01' TO '2025-02-01';
-- error: SemanticError: more than 10,000 runs
ALTER SCHEDULED QUERY b BACKFILL FROM '2025-04-01' TO '2025-04-02';
-- error: SemanticError: no time in that range
ALTER SCHEDULED QUERY b BACKFILL FROM 'yesterday' TO 'now';
-- error: ParseError: such as '2025-03-01'

CREATE TEMPORARY TABLE scratch (n INT);
CREATE SCHEDULED QUERY c EVERY DAY AS SELECT * FROM scratch;
-- error: SemanticError: is temporary

CREATE SCHEDULED QUERY c EVERY DAY AS SELECT * FROM '${scheduled_date}.csv';
-- error: SemanticError: is a relative path
CREATE SCHEDULED QUERY c EVERY DAY AS COPY t TO 'report.csv';
-- error: SemanticError: is a relative path
CREATE SCHEDULED QUERY c EVERY DAY AS INSERT OVERWRITE DIRECTORY 'out' SELECT 1;
-- error: SemanticError: is a relative path

-- A later day's file need not exist yet.
CREATE SCHEDULED QUERY c EVERY DAY AS SELECT * FROM '{{dir}}/${scheduled_date}.csv';
-- warning: would fail if it ran now
