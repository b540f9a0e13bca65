import subprocess
import sys

# What sqlglotc does to sqlglot.parser: it loads from an extension, and refuses subclasses.
AS_IF_COMPILED = """
import sqlglot.parser

def refuse(cls):
    raise TypeError("interpreted classes cannot inherit from compiled")

sqlglot.parser.__file__ = sqlglot.parser.__file__.removesuffix(".py") + ".so"
sqlglot.parser.Parser.__init_subclass__ = classmethod(refuse)

from warre.sql.parser.syntax import parse_query

print(parse_query("SELECT a FROM t WHERE b ORDER BY c").tree.key)
"""


def test_queries_parse_where_sqlglots_parser_cannot_be_subclassed():
    assert subprocess.check_output([sys.executable, "-c", AS_IF_COMPILED], text=True) == "select\n"
