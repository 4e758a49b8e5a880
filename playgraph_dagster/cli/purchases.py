"""`playgraph purchases`: the group, and line items from files."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.loading import DryRun, Files, checked_files, feed, summarise
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, printable, say
from playgraph_dagster.clock import from_ms, utc_now
from playgraph_dagster.purchases.line_items import LineItem
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.records import Record, Rejection

if TYPE_CHECKING:
    from playgraph_dagster.ingestion.loading import Batch, Load
    from playgraph_dagster.ingestion.splitting import Culprit

_LINES_PER_CHUNK = 100_000

purchases = typer.Typer(no_args_is_help=True, help="Write and look after purchases.")
app.add_typer(purchases, name="purchases")


@purchases.command()
def ingest(paths: Files, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Write line items from files to the graph.

    Columns: user_id, receipt_id, product_id, timestamp, and optionally store_name, zip, name,
    brand, category. A bad line is reported with its place and cause, and the rest are written.
    """
    from playgraph_dagster.ingestion.loading import Load
    from playgraph_dagster.purchases import parsing, writer

    files = checked_files(paths, parsing.MATCHER.knows)
    load = Load(parse=lambda records: parsing.parse(records, utc_now()), write=None)
    damaged = []
    if dry_run:
        feed(files, load.add)
    else:
        with open_graph() as graph:
            writer.prepare(graph)
            load.write = lambda items: writer.append(graph, items, utc_now())
            _feed_in_chunks(files, load)
            # Once at the end, so that a user who is in every batch is not recounted for each.
            damaged = writer.recompute(graph, utc_now())
    say_damaged(damaged)
    summarise(load, _as_row, as_json)
    if damaged:
        raise typer.Exit(SOME_FAILED)


def _feed_in_chunks(files: Sequence[DataFile], load: "Load[LineItem]") -> None:
    """The writer sorts what it is given by user, which pays off over many lines."""
    pending: list[Record | Rejection] = []

    def add(records: "Batch") -> list[Rejection]:
        pending.extend(records)
        if len(pending) < _LINES_PER_CHUNK:
            return []
        rejections = load.add(pending)
        pending.clear()
        return rejections

    feed(files, add)
    for rejection in load.add(pending):
        say(printable(f"{rejection.origin}: {rejection.reason}"))


def say_damaged(users: "Sequence[Culprit[str]]") -> None:
    for user in users:
        say(printable(f"User {user.item!r} was passed over. {user.reason}"), style="red")


def _as_row(item: LineItem) -> dict[str, object]:
    return {
        "user_id": item.user_id,
        "receipt_id": item.receipt_id,
        "product_id": item.product_id,
        "timestamp": from_ms(item.at_ms),
        "store_name": item.store_name,
        "zip": item.zip_code,
        "name": item.name,
        "brand": item.brand,
        "category": item.category,
    }
