"""Hive's other SerDes: delimited, regex, Grok, and users' own in Python."""
