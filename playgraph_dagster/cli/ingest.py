"""`playgraph ingest`: Play events from files, through the same two phases as the stream."""

from collections import Counter
from contextlib import ExitStack

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.loading import DryRun, Files, checked_files, feed, summarise
from playgraph_dagster.cli.output import AsJson
from playgraph_dagster.clock import from_ms, utc_now
from playgraph_dagster.play.events import PlayEvent


@app.command()
def ingest(paths: Files, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Write Play events from files to the graph.

    A bad record is reported with its file, line and cause, and the rest are written.
    """
    from playgraph_dagster.graph import schema
    from playgraph_dagster.ingestion.loading import Load
    from playgraph_dagster.play import parsing, writer
    from playgraph_dagster.play.settings import ParsingSettings

    settings = ParsingSettings.load()
    files = checked_files(paths, settings.matcher().knows)
    load = Load(
        parse=lambda records: parsing.parse(records, settings, utc_now()),
        write=None,
        notes=Counter({parsing.INSTALLS_WITHOUT_EXPIRY: 0}),
    )
    with ExitStack() as stack:
        if not dry_run:
            graph = stack.enter_context(open_graph())
            schema.ensure(graph)
            load.write = lambda events: writer.write(graph, events, utc_now())
        feed(files, load.add)
    summarise(load, _as_row, as_json)


def _as_row(event: PlayEvent) -> dict[str, object]:
    return {
        "user_id": event.user_id,
        "app_id": event.app_id,
        "transaction_id": event.transaction_id,
        "timestamp": from_ms(event.at_ms),
        "points": event.points,
        "completed": event.completed,
        "expires_at": None if event.expires_at_ms is None else from_ms(event.expires_at_ms),
        "app_name": event.app_name,
        "platform": event.platform,
        "app_category": event.app_category,
    }
