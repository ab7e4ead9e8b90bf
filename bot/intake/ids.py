"""Ids for happenings that are no object of GitHub's."""

import hashlib


def id_for(key: str | bytes) -> int:
    """The same for the same key, so the inbox takes it once. It fits SQLite's integers."""
    raw = key.encode(errors="replace") if isinstance(key, str) else key
    return int(hashlib.sha256(raw).hexdigest()[:14], 16)
