"""The change log: what writers have changed, for readers who must not read everything.

A transaction commits its keys as one entry, which has no number yet. Readers number the entries
that they can see. So a transaction that commits late gets a late number, and no clock is trusted.
"""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from more_itertools import chunked

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.rules import BOOKKEEPING

KEPT_FOR = timedelta(days=7)
"""A reader who stays away for longer no longer holds the log, and reads everything again."""

_WRITTEN_AT_ONCE = 2_000
_READ_AT_ONCE = 50


class Changed(StrEnum):
    """What an entry lists. A `WHOLE_` kind is for work that may also have removed something."""

    PLAYS = "plays"
    """Each [user_id, app_id]."""
    ARCHIVED_MILESTONES = "archived_milestones"
    """Each [user_id, app_id, transaction_id, epoch milliseconds, points]."""
    WHOLE_PLAYERS = "whole_players"
    ANNOTATIONS = "annotations"
    """The users whose annotations changed."""
    PURCHASED = "purchased"
    """Each [user_id, product_id]."""
    ARCHIVED_PURCHASES = "archived_purchases"
    """Each [user_id, product_id, receipt_id, epoch milliseconds]."""
    VISITS = "visits"
    """Each [user_id, receipt_id]."""
    SHOPPERS = "shoppers"
    """The users whose purchases, visits or zip changed."""
    WHOLE_SHOPPERS = "whole_shoppers"
    PRODUCTS = "products"
    ERASURES = "erasures"
    """The digests of erased users."""
    EVERYTHING = "everything"
    """Each is the reason why nothing that was read before can be relied on."""


_NOT_BY_USER = (Changed.PRODUCTS, Changed.ERASURES, Changed.EVERYTHING)


@dataclass(frozen=True)
class LogWindow:
    """The entries between one reading and the next."""

    reader: str
    previous: str | None
    bookmark: str
    """Random, so a graph that was restored from a backup does not know a later one."""
    after: int | None
    """None where the log does not reach back to `previous`: then everything must be read."""
    until: int


def open_window(graph: Graph, reader: str, previous: str | None, now: datetime) -> LogWindow:
    """Whatever is read from the graph after this includes every change in the window."""
    schema.ensure(graph, BOOKKEEPING)
    number_new(graph)
    bookmark = secrets.token_hex(16)
    (row,) = graph.write(
        "changes/open", reader=reader, previous=previous, bookmark=bookmark, now=now
    )
    return LogWindow(reader, previous, bookmark, row["after"], row["until"])


def close_window(graph: Graph, window: LogWindow, now: datetime) -> None:
    """Make its bookmark valid, and drop the entries that no reader needs any more.

    The previous bookmark stays too, for a reader that fails to store the new one.
    """
    graph.write(
        "changes/close",
        reader=window.reader,
        bookmark=window.bookmark,
        previous=window.previous,
        expired=now - KEPT_FOR,
    )
    while graph.write("changes/prune", limit=_WRITTEN_AT_ONCE)[0]["pruned"] == _WRITTEN_AT_ONCE:
        pass


def newest_bookmark(graph: Graph, reader: str) -> str | None:
    return next((row["bookmark"] for row in graph.read("changes/newest", reader=reader)), None)


def number_new(graph: Graph) -> int:
    """Returns the last number."""
    while True:
        (row,) = graph.write("changes/number", limit=_WRITTEN_AT_ONCE)
        if row["numbered"] < _WRITTEN_AT_ONCE:
            return int(row["last"])


def entries(graph: Graph, after: int, until: int) -> Iterator[dict[str, list[Any]]]:
    """Each has keys by their kind."""
    for first in range(after + 1, until + 1, _READ_AT_ONCE):
        last = min(first + _READ_AT_ONCE - 1, until)
        rows = graph.read("changes/read", first=first, last=last)
        if len(rows) <= last - first:
            graph.write("changes/forget_readers")
            raise PlayGraphError(
                "Part of the graph's change log has been deleted. Run this again, and it will "
                "read the whole graph."
            )
        yield from (json.loads(row["keys"]) for row in rows)


def written_so_far(graph: Graph) -> int:
    """Rises while writers are at work."""
    return int(graph.read("changes/count")[0]["written"])


def keys_of_users(graph: Graph) -> Iterator[tuple[str, str, Any]]:
    """Every key that names a user, after that user and its kind. It writes nothing."""
    for ids in chunked(graph.scan("changes/entries")[0]["ids"], _READ_AT_ONCE):
        for row in graph.read("changes/read_by_id", ids=ids):
            for kind, keys in json.loads(row["keys"]).items():
                if kind not in _NOT_BY_USER:
                    yield from ((_user_of(key), kind, key) for key in keys)


def _user_of(key: Any) -> str:
    user_id: str = key if type(key) is str else key[0]
    return user_id


def drop_users(graph: Graph, is_dropped: Callable[[str], bool]) -> None:
    """Take these users' keys out of every entry."""
    last = number_new(graph)
    for first in range(graph.read("changes/oldest")[0]["number"], last + 1, _READ_AT_ONCE):
        rewritten = []
        for row in graph.read("changes/read", first=first, last=first + _READ_AT_ONCE - 1):
            entry = json.loads(row["keys"])
            kept = {
                kind: keys
                if kind in _NOT_BY_USER
                else [key for key in keys if not is_dropped(_user_of(key))]
                for kind, keys in entry.items()
            }
            if kept != entry:
                rewritten.append((row["number"], row["keys"], json.dumps(kept)))
        if rewritten and graph.write("changes/rewrite", entries=rewritten)[0]["missed"]:
            return drop_users(graph, is_dropped)  # Another erasure was at the same entries.
    return None
