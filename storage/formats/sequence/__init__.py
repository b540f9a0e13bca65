"""Hadoop's SequenceFiles, whose values are the records of a text SerDe."""
