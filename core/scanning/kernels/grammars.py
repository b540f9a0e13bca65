"""The formats that the `sieve` kernel can read, and its limit on keys."""

JSON, LOGFMT, SEPARATED = range(3)
MOST_KEYS = 10_000  # distinct top-level keys in one table
