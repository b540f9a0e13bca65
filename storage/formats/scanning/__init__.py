"""Compiled scanners that cut most records of a text into fields, and leave the rest."""
