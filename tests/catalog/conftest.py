from support.storage_kit import store

__all__ = ["store"]
