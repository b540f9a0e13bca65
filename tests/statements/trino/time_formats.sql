-- Times to and from text. The answers are those of Trino 434.

SET warre.dialect=trino;

SELECT date_format(TIMESTAMP '2021-01-03 00:07:09.123456', '%a %b %c %d %e %f %H %h %I %i %j %k %l %M %m %p %r %S %s %T %v %W %x %Y %y %% %q');
--| Sun Jan 1 03 3 123000 00 12 12 07 003 0 12 January 01 AM 12:07:09 AM 09 09 00:07:09 53 Sunday 2020 2021 21 % q

SELECT date_format(DATE '2021-01-03', '%D');
-- error: SemanticError: the date format '%D' has %D, which

SELECT date_format(DATE '2021-01-03', 'a%');
--| a

SELECT format_datetime(TIMESTAMP '2021-01-03 00:07:09.123456 America/Los_Angeles', 'G C Y x w e E EEEE y yy D M MM MMM MMMM d a K h H k m s S SSSSSS z Z ZZ ZZZ ''q''''x'' ''''');
--| AD 20 2021 2020 53 7 Sun Sunday 2021 21 3 1 01 Jan January 3 AM 0 12 0 24 7 9 1 123000 PST -0800 -08:00 America/Los_Angeles q'x '

SELECT format_datetime(TIMESTAMP '2021-01-03 00:07:09 +05:30', 'z ZZZ');
--| +05:30 +05:30

SELECT format_datetime(TIMESTAMP '2021-01-03 00:07:09', 'z Z ZZ ZZZ');
-- error: SemanticError: the pattern 'z Z ZZ ZZZ' shows

SELECT format_datetime(DATE '2021-01-03', 'yyyy-MM-ddTHH');
-- error: SemanticError: the date pattern 'yyyy-MM-ddTHH' has the unknown

SELECT format_datetime(DATE '2021-01-03', 'yyyy Z');
-- error: SemanticError: the pattern 'yyyy Z' shows a zone,

SELECT CAST(date_parse('5/3/24 2:07 pm', '%e/%c/%y %h:%i %p') AS varchar);
--| 2024-03-05 14:07:00.000

SELECT CAST(date_parse('69', '%y') AS varchar);
--| 2069-01-01 00:00:00.000

SELECT CAST(date_parse('2024-03-05 14:07:09.123456', '%Y-%m-%d %H:%i:%s.%f') AS varchar);
--| 2024-03-05 14:07:09.123

SELECT CAST(date_parse('2024-03-05 14:07:09.9996', '%Y-%m-%d %H:%i:%s.%f') AS varchar);
--| 2024-03-05 14:07:09.999

SELECT CAST(date_parse('20240305', '%Y%m%d') AS varchar);
--| 2024-03-05 00:00:00.000

SELECT CAST(date_parse('2024035', '%Y%m%d') AS varchar);
--| 2024-03-05 00:00:00.000

SELECT CAST(date_parse('2024-3-5', '%Y-%m-%d') AS varchar);
--| 2024-03-05 00:00:00.000

SELECT CAST(date_parse('2023-02-29', '%Y-%m-%d') AS varchar);
-- error: DataError: '2023-02-29' is no time in the format

SELECT CAST(date_parse('Tue, 05 MARCH 2024', '%a, %d %M %Y') AS varchar);
--| 2024-03-05 00:00:00.000

SELECT CAST(date_parse('Mon, 05 Mar 2024', '%a, %d %b %Y') AS varchar);
--| 2024-03-04 00:00:00.000

SELECT CAST(date_parse('2024 065', '%Y %j') AS varchar);
--| 2024-03-05 00:00:00.000

SELECT CAST(date_parse('2024 10', '%x %v') AS varchar);
--| 2024-03-04 00:00:00.000

SELECT CAST(date_parse('14:07', '%H:%i') AS varchar), CAST(date_parse('02-29', '%m-%d') AS varchar);
--| 1970-01-01 14:07:00.000	2000-02-29 00:00:00.000

SELECT CAST(date_parse('12:00', '%h:%i') AS varchar);
--| 1970-01-01 00:00:00.000

SELECT CAST(date_parse('13:00', '%h:%i') AS varchar);
-- error: DataError: '13:00' is no time in the format

SELECT CAST(date_parse('02:00 PM', '%H:%i %p') AS varchar);
--| 1970-01-01 02:00:00.000

SELECT CAST(date_parse(' 2024', '%Y') AS varchar);
-- error: DataError: ' 2024' is no time in the

SELECT CAST(date_parse('Mar  5', '%b %e') AS varchar);
-- error: DataError: is no time in the format

SELECT CAST(date_parse('2024-03-05t10', '%Y-%m-%dT%H') AS varchar);
--| 2024-03-05 10:00:00.000

SELECT CAST(date_parse('24-03-05', '%Y-%m-%d') AS varchar);
--| 0024-03-05 00:00:00.000

SELECT CAST(date_parse('', '%Y') AS varchar);
-- error: DataError: '' is no time in the format

SELECT CAST(date_parse('2024-03-05 10:00:60', '%Y-%m-%d %T') AS varchar);
-- error: DataError: '2024-03-05 10:00:60' is no time in the

SELECT CAST(date_parse(s, f) AS varchar)
FROM (VALUES ('2024', '%Y'), ('03 2023', '%m %Y'), (NULL, '%Y')) t(s, f);
--| 2024-01-01 00:00:00.000
--| 2023-03-01 00:00:00.000
--| NULL

SELECT CAST(try(date_parse(s, f)) AS varchar)
FROM (VALUES ('2024', '%Y'), ('x', '%m %Y'), (NULL, '%Y')) t(s, f);
--| 2024-01-01 00:00:00.000
--| NULL
--| NULL

SELECT CAST(parse_datetime('2024-03-05 10:00 +01:00', 'yyyy-MM-dd HH:mm ZZ') AS varchar);
--| 2024-03-05 10:00:00.000 +01:00

SELECT CAST(parse_datetime('2024-03-05 10:00 Z', 'yyyy-MM-dd HH:mm Z') AS varchar);
--| 2024-03-05 10:00:00.000 UTC

SELECT CAST(parse_datetime('2024-03-05 10:00 Asia/Tokyo', 'yyyy-MM-dd HH:mm ZZZ') AS varchar);
--| 2024-03-05 10:00:00.000 Asia/Tokyo

SELECT CAST(parse_datetime('2024-03-05 10:00 PST', 'yyyy-MM-dd HH:mm z') AS varchar);
--| 2024-03-05 10:00:00.000 America/Los_Angeles

SELECT CAST(parse_datetime('2024-03-05 10:00 UTC', 'yyyy-MM-dd HH:mm z') AS varchar);
--| 2024-03-05 10:00:00.000 UTC

SELECT CAST(parse_datetime('10:00:01.5', 'HH:mm:ss.SSS') AS varchar);
--| 1970-01-01 10:00:01.500 America/Los_Angeles

SELECT CAST(parse_datetime('2024-03-05', 'YYYY-MM-dd') AS varchar);
--| 2024-03-05 00:00:00.000 America/Los_Angeles

SELECT CAST(parse_datetime('2024-03-05', 'YYYY-MM-DD') AS varchar);
--| 2024-01-05 00:00:00.000 America/Los_Angeles

SELECT CAST(parse_datetime('2024-03-05', 'yyyy-mm-dd') AS varchar);
--| 2024-01-05 00:03:00.000 America/Los_Angeles

SELECT CAST(from_iso8601_timestamp('2024-03-05T10') AS varchar);
--| 2024-03-05 10:00:00.000 America/Los_Angeles

SELECT CAST(from_iso8601_timestamp('2024-03-05T10:00+0530') AS varchar);
--| 2024-03-05 10:00:00.000 +05:30

SELECT CAST(from_iso8601_timestamp('20240305T100000Z') AS varchar);
-- error: DataError: '20240305T100000Z' is no time in the format

SELECT CAST(from_iso8601_timestamp('2024-03-05T10:00:00.9999Z') AS varchar);
--| 2024-03-05 10:00:00.999 UTC

SELECT CAST(from_iso8601_timestamp('2024-03-05T10:00:00,5-00:00') AS varchar);
--| 2024-03-05 10:00:00.500 UTC

SELECT CAST(from_iso8601_timestamp('2024-W10-2T10:00Z') AS varchar);
--| 2024-03-05 10:00:00.000 UTC

SELECT CAST(from_iso8601_timestamp('2024') AS varchar);
--| 2024-01-01 00:00:00.000 America/Los_Angeles

SELECT CAST(from_iso8601_timestamp_nanos('2024-03-05T10:00:00.123456Z') AS varchar);
--| 2024-03-05 10:00:00.123456000 UTC

SELECT from_iso8601_date('2024-03');
--| 2024-03-01

SELECT from_iso8601_date('2024-03-05T10:00');
-- error: DataError: '2024-03-05T10:00' is no time in the format

SELECT to_iso8601(TIMESTAMP '2024-03-05 10:00:00'), to_iso8601(from_unixtime(0));
--| 2024-03-05T10:00:00	1969-12-31T16:00:00.000-08:00

SELECT to_iso8601(from_iso8601_timestamp('2024-03-05T10:00+05:30'));
--| 2024-03-05T10:00:00.000+05:30

SELECT to_iso8601(CAST('2024-03-05' AS timestamp)), CAST(from_unixtime(1.0005) AS varchar);
--| 2024-03-05T00:00:00.000	1969-12-31 16:00:01.001 America/Los_Angeles

SELECT CAST(from_unixtime(0, 5, 30) AS varchar), CAST(from_unixtime(0, -5, -30) AS varchar);
--| 1970-01-01 05:30:00.000 +05:30	1969-12-31 18:30:00.000 -05:30

SELECT CAST(from_unixtime(0, 'nowhere') AS varchar);
-- error: DataError: 'nowhere' is no time zone

SELECT CAST(from_unixtime_nanos(1500000) AS varchar);
--| 1969-12-31 16:00:00.001500000 America/Los_Angeles

SELECT to_unixtime(TIMESTAMP '2024-03-05 10:00:00.123456');
--| 1.709661600123456E9

SELECT CAST(TIMESTAMP '2024-03-05 10:00' AT TIME ZONE 'Asia/Tokyo' AS varchar);
--| 2024-03-06 03:00:00 Asia/Tokyo

SELECT CAST(TIMESTAMP '2024-03-05 10:00 UTC' AT TIME ZONE INTERVAL '2' HOUR AS varchar);
--| 2024-03-05 12:00:00 +02:00

SELECT CAST(with_timezone(TIMESTAMP '2024-03-05 10:00', '-03:00') AS varchar);
--| 2024-03-05 10:00:00 -03:00

SELECT timezone_hour(TIMESTAMP '2024-03-05 10:00'), current_timezone(), typeof(localtimestamp);
--| -8	America/Los_Angeles	timestamp(3)

SELECT typeof(current_timestamp(6)), typeof(TIMESTAMP '2024-03-05 10:00');
--| timestamp(6) with time zone	timestamp(0)

SELECT last_day_of_month(TIMESTAMP '2024-02-29 23:00 -08:00'), human_readable_seconds(0);
--| 2024-02-29	0 seconds

SELECT human_readable_seconds(-1234567.5), CAST(parse_duration('1.5 h') AS varchar);
--| 2 weeks, 6 hours, 56 minutes, 8 seconds	0 01:30:00.000

SELECT TIMESTAMP '2024-03-05 10:00' = TIMESTAMP '2024-03-05 10:00 UTC';
--| false

SELECT DATE '2024-03-05' < TIMESTAMP '2024-03-05 03:00 UTC';
--| false

SELECT CAST(greatest(TIMESTAMP '2024-03-05 10:00 +03:00', TIMESTAMP '2024-03-05 09:00 UTC') AS varchar);
--| 2024-03-05 09:00:00 UTC

SELECT format_datetime(TIMESTAMP '2020-05-10 12:34:56.5559', 'ss.SSS');
--| 56.556
