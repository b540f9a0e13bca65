"""Random tables and queries, in the part of SQL on which Hive and DuckDB agree."""

import itertools
from dataclasses import dataclass

import polars as pl

SHAPES = [
    {},
    {"warre.optimizer": "off"},
    {"warre.split.size": "1", "hive.auto.convert.join": "false", "mapreduce.job.reduces": "3"},
    {"warre.split.size": "1", "warre.memory": "16KB"},
]

TABLES = ("empty", "sparse", "skewed", "plain")
COLUMNS = "a INT, b BIGINT, s STRING"

_DUCKDB_SPELLINGS = {
    "LATERAL VIEW explode(": ", unnest(",
    " AS item": "(item)",
    "array(": "list_value(",
    "rand()": "random()",
}


def for_duckdb(query):
    for ours, theirs in _DUCKDB_SPELLINGS.items():
        query = query.replace(ours, theirs)
    return query


def random_table(name, rng):
    rows = {"empty": 0, "sparse": 9, "skewed": 30, "plain": 20}[name]
    null_share = 0.5 if name == "sparse" else 0.1
    numbers = [1] * 20 * (name == "skewed") + list(range(-2, 6))

    def column(values, dtype):
        cells = [None if rng.random() < null_share else rng.choice(values) for _ in range(rows)]
        return pl.Series(cells, dtype=dtype)

    return pl.DataFrame(
        {
            "a": column(numbers, pl.Int32),
            "b": column(range(5), pl.Int64),
            "s": column(["", "x", "y", "xy", "é"], pl.String),
        }
    )


@dataclass
class Source:
    """A FROM clause and the aliases in it. Every relation has the columns a, b and s."""

    text: str
    aliases: list


class QueryMaker:
    def __init__(self, rng):
        self.rng = rng
        self.names = (f"t{n}" for n in itertools.count())
        self.tables = list(TABLES[1:]) * 3 + ["empty"]

    def statement(self):
        if self.rng.random() < 0.3:
            common = self.query(1)
            self.tables += ["common"] * 6
            return f"WITH common AS ({common}) {self.query(2)}"
        return self.query(2)

    def query(self, depth):
        kinds = [self.select] * 3 + [self.grouped, self.total, self.top, self.set_operation]
        return self.rng.choice([*kinds, self.rows_only, self.exploded])(depth)

    def select(self, depth):
        source = self.source(depth)
        number, text = self.number(source.aliases), self.text(source.aliases)
        items = f"{number} AS a, {self.number(source.aliases)} AS b, {text} AS s"
        distinct = self.rng.choice(["", "", "DISTINCT "])
        return f"SELECT {distinct}{items} FROM {source.text}{self.where(source)}"

    def rows_only(self, depth):
        """Reads no column, so only the count of its source's rows passes between operators."""
        source = self.source(depth)
        a = self.rng.choice(["1", "row_number() OVER ()", "count(*) OVER ()", "count(*)"])
        b = self.rng.choice(["2", "CASE WHEN rand() < 2 THEN 3 END"])
        where = self.rng.choice(["", " WHERE rand() < 2", f" WHERE {self.constant_test()}"])
        return f"SELECT {a} AS a, {b} AS b, 'x' AS s FROM {source.text}{where}"

    def exploded(self, depth):
        source = self.source(depth)
        items = f"array({self.number(source.aliases)}, {self.number(source.aliases)})"
        test = self.rng.choice([self.test(source.aliases), self.constant_test()])
        a, s = self.column(source.aliases, "ab"), self.text(source.aliases)
        view = f"LATERAL VIEW explode(CASE WHEN {test} THEN {items} END) e AS item"
        return f"SELECT {a} AS a, item AS b, {s} AS s FROM {source.text} {view}"

    def constant_test(self):
        return f"({self.rng.randint(1, 3)} IN (2, {self.rng.choice(['3', '1 + 2', 'NULL'])}))"

    def grouped(self, depth):
        source = self.source(depth)
        key = self.column(source.aliases, "s")
        having = self.rng.choice(["", " HAVING count(*) > 1", f" HAVING {key} <> 'x'"])
        items = f"{self.aggregate(source)} AS a, {self.aggregate(source)} AS b, {key} AS s"
        return f"SELECT {items} FROM {source.text}{self.where(source)} GROUP BY {key}{having}"

    def total(self, depth):
        source = self.source(depth)
        items = f"{self.aggregate(source)} AS a, {self.aggregate(source)} AS b"
        least = self.column(source.aliases, "s")
        return f"SELECT {items}, min({least}) AS s FROM {source.text}{self.where(source)}"

    def top(self, depth):
        order = self.order(self.rng.sample("abs", 3))
        return f"{self.select(depth)} ORDER BY {order} LIMIT {self.rng.randint(0, 9)}"

    def set_operation(self, depth):
        operator = self.rng.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
        return f"{self.select(depth - 1)} {operator} {self.select(depth - 1)}"

    def order(self, columns):
        return ", ".join(
            f"{c} {self.rng.choice(['ASC', 'DESC'])} NULLS {self.rng.choice(['FIRST', 'LAST'])}"
            for c in columns
        )

    def source(self, depth):
        source = self.relation(depth)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            right = self.relation(depth)
            kind = self.rng.choice(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
            both = source.aliases + right.aliases
            terms = [
                self.key(self.column(source.aliases, kinds), self.column(right.aliases, kinds))
                for kinds in self.rng.choice([["ab"], ["ab"], ["s"], ["ab", "s"], []])
            ]
            if not terms or self.rng.random() < 0.4:
                terms.append(self.test(both))
            source = Source(f"{source.text} {kind} {right.text} ON {' AND '.join(terms)}", both)
        return source

    def key(self, left, right):
        return f"({left} {self.rng.choice(['=', '=', 'IS NOT DISTINCT FROM'])} {right})"

    def relation(self, depth):
        alias = next(self.names)
        nested = depth > 0 and self.rng.random() < 0.35
        text = f"({self.query(depth - 1)})" if nested else self.rng.choice(self.tables)
        return Source(f"{text} {alias}", [alias])

    def where(self, source):
        terms = [self.test(source.aliases)] * (self.rng.random() < 0.6)
        if self.rng.random() < 0.25:
            terms.append(self.subquery_test(source.aliases))
        return f" WHERE {self.rng.choice([' AND ', ' OR ']).join(terms)}" if terms else ""

    def subquery_test(self, outer):
        inner = self.source(0)
        ties = [
            self.key(self.column(inner.aliases, "ab"), self.column(outer, "ab")),
            self.test(inner.aliases + outer, depth=1),
            self.test(inner.aliases, depth=0),
        ]
        if self.rng.random() < 0.15:
            ties.append(self.subquery_test(inner.aliases + outer))
        rows = (
            f"FROM {inner.text} WHERE {' AND '.join(self.rng.sample(ties, self.rng.randint(1, 2)))}"
        )
        value, member = self.number(outer, 1), self.column(inner.aliases, "ab")
        total = self.rng.choice([f"max({member})", "count(*)", f"count(DISTINCT {member}) + 1"])
        negated = self.rng.choice(["", "NOT "])
        return self.rng.choice(
            [
                f"{negated}EXISTS (SELECT 1 {rows})",
                f"{value} {negated}IN (SELECT {member} {rows})",
                f"{value} {negated}IN (SELECT {total} {rows} GROUP BY {member})",
                f"{value} {negated}IN (SELECT {member} {rows} UNION ALL SELECT {total} {rows})",
                f"{value} < (SELECT {total} {rows})",
            ]
        )

    def aggregate(self, source):
        name = self.rng.choice(["count", "sum", "min", "max"])
        distinct = self.rng.choice(["", "", "DISTINCT "])
        call = f"{name}({distinct}{self.number(source.aliases)})"
        return self.rng.choice([call, call, call, "count(*)"])

    def column(self, aliases, names):
        return f"{self.rng.choice(aliases)}.{self.rng.choice(names)}"

    def number(self, aliases, depth=2):
        if depth == 0 or self.rng.random() < 0.6:
            return self.rng.choice([self.column(aliases, "ab")] * 5 + [str(self.rng.randint(0, 4))])
        x, y = self.number(aliases, depth - 1), self.number(aliases, depth - 1)
        choice = f"CASE WHEN {self.test(aliases, depth - 1)} THEN {x} ELSE {y} END"
        return self.rng.choice([f"({x} + {y})", f"({x} - {y})", f"coalesce({x}, {y})", choice])

    def text(self, aliases):
        column = self.column(aliases, "s")
        return self.rng.choice([column, column, f"coalesce({column}, 'y')"])

    def test(self, aliases, depth=2):
        if depth > 0 and self.rng.random() < 0.4:
            x, y = self.test(aliases, depth - 1), self.test(aliases, depth - 1)
            return self.rng.choice([f"({x} AND {y})", f"({x} OR {y})", f"(NOT {x})"])
        x, y = self.number(aliases, depth), self.number(aliases, depth)
        comparison = self.rng.choice(["=", "=", "<>", "<", ">="])
        return self.rng.choice(
            [
                f"({x} {comparison} {y})",
                f"({x} {comparison} {self.rng.randint(0, 4)})",
                f"({self.text(aliases)} {comparison} 'x')",
                self.constant_test(),
                f"({x} IS {self.rng.choice(['NULL', 'NOT NULL'])})",
                f"({x} IN (1, 3, {self.rng.choice(['4', 'NULL'])}))",
            ]
        )


def rows_of(session, query, shape):
    session.settings.reset(())
    for key, value in shape.items():
        session.settings.set(key, value)
    return [row for frame in session.execute(query).frames() for row in frame.rows()]
