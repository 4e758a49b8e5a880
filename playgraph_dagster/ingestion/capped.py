"""Arrays that keep their newest entries, and the order in which ties are broken."""

from collections.abc import Iterable
from typing import Any, TypeVar

CAP = 50

Entry = TypeVar("Entry", bound=tuple[Any, ...])


def text_order(text: str) -> bytes:
    """Neo4j's order of stored text: by UTF-16 unit, where Python's is by code point."""
    return text.encode("utf-16-be")


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Entries that start with a time and an id, oldest first."""
    return sorted(entries, key=lambda entry: (entry[0], text_order(entry[1])))


def split_at_cap(entries: Iterable[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The overflow, which goes to the archive, and the entries that stay."""
    ordered = in_order(entries)
    return ordered[:-CAP], ordered[-CAP:]
