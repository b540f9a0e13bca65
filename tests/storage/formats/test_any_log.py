"""Logs that no format is given for: none is refused, and no field is lost or misread."""

from datetime import UTC, datetime

import pytest

TEN = datetime(2025, 3, 14, 10, tzinfo=UTC)
ACCESS = '10.0.0.1 - - [14/Mar/2025:10:00:00 +0000] "GET /a HTTP/1.1" 200 17 "-" "curl/8"'


@pytest.fixture
def read(con, tmp_path):
    def read(text, columns="*", **properties):
        (tmp_path / "a.log").write_text(text)
        given = {"log.time.zone": "UTC", "log.year": "2025"}
        given |= {key.replace("_", "."): value for key, value in properties.items()}
        con.sql(
            "CREATE EXTERNAL TABLE t STORED AS LOG LOCATION ? "
            f"TBLPROPERTIES ({', '.join(['? = ?'] * len(given))})",
            [str(tmp_path / "a.log"), *(text for pair in given.items() for text in pair)],
        )
        return con.sql(f"SELECT {columns} FROM t").fetchall()

    return read


@pytest.mark.parametrize(
    "time",
    [
        "2025/03/14 10:00:00",
        "2025-03-14-10.00.00.000000",
        "2025-03-14 10:00:00 AM",
        "2025-Mar-14 10:00",
        "[14-Mar-2025 11:00:00 Europe/Berlin]",
        "Fri, 14 Mar 2025 12:00:00 +0200",
        "March 14, 2025 3:00:00 AM PDT",
        "Fri Mar 14 10:00:00 UTC 2025",
        "20250314-10:0:0:0",
        "20250314T100000Z",
        "3/14/2025 10:00:00",
        "14.03.2025 10:00:00",
        "[03.14 10:00:00]",
        "Mar 14 10:00:00.000",
        "2025-073T10:00:00,000",
        "14. März 2025 10:00:00",
        "14-mars-2025 10:00:00.000",
        "2025年3月14日 10:00:00",
        "@4000000067d3fe2a00000000",
        "1741946400",
        "1741946400000",
    ],
)
def test_any_spelling_of_a_time(read, time):
    assert read(f"{time} [warn] low\n  on disk\n") == [(TEN, "warn", "low\n  on disk")]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("{t} CRON ran\n{t} CRON error", [(TEN, "CRON ran"), (TEN, "CRON error")]),
        ("{t} ada got info on bob", [(TEN, "ada got info on bob")]),
        ("2025-03-14T10:00:00Z cpu3:20 WARNING: a", [(TEN, "WARNING", "a", "cpu3:20")]),
        ("{t}|ERROR|a|b", [(TEN, "ERROR", "a|b")]),
        ("WARN [{t}] a", [(TEN, "WARN", "a")]),
        ("node-1 {t} 77 [a b] INFO: c", [(TEN, "INFO", "c", "node-1", "77 [a b]")]),
        ("{t} a\n{t} error in b\n{t} ERROR: c\n{t} d",
         [(TEN, None, "a"), (TEN, None, "error in b"), (TEN, "ERROR", "c"), (TEN, None, "d")]),
        ("{t} a\n14-Mar-2025 10:00:00 b", [(TEN, "a"), (TEN, "b")]),
        ("03/04/2025 10:00:00 a", [("03/04/2025 10:00:00", "a")]),
    ],
)  # fmt: skip
def test_a_field_counts_only_if_it_looks_like_one(read, text, rows):
    assert read(text.format(t="2025-03-14 10:00:00")) == rows


def test_the_order_of_a_date_can_be_given(read):
    assert read("03/04/2025 10:00:00 a", "month(ts)", date_order="dmy") == [(4,)]


def test_the_order_of_a_date_follows_from_the_next_day(read):
    assert read("03/04/2025 10:00:00 a\n03/05/2025 10:00:00 b", "month(ts)") == [(3,), (3,)]


def test_an_odd_record_among_those_of_a_pattern_is_kept(read):
    text = "2025-03-14 10:00:00,000 [m] INFO a.B - x\n" * 9 + "2025-03-14 10:00:00,000 ERROR y"
    assert read(text, "ts, level, logger, message")[-2:] == [
        (TEN, "INFO", "a.B", "x"),
        (TEN, "ERROR", None, "ERROR y"),
    ]


def test_logbacks_key_values(read):
    text = '10:00:00.000 [m] INFO a.B -user="ada - k" n="1"- x - y'
    assert read(text, "key_values, message") == [('user="ada - k" n="1"', "x - y")]


def test_the_tags_of_syslog(read):
    tails = ["launchd[1] (a.b[7]): x", "Web Browser[2]: x", '{"a": 1}', "b[3]: x:\n\t/tmp"]
    text = "".join(f"Mar 14 10:00:00 mac {tail}\n" for tail in tails)
    assert read(text, "app, pid, message") == [
        ("launchd", "1", "(a.b[7]): x"),
        ("Web Browser", "2", "x"),
        (None, None, '{"a": 1}'),
        ("b", "3", "x:\n\t/tmp"),
    ]


def test_nginx_keeps_the_forwarded_address_and_what_follows(read):
    text = f'{ACCESS} "192.0.2.7, 10.0.0.9" 0.250 hit\n{ACCESS} "-"\n{ACCESS}\n{ACCESS} 0.1'
    assert read(text, "http_x_forwarded_for, extra") == [
        ("192.0.2.7, 10.0.0.9", "0.250 hit"),
        (None, None),
        (None, None),
        (None, "0.1"),
    ]


def test_a_quoted_field_that_is_no_address_is_extra(read):
    assert read(f'{ACCESS} "shop.example"', "extra") == [('"shop.example"',)]


def test_escaped_bytes_become_text_if_they_are_printable(read):
    text = ACCESS.replace("curl/8", r"caf\xC3\xA9 \\x41 \x1B\xFF")
    assert read(text, "agent") == [(r"café \x41 \x1B\xFF",)]


def test_lines_from_before_a_field_was_appended(read):
    format = '$remote_addr [$time_local] $status "$http_user_agent" rt=$request_time "$host"'
    start = '::1 [14/Mar/2025:10:00:00 +0000] 200 "a b"'
    text = f'{start}\n{start} rt=0.5\n{start} rt=0.5 "shop"'
    assert read(text, "agent, request_time, virtual_host", log_format=format) == [
        ("a b", None, None),
        ("a b", 0.5, None),
        ("a b", 0.5, "shop"),
    ]


def test_w3c_values_with_quotes_spaces_and_tabs(read):
    text = (
        '#Fields: c-ip date time cs(User-Agent) sc-status\na 2025-03-14  10:00:00 "b ""c"""   200\n'
        "a\t2025-03-14\t10:00:00\tb c\t200\n"
        '#Fields: cs(User-Agent) c-ip\n"d e"  f\n'
    )
    assert read(text, "c_ip, ts, cs_user_agent, sc_status") == [
        ("a", TEN, 'b "c"', 200),
        ("a", TEN, "b c", 200),
        ("f", None, "d e", None),
    ]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ('{"level":50,"time":1741946400000,"msg":"x"}', "error"),
        ('{"level":"info","ts":1741946400.0,"msg":"x"}', "info"),
        ('{"@timestamp":"2025-03-14T10:00:00Z","log":{"level":"warn"},"message":"x"}', "warn"),
        ('{"__REALTIME_TIMESTAMP":"1741946400000000","PRIORITY":"3","MESSAGE":"x"}', "err"),
        ('{"t":{"$date":"2025-03-14T11:00:00+01:00"},"s":"W","msg":"x"}', "WARNING"),
        ('{"log":"x\\n","stream":"stdout","time":"2025-03-14T10:00:00.0Z"}', None),
        ('[\n {\n  "time": "2025-03-14 10:00:00",\n  "lvl": "INFO", "msg": "x"\n }\n]', "INFO"),
    ],
)
def test_json_logs(read, text, level):
    assert read(text, "ts, level, message") == [(TEN, level, "x")]


def test_a_w3c_log_may_say_that_it_is_in_local_time(read):
    text = "#Time Format: Local\n#Fields: date time action\n2025-03-14 11:00:00 DROP"
    assert read(text, log_time_zone="Europe/Paris") == [(TEN, "DROP")]


def test_cloudtrail_has_a_row_for_each_event(read):
    event = '{"eventTime":"2025-03-14T10:00:00Z","eventName":"Login"}'
    assert read(f'{{"Records":[{event},{event}]}}', "ts, eventname") == [(TEN, "Login")] * 2


@pytest.mark.parametrize(
    "text",
    [
        "#fields\tts\tid.resp_p\tquery\n#types\ttime\tport\tstring\n1741946400.0\t53\ta b\n#close",
        "start dstport interface-id action\n1741946400 53 eni-1 ACCEPT",
    ],
)
def test_a_header_names_the_fields(read, text):
    ((ts, port, *_),) = read(text)
    assert (ts, port) == (TEN, 53)


def test_create_says_which_format_it_chose(session, tmp_path):
    notes = []
    session.activity.inform = notes.append
    (tmp_path / "a.log").write_text(ACCESS)
    session.execute(f"CREATE EXTERNAL TABLE t STORED AS LOG LOCATION '{tmp_path}/a.log'")
    assert notes == ["Reading t as the log format 'combined'."]


def test_logfmt_has_ts_whatever_its_key(read):
    assert read("t=2025-03-14T12:00:00+0200 lvl=eror", "t, ts") == [(TEN, TEN)]


def test_a_json_level_is_followed_to_its_new_key(read):
    text = '{"level":"info","msg":"a long enough message"}\n' * 8000 + '{"severity":"error"}'
    assert read(text, "count(level), min(level)") == [(8001, "error")]


def test_a_json_key_that_holds_no_level_keeps_its_values(read):
    assert read('{"level":7,"severity":"info"}\n{"level":10}', "level") == [(7,), (10,)]


def test_a_list_of_forwarded_addresses_shifts_no_field(read):
    text = f"{ACCESS}\n192.0.2.1, 192.0.2.2 {ACCESS}"
    assert read(text, "host, ident, username")[1] == ("192.0.2.1, 192.0.2.2 10.0.0.1", None, None)


def test_a_virtual_host_needs_no_port(read):
    assert read(f"shop.example {ACCESS}", "server_name, host") == [("shop.example", "10.0.0.1")]


@pytest.mark.parametrize(
    ("dates", "properties", "first"),
    [
        (["25/03/14"], {}, TEN),
        (["14/03/25", "15/03/25"], {}, TEN),
        (["14/03/25"], {"date_order": "dmy"}, TEN),
        (["03/04/25"], {}, "03/04/25 10:00:00"),
    ],
)
def test_sparks_layout_with_dates_in_another_order(read, dates, properties, first):
    text = "".join(f"{date} 10:00:00 INFO a.B: x\n" for date in dates)
    assert read(text, **properties)[0][0] == first


@pytest.mark.parametrize(
    "own", ["2025-03-14 09:00:00,000 [m] INFO a.B - x", "I0314 09:00:00.000000 1 a.go:1] x"]
)
def test_a_time_in_another_spelling_starts_a_record(read, own):
    rows = read(f"{own}\n" * 9 + "[14-Mar-2025 10:00:00] ERROR y\n  z", "ts, level, message")
    assert (rows[-2][2], rows[-1]) == ("x", (TEN, "ERROR", "ERROR y\n  z"))


@pytest.mark.parametrize("month", ["Mär", "mars", "mar"])
def test_syslog_in_another_language(read, month):
    assert read(f"{month} 14 10:00:00 pc cron[1]: x", "ts, app") == [(TEN, "cron")]


def test_a_w3c_log_may_state_its_offset(read):
    text = "#GMT-Offset: -0800\n#Fields: date time action\n2025-03-14 02:00:00 DROP"
    assert read(text) == [(TEN, "DROP")]


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("2025-03-14 10:00:00.123 UTC [7] ada@shop ERROR:  x", "ERROR"),
        ("2025-03-14 10:00:00,123 [main thread] WARN a.B - x", "WARN"),
        ("2025-03-14 10:00:00,123 - shop - ERROR - x", "ERROR"),
        ("2025-03-14 10:00:00.123 | INFO     | x", "INFO"),
        ("2025-03-14T10:00:00Z\twarn\tx", "warn"),
        ('{"level":50,"msg":"x"}', "error"),
        ("2025-03-14 10:00:00 there was no ERROR today", None),
    ],
)
def test_the_level_of_a_line_in_a_container(read, line, level):
    assert read(f"2025-03-14T10:00:00Z stdout F {line}", "level") == [(level,)]


@pytest.mark.parametrize(
    "line",
    [
        '{"instant":{"epochSecond":1741946400},"level":"INFO","message":"x"}',
        '{"record":{"time":{"timestamp":1741946400.0},"level":{"name":"INFO"},"message":"x"}}',
    ],
)
def test_a_json_time_inside_an_object(read, line):
    assert read(line, "ts, level, message") == [(TEN, "INFO", "x")]


def test_journalctls_own_lines_are_no_records(read):
    text = "-- Logs begin at x. --\nMar 14 10:00:00 pc a[1]: x\n-- Reboot --\n"
    assert read(text, "message") == [("x",)]
