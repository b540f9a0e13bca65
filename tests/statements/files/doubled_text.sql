-- A log beside its own gzip is read once, and a header inside a CSV file is no row.

-- file: rotating/a.log.1
--| one
--| two
-- file: rotating/a.log.1.gz
--| one
--| two
-- file: rotating/grown.log
--| three
--| four
-- file: rotating/grown.log.gz
--| three
-- file: rotating/unpacking.log
--| five
-- file: rotating/unpacking.log.gz
--| five
--| six
-- file: rotating/other.log
--| seven
-- file: rotating/other.log.gz
--| eight

CREATE EXTERNAL TABLE rotating (word STRING) LOCATION '{{dir}}/rotating';

SELECT count(*), count(DISTINCT word) FROM rotating;
--| 8	8

DELETE FROM rotating WHERE word IN ('one', 'five');
-- warning: 4 file(s)

SELECT count(*), count(DISTINCT word) FROM rotating;
--| 6	6

-- bytes: joined/a.csv
--| city,n\r\nOslo,1\r\n\xef\xbb\xbfcity,n\r\n"Lima\ncity,n\nPeru",2\r\ncity,n

CREATE EXTERNAL TABLE joined STORED AS CSV LOCATION '{{dir}}/joined';

SELECT length(city), n + 1 FROM joined;
--| 4	2
--| 16	3

CREATE TABLE written (a STRING, b STRING) STORED AS CSV;

INSERT INTO written VALUES ('a', 'b');

SELECT * FROM written;
--| a	b

-- Only a number with a doubtful mark is told of decimal.mark.

-- file: words/a.csv
--| name,n
--| ann,many
--| bob,1.234

CREATE EXTERNAL TABLE words (name STRING, n INT) STORED AS CSV LOCATION '{{dir}}/words';

SHOW REJECTS FROM words;
--| {{dir}}/words/a.csv	2	ann,many	the value of n is not a valid int
--| {{dir}}/words/a.csv	3	bob,1.234	the value of n is not a valid int; if it is like 1,234 or 1.234, set 'decimal.mark' to '.' or ','
