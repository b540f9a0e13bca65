"""Moved."""

from warre.storage.fs.objects import clients, errors

client_for, store_errors = clients.client_for, errors.store_errors
