"""Every check over the graph's edges, a page at a time, while the stream writes."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

from more_itertools import chunked

from playgraph_dagster.checks.check import Check, Inspection
from playgraph_dagster.checks.passes import FullPass, Inspect, Walk
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.graph.rules import PLAY
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import pages
from playgraph_dagster.play.checks.batch import SAMPLED_ARCHIVE
from playgraph_dagster.play.checks.edge import WHOLE_ARCHIVE
from playgraph_dagster.play.checks.edges import inspect
from playgraph_dagster.play.checks.recent import RecentPlay
from playgraph_dagster.play.checks.replay import replay_all
from playgraph_dagster.play.checks.rules import (
    CHECKS,
    COUNTERS,
    IDEMPOTENCY,
    NO_DUPLICATES,
    WELL_FORMED,
    offender,
)
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.play.writer import Pair, lock_pairs

MOST_STRAYS = 10_000
_PAGE = 500


def check_graph(
    graph: Graph, clock: Callable[[], datetime] = utc_now, reading: FullPass | None = None
) -> list[Check]:
    """All of `CHECKS`. Each page is judged by the clock of its own moment."""
    inspection, reading = Inspection(CHECKS.values()), reading or FullPass()
    if missing := [change for change in schema.plan(graph, PLAY) if change.rule.is_unique]:
        _check_unconstrained(graph, missing, inspection)
        return inspection.results()

    recent, size = RecentPlay(), size_of(graph)

    def inspect_pairs(pairs: Iterable[Pair], archive_limit: int) -> list[str]:
        user_ids = []
        for some in chunked(sorted(set(pairs)), BATCH_SIZE):
            sound, damaged = inspect(graph, some, clock(), archive_limit, inspection)
            recent.consider(sound)
            user_ids += [user_id for _, user_id in damaged]
        return user_ids

    def inspect_players(user_ids: list[str]) -> list[str]:
        return inspect_pairs((edge.pair for edge in pages.edges_of(graph, user_ids)), WHOLE_ARCHIVE)

    def inspect_changed(keys: list[tuple[str, str]]) -> list[str]:
        return inspect_pairs(((app_id, user_id) for user_id, app_id in keys), SAMPLED_ARCHIVE)

    def inspect_archives(user_ids: list[str]) -> list[str]:
        return [user_id for _, user_id in blame_orphans(graph, user_ids, inspection)]

    on_change: dict[Changed, Inspect] = {
        Changed.PLAYS: inspect_changed,
        Changed.WHOLE_PLAYERS: inspect_players,
    }
    players = Walk("players", "play/pages/users", _PAGE, size.users, inspect_players, on_change)
    archives = Walk(
        "archives",
        "play/pages/archived_users",
        pages.ARCHIVED_PER_PAGE,
        min(size.users, size.archived_milestones),
        inspect_archives,
    )
    reading.read(graph, [players, archives], inspection)
    reading.scan(
        graph, size.edges + size.archived_milestones, partial(blame_strays, graph, inspection)
    )
    replayed = replay_all(graph, recent.events(graph), clock())
    inspection.blame(IDEMPOTENCY, *replayed.offenders, count=replayed.offender_count)
    return inspection.results()


def _check_unconstrained(
    graph: Graph, missing: Sequence[schema.Change], inspection: Inspection
) -> None:
    """A constraint rules duplicate nodes out, so they are looked for only where it is missing."""
    for row in schema.find_duplicates(graph, missing):
        value = str(row["value"])
        app_id, user_id = (value, None) if row["label"] == "Game" else (None, value)
        problem = f"{row['copies']} {row['label']} nodes have this id"
        inspection.blame(NO_DUPLICATES, offender(app_id, user_id, problem))
    size = size_of(graph)
    if size.edges or size.archived_milestones:
        # Without their indexes the pages would each read the whole graph.
        problem = f"not checked: the {missing[0].rule} is missing; run `playgraph schema apply`"
        for check in CHECKS:
            inspection.blame(check, offender(None, None, problem))


def blame_orphans(graph: Graph, user_ids: Sequence[str], inspection: Inspection) -> list[Pair]:
    """Returns the pairs that have an archive and no edge."""
    suspects = graph.read("play/pages/orphans", user_ids=user_ids)
    pairs = {(row["app_id"], row["user_id"]) for row in suspects}

    def lock_then_read(transaction: Transaction) -> list[Row]:
        lock_pairs(transaction, pairs)
        rows = transaction.run("play/pages/orphans", user_ids=sorted({user for _, user in pairs}))
        return [row for row in rows if (row["app_id"], row["user_id"]) in pairs]

    rows = graph.rehearse(lock_then_read) if pairs else []
    for row in rows:
        problem = f"archived milestones without an edge: {row['archived']}"
        inspection.blame(COUNTERS, offender(row["app_id"], row["user_id"], problem))
    return [(row["app_id"], row["user_id"]) for row in rows]


def blame_strays(graph: Graph, inspection: Inspection) -> bool:
    """Returns whether there are any. No index leads to these, and the scan holds no lock."""
    scan = partial(graph.scan, "play/checks/strays", limit=MOST_STRAYS)
    # A node in the middle of its commit has no properties yet, and nothing to lock it by.
    suspects = {row["id"] for row in scan()}
    strays = [row for row in scan() if row["id"] in suspects] if suspects else []
    for row in strays:
        problem = f"{row['id']} {row['problem']}"
        inspection.blame(WELL_FORMED, offender(row["app_id"], row["user_id"], problem))
    return bool(strays)
