"""The Java behaviour that HiveQL exposes: regular expressions, date patterns and formats."""
