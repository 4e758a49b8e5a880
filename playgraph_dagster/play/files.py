"""Play events from files, to the graph or to the queue."""

from collections.abc import Callable, Sequence

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import publishing, times
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.file_options import FileOptions
from playgraph_dagster.ingestion.loading import Input, Records, Watcher, say_unmet
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.suggestions import (
    LIKELY_TIME,
    LIKELY_USER,
    Expected,
    Guesses,
    map_flags,
)
from playgraph_dagster.play import parsing, writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.models import ALIASES, FIELDS, INSTALL_TYPE, MILESTONE_TYPE
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.sqs import Queue


def _flags(guesses: Guesses) -> list[str]:
    """A warehouse keeps each type of event in its own table, which has no column for the type."""
    if guesses.get("eventType", "") is not None:
        return map_flags(guesses)
    is_install = guesses.get("points", "") is None and guesses.get("transactionId", "") is None
    unneeded = ("eventType", "points", "transactionId") if is_install else ("eventType",)
    return [
        f"--set eventType={INSTALL_TYPE if is_install else MILESTONE_TYPE}",
        *map_flags({field: column for field, column in guesses.items() if field not in unneeded}),
    ]


_EXPECTED = Expected(
    {
        "eventType": (r"type|event|eventname|.*eventtype",),
        "userId": LIKELY_USER,
        "appId": (r".*(app|game|package|bundle)(id|key)?", r".*(app|game|package)name"),
        "transactionId": (r".*(transaction|trans|txn|tx|event)(id|uuid|key)", r"id|uuid"),
        "points": (r".*points.*", r".*(amount|score|reward|coins)"),
        "timestamp": LIKELY_TIME,
    },
    _flags,
    {"timestamp": times.parse_time, "expiresAt": times.parse_expiry},
)


def ingest(
    paths: Sequence[str],
    options: FileOptions,
    settings: ParsingSettings,
    connect: Callable[[], Graph] | None,
    watcher: Watcher,
) -> Report[PlayEvent]:
    """Without `connect` it is a dry run."""
    matcher = options.matcher(FIELDS, ALIASES, settings.field_map)
    source = Input(paths, matcher, _EXPECTED, watcher, options.rejects, options.reading)
    graph = connect() if connect else None
    if graph:
        schema.ensure(graph)

    def take(records: Records) -> Batch[PlayEvent]:
        batch = parsing.parse(
            records, settings, utc_now(), matcher, options.zone, options.reading.date_order
        )
        return batch.without_erased(graph) if graph else batch

    report = source.load(take, writer.in_bulk(graph) if graph else None)
    say_unmet(watcher, matcher)
    return report


def publish(
    paths: Sequence[str],
    options: FileOptions,
    settings: ParsingSettings,
    connect: Callable[[], Queue],
    watcher: Watcher,
) -> Report:
    matcher = options.matcher(FIELDS, ALIASES, settings.field_map)
    source = Input(paths, matcher, _EXPECTED, watcher, options.rejects, options.reading)
    restatement = publishing.Restatement(matcher, settings.matcher(), options, _EXPECTED.times)
    queue = connect()

    def reason_for(record: Record) -> str:
        parsed = parsing.parse(
            [record], settings, utc_now(), matcher, options.zone, options.reading.date_order
        )
        return "".join(rejection.reason for rejection in parsed.rejections)

    def take(records: Records) -> Batch:
        source.advise_on(records, reason_for)
        restated = map(restatement.apply, records) if options.changes_records else records
        return publishing.send(queue, restated)

    report = source.load(take)
    say_unmet(watcher, matcher)
    return report
