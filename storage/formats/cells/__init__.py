"""Reads single cells of text as typed values, however people spell them."""
