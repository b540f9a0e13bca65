"""Table formats that keep their own list of live files beside the data: Iceberg and Delta Lake."""
