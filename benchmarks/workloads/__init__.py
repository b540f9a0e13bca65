"""Each module below is a workload: `prepare(bench)` makes its tables and returns its queries."""
