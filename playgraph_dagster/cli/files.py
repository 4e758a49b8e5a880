"""`playgraph ingest`, `publish` and `purchases ingest`: records from files."""

from typing import Annotated

import typer

from playgraph_dagster.cli.app import app, purchases
from playgraph_dagster.cli.connections import LocalUnlessSet, open_queues
from playgraph_dagster.cli.loading import (
    DryRun,
    Files,
    Maps,
    Rejects,
    Sets,
    Zone,
    file_options,
    summarise,
    watching,
)
from playgraph_dagster.cli.output import AsJson, fail_if, print_counts
from playgraph_dagster.cli.reading import reads_files
from playgraph_dagster.ingestion.reading_options import ReadingOptions
from playgraph_dagster.play import files as play_files
from playgraph_dagster.play.parsing import INSTALLS_WITHOUT_EXPIRY
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.purchases import files as purchase_files
from playgraph_dagster.purchases.settings import PurchaseSettings

Namespace = Annotated[
    str | None,
    typer.Option(
        "--product-namespace",
        metavar="NAME",
        help="Derive a UUID from any other product id. Use one NAME for all of a shop's files.",
    ),
]
Catalogue = Annotated[
    str | None,
    typer.Option(
        "--products", metavar="FILE", help="A catalogue of product_id, name, brand and category."
    ),
]


@app.command()
@reads_files
def ingest(
    paths: Files,
    reading: ReadingOptions,
    maps: Maps = None,
    sets: Sets = None,
    zone: Zone = None,
    rejects: Rejects = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write Play events from files to the graph.

    A bad record is reported with its file, line and cause, and the rest are written.
    """
    options = file_options(maps, sets, zone, rejects, reading)
    with LocalUnlessSet() as connections, watching() as watcher:
        connect = None if dry_run else lambda: connections.graph
        report = play_files.ingest(paths, options, ParsingSettings.load(), connect, watcher)
    report.notes.update({INSTALLS_WITHOUT_EXPIRY: 0})
    summarise(report, dry_run, as_json)


@app.command()
@reads_files
def publish(
    paths: Files,
    reading: ReadingOptions,
    maps: Maps = None,
    sets: Sets = None,
    zone: Zone = None,
    rejects: Rejects = None,
    as_json: AsJson = False,
) -> None:
    """Send Play events from files to the queue.

    The stream judges them, and a bad one becomes a dead letter.
    """
    options = file_options(maps, sets, zone, rejects, reading)
    with watching() as watcher:
        settings = ParsingSettings.load()
        counts = play_files.publish(
            paths, options, settings, lambda: open_queues().main, watcher
        ).outcomes
    ignored = {"ignored": counts.ignored} if reading.only else {}
    print_counts({"sent": counts.written, **ignored, "rejected": counts.rejected}, as_json)
    fail_if(counts.rejected)


@purchases.command("ingest")
@reads_files
def ingest_purchases(
    paths: Files,
    reading: ReadingOptions,
    maps: Maps = None,
    sets: Sets = None,
    zone: Zone = None,
    rejects: Rejects = None,
    namespace: Namespace = None,
    catalogue: Catalogue = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write line items from files to the graph.

    Columns: user_id, receipt_id, product_id, timestamp, and optionally store_name, zip, name,
    brand, category, quantity. A line with a quantity of 0 or less is ignored. A bad line is
    reported with its place and cause, and the rest are written.
    """
    options = file_options(maps, sets, zone, rejects, reading)
    if namespace is not None and not namespace.strip():
        raise typer.BadParameter("It is blank.", param_hint="--product-namespace")
    products = purchase_files.ProductOptions(namespace and namespace.strip(), catalogue)
    with LocalUnlessSet() as connections, watching() as watcher:
        connect = None if dry_run else lambda: connections.graph
        report = purchase_files.ingest(
            paths, options, products, PurchaseSettings.load(), connect, watcher
        )
    summarise(report, dry_run, as_json)
    fail_if(report.notes[purchase_files.CATALOGUE_ROWS_REJECTED])
