import gzip
import os
from datetime import UTC, datetime

import pytest

from warre import NotSupportedError, ProgrammingError

COMMON = '10.0.0.1 - ada [01/Mar/2025:12:00:00 +0200] "GET /a?b=1 HTTP/1.1" 200 17'
COMBINED = f'{COMMON} "-" "curl/8"'
TEN = datetime(2025, 3, 1, 10, tzinfo=UTC)
ALB = (
    "https 2025-03-01T10:00:00.000000Z app/shop/1 2001:db8::1:2817 - -1 -1 -1 503 - 34 366 "
    '"GET https://example.com:443/ HTTP/1.1" "curl/8" ECDHE-RSA TLSv1.2 arn:group "Root=1-5"'
)
ALB_NOW = (
    f'{ALB} "example.com" "arn:cert" 1 2025-03-01T09:59:59.000000Z "forward" "-" "-" '
    '"10.0.0.2:80" "200" "-" "-" TID_1'
)
S3 = (
    "79a5 photos [01/Mar/2025:10:00:00 +0000] 192.0.2.3 arn:aws:iam::1:user/ada 3E57 "
    'REST.GET.OBJECT a.jpg "GET /photos/a.jpg HTTP/1.1" 200 - 113 113 7 - "-" "S3Console/0.4" -'
)
S3_NOW = f"{S3} s9lz= SigV4 ECDHE-RSA AuthHeader photos.example.com TLSV1.2 - Yes"
CLOUDFRONT = (
    "2025-03-01 10:00:00 LAX1 392 192.0.2.1 GET d1.example.net /index.html 200 - "
    "Mozilla/5.0%20(Windows;%20U)%20Firefox/3.0 - - Hit SOX4=="
).replace(" ", "\t")
TRACE = "failed\njava.io.IOException: no\n\tat a.B.c(B.java:1)\n\nCaused by: x"


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def read(con, logs):
    def read(text, columns="*", format=None, declared="", **properties):
        if text is not None:
            (logs / "a.log").write_bytes(text.encode())
        given = {"log.format": format or "", "log.time.zone": "UTC"}
        given |= {f"log.{key.replace('_', '.')}": value for key, value in properties.items()}
        con.sql(
            f"CREATE EXTERNAL TABLE t {declared} STORED AS LOG LOCATION ? "
            f"TBLPROPERTIES ({', '.join(['? = ?'] * len(given))})",
            [str(logs), *(text for pair in given.items() for text in pair)],
        )
        return con.sql(f"SELECT {columns} FROM t").fetchall()

    return read


def rejected_lines(con):
    return [row[1] for row in con.sql("SHOW REJECTS FROM t").fetchall()]


def test_a_combined_log_has_typed_columns(read):
    request = ("GET", "/a?b=1", "HTTP/1.1", 200, 17, None, "curl/8", "GET /a?b=1 HTTP/1.1")
    assert read(COMBINED) == [("10.0.0.1", None, "ada", TEN, *request, None)]


def test_odd_lines_of_an_access_log(read):
    changes = [
        ("10.0.0.1", "::1"),
        ("10.0.0.1", "10.0.0.1, 10.0.0.2"),
        ("ada", "Ada King"),
        ("curl/8", r"a \"b\" \x22c\x22 \\"),
        ('"curl/8"', '"curl/8" "1.2.3.4" 0.003'),
        (' "-" "curl/8"', ""),
        ("GET /a?b=1 HTTP/1.1", "-"),
        ("GET /a?b=1 HTTP/1.1", r"\x16\x03 \x01"),
        ("/a?b=1", "/a b"),
        (" HTTP/1.1", ""),
    ]
    text = "\n".join(COMBINED.replace(*change) for change in changes)
    assert read(text, "host, username, url, agent") == [
        ("::1", "ada", "/a?b=1", "curl/8"),
        ("10.0.0.1, 10.0.0.2", "ada", "/a?b=1", "curl/8"),
        ("10.0.0.1", "Ada King", "/a?b=1", "curl/8"),
        ("10.0.0.1", "ada", "/a?b=1", 'a "b" "c" \\'),
        ("10.0.0.1", "ada", "/a?b=1", "curl/8"),
        ("10.0.0.1", "ada", "/a?b=1", None),
        ("10.0.0.1", "ada", None, "curl/8"),
        ("10.0.0.1", "ada", None, "curl/8"),
        ("10.0.0.1", "ada", "/a b", "curl/8"),
        ("10.0.0.1", "ada", "/a?b=1", "curl/8"),
    ]


@pytest.mark.filterwarnings("ignore:.*could not be read")
def test_bad_lines_are_named_and_empty_ones_are_no_rows(read, con):
    lines = ["a title", "", COMBINED, COMBINED[:-2], COMBINED.replace("01/", "41/"), COMBINED]
    assert read("\r\n".join(lines), "ts") == [(None,), (TEN,), (None,), (None,), (TEN,)]
    assert rejected_lines(con) == [1, 4, 5]


@pytest.mark.parametrize(
    ("text", "columns", "row"),
    [
        (COMMON, "ts, bytes", (TEN, 17)),
        (f"\0\0{COMBINED}", "host, agent", ("10.0.0.1", "curl/8")),
        ("\x1b[2m2025-03-01 10:00:00\x1b[0m \x1b[32mINFO\x1b[m x", "*", (TEN, "INFO", "x")),
        (f"shop:443 {COMBINED}", "server_name, server_port, host", ("shop", 443, "10.0.0.1")),
        (ALB, "ts, client_ip, client_port, target_ip", (TEN, "2001:db8::1", 2817, None)),
        (f'{ALB_NOW} "new"', "elb_status_code, conn_trace_id", (503, "TID_1")),
        (S3, "ts, key, bytes, tls_version", (TEN, "a.jpg", 113, None)),
        (f"{S3_NOW} new".replace('"-"', "-"), "agent, acl_required", ("S3Console/0.4", "Yes")),
        (f"#Version: 1.0\n{CLOUDFRONT}", "ts, sc_bytes, c_port", (TEN, 392, None)),
        ("#Fields: date time sc-status\n2025-03-01 10:00:00 404", "*", (TEN, 404)),
        (
            r'<165>1 2025-03-01T03:00:00-07:00 h su - ID47 [a@1 b="c\]"] hi',
            "*",
            (TEN, "h", "su", None, "local4", "notice", "ID47", r'[a@1 b="c\]"]', "hi"),
        ),
        ("<34>1 - - - - - -", "ts, severity, message", (None, "crit", None)),
        ("2025-03-01T10:00:00+00:00 h cron[7]: a: b", "ts, pid, message", (TEN, "7", "a: b")),
        ("Mar  1 10:00:00 h postfix/smtpd[7]: a", "host, app", ("h", "postfix/smtpd")),
        ("Mar  1 10:00:00 h said it twice", "app, message", (None, "said it twice")),
        ("Mar  1 10:00:00 sshd[7]: a", "host, app, message", (None, "sshd", "a")),
        (
            r'time=2025-03-01T10:00:00Z msg="a \"n=2\"" n=1 http.took=0.5 id=007 cached',
            "`time`, msg, n, http_took, id, cached",
            (TEN, 'a "n=2"', 1, 0.5, "007", "true"),
        ),
        ("2025-03-01 10:00:00,000 [a 1] INFO  B - x - y", "*", (TEN, "a 1", "INFO", "B", "x - y")),
        ("2025-03-01T10:00:00,000  WARN [m] a.B: x", "*", (TEN, "WARN", "m", "a.B", "x")),
        ("10:00:00.000 [m] INFO a.B - x", "time_text, message", ("10:00:00.000", "x")),
        ("25/03/01 10:00:00 INFO Executor: x", "*", (TEN, "INFO", "Executor", "x")),
        ("12   [main] INFO  a.B  - x", "*", (12, "main", "INFO", "a.B", "x")),
        ("2025/03/01 10:00:00 [error] 7#7: x", "ts, level, message", (TEN, "error", "x")),
        ("2025-03-01 10:00:00 INFO user=ada", "*", (TEN, "INFO", "user=ada")),
        ("2025-03-01 12:00:00 +0200 INFO x", "*", (TEN, "INFO", "x")),
        ("2025-03-01 10:00:00 -1234 x", "*", (TEN, "-1234 x")),
        ("2025-03-01 10:00:00 UTC [7] LOG:  x", "ts, pid, level", (TEN, 7, "LOG")),
        ("[2025-03-01 05:00:00 -0500] [7] [INFO] x", "*", (TEN, 7, "INFO", "x")),
        ("[Sat Mar 01 10:00:00.000000 2025] [core:error] [pid 7:tid 8] x",
         "ts, module, level, process, message",
         (TEN, "core", "error", "7:tid 8", "x")),
        ("2025-03-01T10:00:00.000Z  INFO 7 --- [shop] [  main] a.B  : x", "application, thread",
         ("shop", "main")),
        (f"{ALB} ", "sent_bytes", (366,)),
        ("WARNING:root:a:b", "*", ("WARNING", "root", "a:b")),
        ("2025-03-01 10:00:00,000 - app - INFO - x", "*", (TEN, "app", "INFO", "x")),
        ("2025-03-01 10:00:00,000 - INFO - x", "*", (TEN, "INFO", "x")),
    ],
)  # fmt: skip
def test_formats_are_recognized(read, text, columns, row):
    assert read(text, columns) == [row]


@pytest.mark.parametrize(
    ("format", "text", "row"),
    [
        (r"%h %t \"%{X-Id}i\" %>s %D", '::1 [01/Mar/2025:10:00:00 +0000] "a b" 200 5 new',
         ("::1", TEN, "a b", 200, 5, "new")),
        ("%{%Y-%m-%d %T}t %m %U%q", "2025-03-01 10:00:00 GET /a?b", (TEN, "GET", "/a", "?b")),
        ("$msec|$status|rt=$request_time $upstream_addr $pipe", "1740823200.000|200|rt=0.5 a, b .",
         (TEN, 200, 0.5, "a, b", ".")),
        ("%d{dd MMM yyyy HH:mm:ss,SSS} %-5p %X{user} %c{1}:%L %m%n",
         "01 Mar 2025 10:00:00,000 INFO  ada B:7 x", (TEN, "INFO", "ada", "B", 7, "x")),
        ("%d %m (%F:%L)%n", "2025-03-01 10:00:00 x (B.java:7)\n\tat y",
         (TEN, "x", "B.java", 7, "\tat y")),
        ("{asctime} {levelname:<8} {message}", "2025-03-01 10:00:00,000 INFO     x",
         (TEN, "INFO", "x")),
        ("[%(process)d] %(levelname)s %(message)s", "[7] INFO x", (7, "INFO", "x")),
        (r'LogFormat "%h \"%{User-Agent}i\"\t%>s" mine', '::1 "a b"\t200', ("::1", "a b", 200)),
        ("log_format main escape=json '$remote_addr '\n  '\"$http_referer\"';", '::1 "a"',
         ("::1", "a")),
        ("$status|$request|$http_user_agent", "200|GET /a HTTP/1.1|a b|new",
         (200, "GET", "/a", "HTTP/1.1", "a b", "GET /a HTTP/1.1", "new")),
        (r"$remote_addr\t$http_referer", "::1\ta b\tnew", ("::1", "a b", "new")),
        ("$remote_addr;$status", "::1;200;new", ("::1", 200, "new")),
        ("$host$request_uri $http_user_agent", "shop/a?b a b", ("shop", "/a?b", "a b")),
        ("[%{%d/%b/%Y:%T}t.%{msec_frac}t %{%z}t] %s", "[01/Mar/2025:12:00:00.000 +0200] 200",
         (TEN, 200)),
        ("%d{yyyy-MM-dd HH:mm:ss, UTC} %highlight(%-5level) %style{%c{1}}{cyan} %m%n",
         "2025-03-01 10:00:00 INFO  B x", (TEN, "INFO", "B", "x")),
        ("Log4J", "2025-03-01 10:00:00,000 INFO a.B: x", (TEN, "INFO", "a.B", "x")),
    ],
)  # fmt: skip
def test_format_strings(read, format, text, row):
    assert read(text, format=format) == [row]


@pytest.mark.filterwarnings("ignore:.*could not be read")
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_w3c_header_governs_the_lines_below_it(read, con, monkeypatch, ending):
    monkeypatch.setattr("warre.storage.formats.text.blocks.LARGEST_BLOCK", 50)
    lines = [
        *("#Fields: c-ip sc-status", "a 200"),
        *("#Fields: s-ip s-port sc-status c-ip", "server 80 404 b", "", "server 80 404"),
        *("#Fields: c-ip", "c"),
    ]
    assert read(ending.join(lines)) == [("a", 200), ("b", 404), (None, None), ("c", None)]
    assert rejected_lines(con) == [6]


def test_cloudfront_with_chosen_fields(read):
    text = "#Fields: date time c-ip sc-status\n2025-03-01\t10:00:00\t::1\t404\n"
    assert read(text, "ts, sc_status, sc_bytes", format="cloudfront") == [(TEN, 404, None)]


def test_a_python_datefmt(read):
    format = "%(asctime)s.%(msecs)03d %(message)s"
    rows = read("01.03.2025 10:00:00.500 x", format=format, time_format="%d.%m.%Y %H:%M:%S")
    assert rows == [(TEN.replace(microsecond=500_000), "x")]


def test_syslog_takes_its_year_from_each_file(read, logs):
    for name, year, days in (("a", 2025, ("Dec 31", "Jan  1")), ("b", 2022, ("Feb 29",))):
        (logs / name).write_text("".join(f"{day} 10:00:00 h a: x\n" for day in days))
        os.utime(logs / name, (0, datetime(year, 1, 2, tzinfo=UTC).timestamp()))
    assert sorted(read(None, "year(ts), month(ts)")) == [(2020, 2), (2024, 12), (2025, 1)]


def test_syslog_takes_a_stated_year(read):
    assert read("Mar  1 10:00:00 h a: x", "ts", year="2025") == [(TEN,)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_stack_trace_stays_in_its_record(read, con, monkeypatch, ending):
    monkeypatch.setattr("warre.storage.formats.text.blocks.LARGEST_BLOCK", 50)
    con.sql("SET warre.split.size=7")
    text = f"2025-03-01 10:00:00,000 [m] ERROR a.B - {TRACE}\n" * 3
    assert read(text.replace("\n", ending), "message") == [(TRACE,)] * 3


@pytest.mark.filterwarnings("ignore:.*could not be read")
def test_lines_outside_any_record_are_rejected_in_their_own_file(read, con, logs):
    record = f"2025-03-01 10:00:00,000 [m] ERROR a.B - {TRACE}\n"
    (logs / "b.gz").write_bytes(gzip.compress(f"\tat z\n{record}2025-03-01 10:00:00 ?\n".encode()))
    columns, format = "count(*), max(message), count(message)", "%d [%t] %p %c - %m%n"
    assert read(record, columns, format) == [(4, TRACE, 2)]
    assert rejected_lines(con) == [1, 7]


def test_declared_and_renamed_columns_go_by_name(read, con):
    assert read(COMBINED, declared="(status STRING, ts DATE)") == [("200", TEN.date())]
    con.sql("ALTER TABLE t CHANGE status agent STRING")
    assert con.sql("SELECT agent FROM t").fetchall() == [("200",)]


def test_replaced_columns_take_the_fields_of_their_names(read, con):
    read(COMBINED, declared="(url STRING, host STRING)")
    con.sql("ALTER TABLE t REPLACE COLUMNS (method STRING, status INT, host STRING)")
    assert con.sql("SELECT * FROM t").fetchall() == [("GET", 200, "10.0.0.1")]


def test_the_recognized_format_is_stored(read, con):
    read(COMBINED)
    definition = "\n".join(line for (line,) in con.sql("SHOW CREATE TABLE t").fetchall())
    assert "'log.recognized.format'='combined'" in definition
    con.sql("DROP TABLE t")
    con.sql(definition)
    assert con.sql("SELECT agent FROM t").fetchall() == [("curl/8",)]


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("a,b\n1,2", {}, ProgrammingError, r"a\.log .* first line is 'a,b'; set log\.format"),
        (None, {}, ProgrammingError, "no log to recognize"),
        (COMMON, {"format": "apach"}, ProgrammingError, "no log format 'apach'.*combined"),
        (COMMON, {"format": "alb"}, ProgrammingError, r"a\.log is not .*'alb'.*it fits 'common'"),
        (COMMON, {"format": 'LogFormat "%h'}, ProgrammingError, "quote is not closed"),
        (COMMON, {"format": "%h %j"}, NotSupportedError, "%j in an Apache LogFormat"),
        (COMMON, {"declared": "(ip STRING)"}, ProgrammingError, "no field ip.*host"),
        (COMMON, {"format": "syslog", "year": "25"}, ProgrammingError, "log.year"),
    ],
)
def test_refusals(read, text, options, error, message):
    with pytest.raises(error, match=message):
        read(text, **options)
