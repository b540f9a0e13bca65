"""The data files in a folder."""

from warre.storage.fs.filesystem import list_files
from warre.storage.fs.local_listing import change_time
from warre.storage.fs.paths import is_data_name

__all__ = ["change_time", "is_data_name", "list_files"]
