"""Tables of each text format, with seeded lines for them: mostly sound, and some damaged."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from warre.catalog.model import Format
from warre.storage.formats.registry import CSV, JSON, LOG, TEXT

_HIVE = "org.apache.hadoop.hive.serde2"
_DAMAGE = [
    *' \t"\\,:=-.{}[]|0eé\r\n\0',
    '""',
    "\\\\",
    '\\"',
    "\x1b[0m",
    "\U0001f41d",
    "null",
    "\\u",
]
_WORDS = ["", "-", "a", "twelve bytes", "thirteen byte", "é日本", "x" * 63, "y" * 130, "\\N", "a b"]
_MARKED_WORDS = [*_WORDS, 'say "hi"', "back\\slash", "a,b", "two\nlines", "\U0001f41d\t", '"', "\\"]
_PLAIN = {
    "tinyint": ["0", "-7", "127", "007", "-0"],
    "int": ["5", "-2147483647", "2147483647", "123456789", "", "-"],
    "bigint": ["123456789012345678", "-99999999", "1", "null"],
    "double": ["0.1", "-0.0", "1.234", "9007199254740992", "123456.789012", "0.000000001", "3"],
    "decimal(9,2)": ["1.5", "-0.05", "9999999.99", "12"],
    "boolean": ["true", "FALSE", "True", ""],
    "date": ["2024-02-29", "1969-12-31", "9999-12-31", "0100-03-01", "1582-10-10"],
    "timestamp": ["2024-03-10 02:30:00", "1969-12-31 23:59:59.999999999", "2024-11-03 01:30:00.5"],
    "timestamp with local time zone": ["2024-01-31T00:00:59Z", "1960-06-30T23:00:00.25-07:30"],
}
_ODD = [
    *["128", "-128", "1.5", "1e3", "+1", " 1", "1,5", ".5", "5.", "9223372036854775807", "NA", "t"],
    *["1.005", "99999999", "2023-02-29", "2024-1-5", "2024-01-01T00:00:60Z", "0000-01-01", "NaN"],
]
_TIMES = [
    ["2024-03-10 02:30:00", "2024-11-03 01:30:00.123"],
    ["2024-03-10T02:30:00", "2024-11-03T01:30:00.1234567"],
    ["2024-03-10 02:30:00+0100", "2024-11-03 01:30:00.5Z", "2024-11-03 01:30:00-17:59"],
    ["2024-03-10", "1999-12-31"],
]
_COLUMNS = {"s": "string", **{f"c{n}": kind for n, kind in enumerate(_PLAIN)}, "v": "varchar(3)"}


@dataclass(frozen=True)
class Case:
    format: Format
    columns: dict[str, str]
    record: Callable[["Values"], str]
    properties: dict[str, str] = field(default_factory=dict)
    header: str = ""

    def text(self, random: Random, count: int, damaged_share: float) -> bytes:
        values, ending = Values(random), random.choice(["\n", "\n", "\r\n"])
        records = [self.record(values) for _ in range(count)]
        inserts = ["", *random.sample(_DAMAGE, 8)]
        for place in range(3, count):  # the top of a file shows its format
            while random.random() < damaged_share:
                records[place] = _damaged(random, records[place], inserts)
        data = (self.header + ending.join(records) + ending).encode()
        return data.replace(b"\xa9", b"\xff", 1) if random.random() < damaged_share else data


class Values:
    """Draws the cells of one file, which keeps to one spelling of times."""

    def __init__(self, random: Random) -> None:
        self.one_of = random.choice
        self.random = random
        self.is_uniform = random.random() < 0.5
        self._odd_share = random.choice([0, 0, 0.02])
        times = dict.fromkeys(list(_PLAIN)[-2:], random.choice(_TIMES))
        self._plain = _PLAIN | (times if random.random() < 0.6 else {})

    def cell(self, kind: str, words: list[str] = _WORDS) -> str:
        is_odd = self.random.random() < self._odd_share
        return self.one_of(_ODD if is_odd else self._plain.get(kind, words))

    def cells(self, words: list[str] = _WORDS) -> list[str]:
        return [self.cell(kind, words) for kind in _COLUMNS.values()]


def _damaged(random: Random, text: str, inserts: list[str]) -> str:
    start = random.randrange(len(text) + 1)
    end = start + random.choice([0, 0, 1, 1, 3, 1000])
    return text[:start] + random.choice(inserts) + text[end:]


def _csv(values: Values, quote: str = '""', backslash: str = "\\") -> str:
    def written(cell: str) -> str:
        if not {*cell} & {*'",\n\\'} and values.random.random() < 0.7:
            return cell
        return '"' + cell.replace("\\", backslash).replace('"', quote) + '"'

    if values.random.random() < 0.01:
        return values.one_of(["", "\ufeff"]) + ",".join(_COLUMNS)
    return ",".join(map(written, values.cells(_MARKED_WORDS)))


def _json(values: Values) -> str:
    def leaf(kind: str) -> object:
        text = values.cell(kind, _MARKED_WORDS)
        try:
            return values.one_of([text, None, *[json.loads(text)] * 4])
        except ValueError:
            return text

    def some(make: Callable[[], object]) -> list[object]:
        return [make() for _ in range(values.one_of([0, 1, 2, 2, 25]))]

    def inner() -> object:
        members = {"N": leaf("int"), "tags": some(lambda: leaf("string")), "other": [{}, [1.5e30]]}
        return values.one_of([members, members, {}, None])

    record = {name: leaf(kind) for name, kind in _COLUMNS.items()}
    record |= {"Odd.Key": leaf("string"), "inner": inner(), "items": some(inner)}
    record["counts"] = {values.one_of(_WORDS[:8]): leaf("int") for _ in range(3)}
    record["by_number"] = {values.one_of(["1", "01", "2"]): leaf("string") for _ in range(2)}
    record["unread"] = some(lambda: leaf(values.one_of(["string", "double"])))[:3]
    record["labels"] = {values.one_of(_WORDS): leaf("int") for _ in range(values.one_of([0, 1, 2]))}
    if values.is_uniform:
        record |= {"inner": {"n": leaf("int")}, "items": None, "counts": {}, "by_number": {}}
        return json.dumps(record, ensure_ascii=False)
    pairs = [pair for pair in record.items() if values.random.random() < 0.9]
    separators = values.one_of([(",", ":"), (",", ":"), (" , ", ": ")])
    return json.dumps(dict(pairs), ensure_ascii=values.one_of([0, 0, 1]), separators=separators)


def _logfmt(values: Values) -> str:
    keys = [*_COLUMNS, values.one_of(["Trace.ID", "trace-id", "@trace__id", "s", "new"])]
    pairs = (
        f"{key}={json.dumps(cell, ensure_ascii=False) if {*cell} & {*' ', chr(10)} else cell}"
        for key, cell in zip(keys, [*values.cells(_MARKED_WORDS[:-2]), "t"], strict=True)
    )
    return " ".join(pair for pair in pairs if values.random.random() < 0.9)


def _access(values: Values) -> str:
    one_of = values.one_of
    request = one_of(
        ["GET /a?b=é HTTP/1.1", "POST /x HTTP/2.0", 'GET /\\"q\\" HTTP/1.0', "-", "GET /"]
    )
    time = one_of(["29/Feb/2024:23:59:59 +0000", "01/Dec/1999:00:00:00 -0730"])
    agents = ["", f' "-" "{values.cell("string")}"', ' "http://a/" "b \\x22c\\x22" more']
    user, size = one_of(["-", "-", "ann", "ann lee"]), one_of(["-", "0", "12345678901"])
    return f'10.0.0.1 - {user} [{time}] "{request}" {one_of([200, 404])} {size}{one_of(agents)}'


def _log4j(values: Values) -> str:
    time = values.one_of(["2024-03-10 02:30:00,123", "2024-11-03 01:30:00.5"])
    trace = values.one_of(["", "", "\n\tat a.B(B.java:1)\n\tat é\n", "\n"])
    thread = values.one_of(["main", "pool [1] é"])
    level = values.one_of(["INFO ", "ERROR"])
    return f"{time} [{thread}] {level} a.B - {values.cell('string')}{trace}"


def _syslog(values: Values) -> str:
    starts = ["Feb  9 07:15:00 h sshd[12]: ", "<34>Oct 11 22:14:15 ::1 é: ", "Jan 10 00:00:00 h "]
    starts.append('<165>1 2003-10-11T22:14:15.003Z h app - ID47 [x@1 a="b\\"c"] ')
    if values.is_uniform:  # which the kernel reads without the SerDe's help
        days = ["Jan  1", "Jan 01", "Feb 28", "Mar 30", "Jul  4", "Oct 26", "Dec 31"]
        starts = [f"{day} 02:30:00{part} h a: " for day in days for part in ("", ".25")]
    return values.one_of(starts) + values.cell("string")


def _log_columns(names: str, **types: str) -> dict[str, str]:
    return {
        "ts": "timestamp with local time zone",
        **dict.fromkeys(names.split(), "string"),
        **types,
    }


_INNER = "struct<n:int,tags:array<string>>"
_JSON_COLUMNS = _COLUMNS | {"odd": "string", "inner": _INNER, "items": f"array<{_INNER}>"}
_JSON_COLUMNS |= {"counts": "map<string,int>", "by_number": "map<int,string>"}
_ZONED = {"hive.local.time.zone": "America/Los_Angeles", "log.time.zone": "Europe/Paris"}
_REGEX = r"^(?!#)(.*?)" + r";([^;]*)" * (len(_COLUMNS) - 2) + r"(?:;(\S*))?$"

CASES = {
    "csv": Case(CSV, _COLUMNS, _csv, _ZONED, header=",".join(_COLUMNS) + "\n"),
    "open_csv": Case(
        replace(TEXT, serde=f"{_HIVE}.OpenCSVSerde"),
        _COLUMNS,
        lambda values: _csv(values, '\\"', "\\\\"),
        {"serialization.null.format": "5"},
    ),
    "delimited": Case(
        TEXT,
        _COLUMNS | {"m": "map<string,int>"},
        lambda values: "\x01".join([*values.cells(), "a\x031\x02b\x03" + values.cell("int")]),
        _ZONED,
    ),
    "escaped": Case(
        TEXT,
        _COLUMNS,
        lambda values: "|".join(values.cells(["a", "b", "c", "", "d\\|e", "\\N"])),
        {"field.delim": "|", "escape.delim": "\\", "serialization.null.format": ""},
    ),
    "regex": Case(
        replace(TEXT, serde=f"{_HIVE}.RegexSerDe"),
        _COLUMNS,
        lambda values: values.one_of(["", "", "", "#"]) + ";".join(values.cells()),
        {"input.regex": _REGEX, **_ZONED},
    ),
    "json": Case(JSON, _JSON_COLUMNS, _json, {"mapping.odd": "odd.key", **_ZONED}),
    "strict_json": Case(
        JSON,
        _JSON_COLUMNS,
        _json,
        {"mapping.odd": "Odd.Key", "case.insensitive": "false", "dots.in.keys": "true"},
    ),
    "logfmt": Case(
        LOG, _COLUMNS | {"trace_id": "string"}, _logfmt, {"log.format": "logfmt", **_ZONED}
    ),
    "access": Case(
        LOG,
        _log_columns(
            "host username method url request referer agent", status="int", bytes="bigint"
        ),
        _access,
        {"log.format": "combined"},
    ),
    "log4j": Case(
        LOG, _log_columns("thread level logger message"), _log4j, {"log.format": "log4j", **_ZONED}
    ),
    "syslog": Case(
        LOG, _log_columns("host app pid severity message"), _syslog, {"log.format": "syslog"}
    ),
    "syslog_of_a_year": Case(
        LOG,
        _log_columns("host app pid message"),
        _syslog,
        {"log.format": "syslog", "log.year": "2025", **_ZONED},
    ),
}
