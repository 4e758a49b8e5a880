"""The restore itself: erasures, then the snapshot's rows through the writers, then the journal."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from more_itertools import chunked

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.corrections import applying, erasure, safekeeping
from playgraph_dagster.corrections.journal import Approve, Journal
from playgraph_dagster.corrections.restore import choosing, gap, matching, steps
from playgraph_dagster.corrections.restore.choosing import CatchUp
from playgraph_dagster.corrections.restore.steps import RestoreStep
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import losses, schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.rules import PLAY, PURCHASES
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.progress import ProgressLog
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.ingestion.writers import Writers
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.feeds import load_requests
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.snapshots import marker
from playgraph_dagster.snapshots.database import Database, open_database
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Snapshot
from playgraph_dagster.snapshots.tables import TABLES, columns
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.store import Store

ROWS_AT_ONCE = 5_000

# An erasure can shorten these lists, so an interrupted restore cannot resume them by position.
_SHORTENED_BY_ERASURES = ("products", "retailers")


@dataclass(frozen=True)
class RestoreOptions:
    purchases: PurchaseSettings
    memory_mb: int
    snapshot_id: str | None = None
    accept_loss: bool = False
    """What the journal lacks is gone for good."""


@dataclass
class Restored:
    snapshot_id: str
    catch_up: CatchUp
    steps: list[Row] = field(default_factory=list)
    """What this run wrote of each kind. In a dry run, the snapshot's tables."""
    journal_entries: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What is not in the graph, and why."""


def restore(
    graph: Graph,
    outputs: Store,
    journal: Journal,
    purchase_queue: Callable[[], Queue],
    options: RestoreOptions,
    approve: Approve,
    say: Callable[[str], None],
    clock: Callable[[], datetime] = utc_now,
) -> Restored:
    """It only adds, so it is safe beside the stream. Run again, it goes on where it stopped."""
    progress = next(iter(graph.read("restore/progress")), None)
    snapshot = choosing.choose(outputs, options.snapshot_id or _unfinished(progress, outputs))
    result = Restored(snapshot.id, choosing.catch_up(snapshot, clock()))
    result.journal_entries = len(journal.entries())
    todo = steps.OF_PLAY + _purchase_steps(graph, snapshot, options.purchases, result)
    has_purchases = len(todo) > len(steps.OF_PLAY)
    rules = [*dict.fromkeys(PLAY + PURCHASES)] if has_purchases else PLAY
    schema.safe_changes(graph, rules)

    with open_database(options.memory_mb) as database:
        _open(Views(database, outputs), snapshot)
        matching.require(graph, outputs, snapshot, database, journal, options.accept_loss)
        full_loads = load_requests.answered_since(journal.store, result.catch_up.complete_until)
        queue = _reached(purchase_queue, result) if full_loads else None
        if not approve(_question(graph, snapshot, result)):
            result.steps = [{"table": name, "rows": t.rows} for name, t in snapshot.tables.items()]
            return result
        schema.ensure(graph, rules)
        if not progress or progress["snapshot"] != snapshot.id:
            progress = {"snapshot": snapshot.id, "done": []}
        loading = _Loading(
            graph, database, snapshot.id, _sizes(snapshot), progress["done"], say, clock
        )
        loading.remember()  # First, so that no build takes the graph for the lost one too soon.
        matching.take_over(graph, snapshot, journal)
        erasure.record(graph, database.tuples("restore/erasures"))
        if options.accept_loss:
            safekeeping.accept_loss(graph, journal, clock())
        _shut_out_erased(graph, database, journal)
        _prepare(database, snapshot)
        for number, step in enumerate(todo):
            result.steps.append(loading.run(number, step, result.problems))

    if has_purchases:
        say("Recounting shoppers")
        result.problems += (user.reason for user in purchase_writer.recompute(graph, clock()))
    _rewind_kafka(graph, snapshot)
    say("Applying the journal")
    # Every entry is applied, since a graph that lost data may still list one as applied.
    # An erasure also removes whatever the stream wrote of that user to the empty graph.
    applying.apply_entries(graph, journal, journal.entries(), options.purchases, clock())
    gap.note(graph, result.catch_up.first_day, clock().date(), clock())
    if queue:
        sent = load_requests.send_again(journal.store, full_loads, queue, clock(), result.problems)
        result.notes.append(f"Full loads since the snapshot, now in their queue again: {sent:,}.")
    graph.write("restore/finish")
    return result


def _reached(purchase_queue: Callable[[], Queue], result: Restored) -> Queue | None:
    """The graph is worth having even without the queue."""
    try:
        (queue := purchase_queue()).depth()
    except PlayGraphError as error:
        result.problems.append(
            f"{error} So the full loads since the snapshot cannot be asked for again. Mend that, "
            f"and restore again with --snapshot {result.snapshot_id}."
        )
        return None
    return queue


def _rewind_kafka(graph: Graph, snapshot: Snapshot) -> None:
    """A run starts no later than the graph's copy of the offsets."""
    graph.write("restore/drop_later_offsets", keys=list(snapshot.progress.kafka_offsets))
    for key, then in snapshot.progress.kafka_offsets.items():
        kept = graph.read("purchases/kept_offsets", key=key)
        now = {row["partition"]: row["offset"] for row in kept}
        offsets = [min(offset, now.get(partition, offset)) for partition, offset in then.items()]
        graph.write("purchases/keep_offsets", key=key, partitions=list(then), offsets=offsets)


def _question(graph: Graph, snapshot: Snapshot, result: Restored) -> str:
    was_reset = losses.last_number(graph) > snapshot.progress.last_loss_accepted
    return (
        f"This adds snapshot {snapshot.id}, complete until {iso(result.catch_up.complete_until)}, "
        f"and {result.journal_entries:,} journal entries to a graph that has "
        f"{size_of(graph).users:,} users."
    ) + " It brings back what has been reset since." * was_reset


def _unfinished(progress: Row | None, outputs: Store) -> str | None:
    id: str | None = progress["snapshot"] if progress else None
    return id if id and id in marker.complete_ids(outputs) else None


def _purchase_steps(
    graph: Graph, snapshot: Snapshot, settings: PurchaseSettings, result: Restored
) -> tuple[RestoreStep, ...]:
    if "purchased" not in snapshot.tables:
        result.notes.append("This snapshot is of format 1, which holds no purchases.")
    elif not (snapshot.tables["purchased"].rows or snapshot.tables["shops_at"].rows):
        pass
    elif settings.owns_purchases or (
        snapshot.progress.logs_purchases and ownership.may_write(graph, settings)
    ):
        return steps.OF_PURCHASES
    else:
        result.problems.append(
            "Purchases were left out, because another service writes them. Either have it load "
            f"them again, or set {settings.variable('owns_purchases')}=true and restore again, "
            f"with --snapshot {snapshot.id}."
        )
    return ()


def _open(views: Views, snapshot: Snapshot) -> None:
    try:
        views.open(snapshot, TABLES)
        views.add_twins()
    except DamagedSnapshotError as damage:
        raise choosing.unusable(views.outputs, snapshot.id, damage.cause) from None


def _shut_out_erased(graph: Graph, database: Database, journal: Journal) -> None:
    """First, so that the snapshot's rows make no edge for an erased user."""
    entries = [entry for entry in journal.entries() if entry.kind == "erase"]
    digests = applying.record_erasures(graph, journal, entries)
    database.create("erased_since", columns("sha256"), ((digest,) for digest in digests))


def _prepare(database: Database, snapshot: Snapshot) -> None:
    database.run("restore/prepare")
    database.run("restore/strangers", are_ours=snapshot.progress.logs_purchases)


def _sizes(snapshot: Snapshot) -> dict[str, int]:
    rows = {name: table.rows for name, table in snapshot.tables.items()}
    return rows | {"events": snapshot.totals.milestones + snapshot.totals.pairs}


@dataclass
class _Loading:
    graph: Graph
    database: Database
    snapshot_id: str
    sizes: Mapping[str, int]
    """About how many rows the long steps have."""
    done: Sequence[int]
    """For each step that has begun, how many of its rows are in the graph."""
    say: Callable[[str], None]
    clock: Callable[[], datetime]

    def remember(self) -> None:
        self.graph.write("restore/remember", snapshot=self.snapshot_id, done=self.done)

    def run(self, number: int, step: RestoreStep, problems: list[str]) -> Row:
        has_begun = step.name not in _SHORTENED_BY_ERASURES and number < len(self.done)
        before = place = self.done[number] if has_begun else 0
        outcomes, rows = Outcomes(), self.database.tuples(f"restore/{step.name}")
        self.say(f"Restoring {step.name}" + (f", after the first {before:,}" if before else ""))
        log, size = ProgressLog(self.say), self.sizes.get(step.name, 0)
        for count, appended in self._written(step, islice(rows, before, None)):
            if appended.rejections and not outcomes.rejected:
                problems.append(f"Some {step.name} were refused. {appended.rejections[0].reason}")
            outcomes, place = outcomes + appended.outcomes, place + count
            if not outcomes.rejected:  # Otherwise the next run must meet those rows again.
                done = [*self.done, *[0] * (number + 1 - len(self.done))]
                self.done = [*done[:number], place, *done[number + 1 :]]
                self.remember()
            share = (place - before) / (size - before) if size > place else None
            log.note(f"{place:,} {step.name}", share)
        counts = {"ignored": outcomes.ignored, "rejected": outcomes.rejected}
        return {
            "step": step.name,
            "rows": place - before,
            **counts,
            "conflicts": outcomes.conflicts,
        }

    def _written(
        self, step: RestoreStep, rows: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Appended]]:
        """In the order of the rows, so that the place which is remembered has no gap before it."""

        def write(some: steps.Tuples) -> tuple[int, Appended]:
            return len(some), step.write(self.graph, some, self.clock())

        with Writers[tuple[int, Appended]](step.writers) as writers:
            for some in chunked(rows, ROWS_AT_ONCE):
                yield from writers.finished(wait_for=not writers.have_room)
                writers.start(partial(write, some))
            yield from writers.all_finished()
