"""Compares each user's points in the graph with the warehouse's lifetime total, both ways."""

import heapq
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

from more_itertools import chunked

from playgraph_dagster.checks.check import OFFENDERS_SHOWN, Check
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.ingestion.fields import (
    MAX_ID_LENGTH,
    FieldError,
    is_absent,
    parse_id,
    parse_whole_number,
)
from playgraph_dagster.play.feeds.backfill.checks import AGAIN
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import Table, find_users
from playgraph_dagster.sources.warehouse import Selection, Values, Warehouse

CHECK = Check(
    "lifetime_points_agree",
    "Each user's points in the graph equal the warehouse's lifetime total.",
    "Load the days that are missing. Expect differences where the stream is ahead of the "
    "warehouse, and where a day reported `conflicts` over points.",
    warns_only=True,
    again=AGAIN,
)

_PAGE_SIZE = 5000
_LARGEST_TOTAL = 2**53


def check(graph: Graph, warehouse: Warehouse, settings: BackfillSettings) -> Check:
    """The largest differences come first."""
    table = find_users(warehouse, settings)
    count = 0
    largest: list[Row] = []
    for page in chunked(_differences(graph, warehouse, table), _PAGE_SIZE):
        count += len(page)
        largest = heapq.nlargest(
            OFFENDERS_SHOWN, largest + page, key=lambda row: abs(row["difference"] or 0)
        )
    return CHECK.blaming(largest, count)


def _differences(graph: Graph, warehouse: Warehouse, table: Table) -> Iterator[Row]:
    # Eight bytes a user, where a set of their ids would take over a hundred.
    listed = array("q")
    for rows in chunked(warehouse.rows(Selection(table.name), table.columns), _PAGE_SIZE):
        totals = []
        for row in rows:
            try:
                user_id = _user_id(row)
                listed.append(hash(user_id))
                totals.append((user_id, _total(row)))
            except FieldError as error:
                user_id = "" if is_absent(row["userId"]) else str(row["userId"])[:MAX_ID_LENGTH]
                yield _offender(user_id, None, None, f"unreadable: {error}")
        in_graph = _points(graph, [user_id for user_id, _ in totals])
        totals = [(id, total) for id, total in totals if in_graph.get(id, 0) != total]
        erased = erasures.among(graph, (user_id for user_id, _ in totals))
        by_hand = _reversed_by_hand(graph, [user_id for user_id, _ in totals])
        for user_id, total in totals:
            # The warehouse knows of neither an erasure nor a reversal by hand.
            if user_id not in erased and in_graph.get(user_id, 0) + by_hand[user_id] != total:
                problem = "the totals differ" if user_id in in_graph else "not in the graph"
                yield _offender(user_id, in_graph.get(user_id, 0), total, problem)
    for unlisted in _unlisted_users(graph, listed):
        for user_id, points in _points(graph, unlisted).items():
            if points:
                yield _offender(user_id, points, 0, "not in the warehouse")


def _unlisted_users(graph: Graph, listed: Sequence[int]) -> Iterator[list[str]]:
    import numpy

    known = numpy.sort(listed)
    for user_ids in id_pages(graph, "backfill/user_page", _PAGE_SIZE):
        hashes = list(map(hash, user_ids))
        is_unlisted = known.searchsorted(hashes, "left") == known.searchsorted(hashes, "right")
        yield list(compress(user_ids, is_unlisted))


def _points(graph: Graph, user_ids: Sequence[str]) -> dict[str, int]:
    rows = graph.read("backfill/lifetime_points", user_ids=user_ids)
    return {row["user_id"]: row["points"] for row in rows}


def _reversed_by_hand(graph: Graph, user_ids: Sequence[str]) -> Counter[str]:
    rows = graph.read("backfill/reversed_by_hand", user_ids=user_ids) if user_ids else []
    return Counter({row["user_id"]: row["points"] for row in rows})


def _user_id(row: Values) -> str:
    if is_absent(row["userId"]):
        raise FieldError("has no user")
    return parse_id(row["userId"])


def _total(row: Values) -> int:
    total = row["lifetimePoints"]
    return 0 if is_absent(total) else parse_whole_number(total, -_LARGEST_TOTAL, _LARGEST_TOTAL)


def _offender(user_id: str, in_graph: int | None, in_warehouse: int | None, problem: str) -> Row:
    is_known = in_graph is not None and in_warehouse is not None
    return {
        "user_id": user_id,
        "in_graph": in_graph,
        "in_warehouse": in_warehouse,
        "difference": (in_graph or 0) - (in_warehouse or 0) if is_known else None,
        "problem": problem,
    }
