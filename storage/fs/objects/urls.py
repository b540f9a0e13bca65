"""Moved."""

from warre.storage.fs import urls

is_url, root_of, canonical_url = urls.is_url, urls.root_of, urls.canonical_url
is_addressable, split_url = urls.is_addressable, urls.split_url
