"""Finds what is new in a table's files since an earlier look at them."""
