"""The kinds of text that the sieve walks, and its limit."""

JSON, LOGFMT, SEPARATED = range(3)
MOST_KEYS = 10_000  # at the top of a table's records
